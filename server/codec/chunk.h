#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "base/problem.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/json/json_parser.h"
#include "record/value.h"

namespace sluice {

class MessageType;

// Something in an input that takes a record's position but is none.
struct BadRecord {
  // "orders.json, line 3, column 7: …".
  Problem Describe(int64_t position) const;

  std::string cause;
  // What stood there. Not always UTF-8.
  absl::string_view text;
  // If it was in a text: that text's name, and the place of the fault.
  absl::string_view origin;
  uint64_t line = 0;
  uint64_t column = 0;
  bool resumable = true;    // The records after it can be trusted.
  bool past_limit = false;  // Implies !resumable.
};

// The refusal of a record that is larger or deeper than the limits, or nothing.
std::optional<BadRecord> CheckLimits(size_t size, size_t depth, const Limits& limits);

// What chunks were decoded to. It points into them, and into the tools that they were given.
struct Decoded {
  void Add(BadRecord record) {
    causes.Reserve(causes.bytes() + record.cause.capacity());
    records.push_back(Value::Error());
    bad.push_back(std::move(record));
  }
  // Where the next record's values of the `wanted` names go. Null if
  // none are wanted, or there is no more room. Otherwise the record may be a *shell*: an object
  // that is deferred, and shows no field.
  Value* NextCells() {
    if (records.size() >= rows_with_cells && !MakeRoomForCells()) [[unlikely]]
      return nullptr;
    return cells() + records.size() * width;
  }
  Value* cells() const { return reinterpret_cast<Value*>(cell_memory.data()); }
  bool MakeRoomForCells();

  // `new_wanted` may be null, and must otherwise outlive the parser.
  void Clear(const FieldSet* new_wanted = nullptr) {
    wanted = new_wanted;
    width = wanted == nullptr ? 0 : wanted->names().size();
    rows_with_cells = 0;
    records.clear();
    bad.clear();
    causes.Set(0);
  }
  // Whether nothing that follows can be trusted.
  bool has_ended() const { return !bad.empty() && !bad.back().resumable; }

  // Objects, and for each bad record an error in its place.
  Vector<Value> records;
  Vector<BadRecord> bad;
  Charge causes;

  const FieldSet* wanted = nullptr;
  // The cells are in rows of this many, in the order of the names. Only a shell's are filled in.
  size_t width = 0;
  size_t rows_with_cells = 0;
  Block cell_memory;
};

// What a thread decodes and encodes with.
struct CodecTools {
  const Limits& limits;
  JsonParser& parser;
  Arena& arena;
  // For encoding messages: their type, and where to count the unknown fields that it can't hold.
  const MessageType* type = nullptr;
  uint64_t* lost_fields = nullptr;
};

// Consecutive records of an input, not yet decoded. Immutable: any thread may decode it.
class Chunk {
 public:
  // The size that inputs are cut to: enough to be worth another thread, and little enough that its
  // values stay in a core's cache.
  static constexpr size_t kTargetBytes = 128 * kKiB;

  virtual ~Chunk() = default;

  // Roughly.
  virtual size_t bytes() const = 0;

  // Validates every byte, and appends the records to `out`, until that has ended. What is outside
  // `reads`, which must outlive the parser, may be deferred.
  virtual void Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const = 0;
};

using Chunks = std::vector<std::unique_ptr<const Chunk>>;

}  // namespace sluice

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "codec/messages/types.h"
#include "record/arena.h"

namespace sluice {

// What counts of one field's occurrences: the last scalar, the bytes of a message with its repeats
// joined, or all of a repeated field's occurrences with their tags.
struct Slot {
  bool is_set() const { return data != nullptr; }
  absl::string_view bytes() const { return {data, size}; }

  const char* data;
  // For a oneof: the index of the member that is set, plus 1.
  uint32_t size;
  // Only a deep walk finds these two.
  uint16_t depth;
  bool has_unknown;
  // The bytes are a copy in the arena, with room up to a power of two.
  bool is_gathered;
};

// An empty slot for each of a type's fields and oneofs.
class Slots {
 public:
  Slots(const MessageType& type, Arena& arena)
      : all_(type.slots <= few_.size()
                 ? few_.data()
                 : reinterpret_cast<Slot*>(arena.Allocate(type.slots * sizeof(Slot)))) {
    std::uninitialized_fill_n(all_, type.slots, Slot{});
  }
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;

  Slot* data() const { return all_; }
  const Slot& operator[](size_t index) const { return all_[index]; }

 private:
  std::array<Slot, 32> few_;
  Slot* all_;
};

// Goes through a message's bytes by its type's table, and takes for valid what protobuf's own
// parser does. A *deep* walk validates every byte; a shallow one is for bytes that have had that.
class Walker {
 public:
  // Limits::max_depth is never more.
  static constexpr size_t kAnyDepth = 1024;

  // Why a deep walk failed.
  struct Fault {
    const char* cause = "";
    const char* at = nullptr;
    // The fields on the way there, with dots.
    std::string path;
    bool too_deep = false;
  };

  explicit Walker(Arena& arena, size_t max_depth = kAnyDepth)
      : arena_(arena), max_depth_(max_depth) {}

  // Each of these starts anew.
  bool Deep(const MessageType& type, absl::string_view bytes);
  bool Deep(const MessageType& type, absl::string_view bytes, Slots& slots);
  // If there is a buffer, it appends the message's own unknown fields to that.
  void Shallow(const MessageType& type, absl::string_view bytes, Slots& slots,
               Buffer* unknown = nullptr);

  // The unknown fields that the walk met.
  size_t unknown_fields() const { return unknown_fields_; }
  // The rest is of a deep walk. This is as Value::depth().
  size_t depth() const { return deepest_; }
  // Whether one of the messages lacked a required field, which a repeat of it may yet have.
  bool may_lack_required() const { return may_lack_required_; }
  const Fault& fault() const { return fault_; }

 private:
  void Start(Buffer* unknown);
  // `level` is the number of arrays and objects around the message.
  template <bool IsDeep, bool FillsSlots>
  bool Walk(const MessageType& type, const char* at, const char* end, size_t level, Slot* slots);
  bool Enter(const FieldType& field, const char* at, const char* end, size_t level);
  bool EnterAny(const MessageType& type, absl::string_view bytes, size_t level);

  // These take the place after a tag, and return that after the field, or null if they fail.
  const char* SkipUnknown(uint32_t tag, const char* at, const char* end, size_t level);
  const char* SkipGroup(uint32_t tag, const char* at, const char* end, size_t level,
                        const char*& content_end);
  // A field whose enum numbers count only if they are declared.
  const char* TakeClosed(const FieldType& field, Action::Operation operation, const char* start,
                         const char* at, const char* end, Slot* slots);

  void AddUnknown(absl::string_view field);
  // `whole` is the occurrence with its tag.
  void Fill(const FieldType& field, absl::string_view whole, absl::string_view content,
            Slot* slots);
  void Gather(absl::string_view more, Slot& slot);

  std::nullptr_t Fail(const char* cause, const char* at);
  bool FailIn(const FieldType& field);
  bool FailTooDeep();

  Arena& arena_;
  const size_t max_depth_;
  size_t deepest_ = 0;
  size_t unknown_fields_ = 0;
  Buffer* unknown_ = nullptr;
  bool may_lack_required_ = false;
  Fault fault_;
};

// The path of a required field that a valid message lacks, or "".
std::string FindMissingRequired(const MessageType& type, absl::string_view bytes, Arena& arena);

// The two fields of a valid Any.
struct AnyContent {
  AnyContent(const MessageType& any, absl::string_view bytes, Arena& arena);

  absl::string_view url;
  absl::string_view value;
  // Null if the URL names none that is known.
  const MessageType* type;
};

}  // namespace sluice

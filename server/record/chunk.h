#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "record/arena.h"
#include "record/json_parser.h"
#include "record/value.h"

namespace sluice {

// Something in an input that takes a record's position but is none.
struct BadRecord {
  std::string cause;
  // What stood there. Not always UTF-8. Valid during the visit.
  absl::string_view text;
  // If it was in JSON text: that text's name, and the place of the fault.
  absl::string_view origin;
  uint64_t line = 0;
  uint64_t column = 0;
  bool resumable = true;    // The records after it can be trusted.
  bool past_limit = false;  // Implies !resumable.
};

class RecordVisitor {
 public:
  virtual ~RecordVisitor() = default;

  // `record` is an object. It lives until the return.
  virtual absl::Status OnRecord(Value record) = 0;
  // Must return an error unless `bad` is resumable.
  virtual absl::Status OnBadRecord(const BadRecord& bad) = 0;
};

// Consecutive records of an input, not yet decoded. Immutable: any thread may decode it, and again.
class Chunk {
 public:
  // The size that inputs are cut to: enough to be worth another thread, and little enough that its
  // tokens stay in a core's cache.
  static constexpr size_t kTargetBytes = 128 * kKiB;

  struct Tools {
    const Limits& limits;
    JsonParser& parser;  // Busy throughout, so the visitor needs its own.
    Arena& arena;
  };

  virtual ~Chunk() = default;

  // Roughly.
  virtual size_t bytes() const = 0;

  // The JSON text that it keeps alive and that its records point into, if any.
  virtual absl::string_view text() const { return {}; }

  // Visits each record in order, until the visitor returns an error.
  virtual absl::Status Decode(const Tools& tools, RecordVisitor& visitor) const = 0;
};

using Chunks = std::vector<std::unique_ptr<const Chunk>>;

}  // namespace sluice

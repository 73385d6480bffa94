// Records side by side, a field at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "record/value.h"

namespace sluice {

// A record's number in its batch, and some of those in ascending order.
using Row = uint16_t;
using Rows = std::span<const Row>;

// A value for each row of a batch. It is a view, and holds good only for the rows that it was made
// for. Its values may be of any kinds, and an error marks a row that must take the general path.
class Column {
 public:
  // Missing in every row.
  Column() = default;
  // `stride` is 0 for a constant.
  explicit Column(const Value* values, size_t stride = 1) : values_(values), stride_(stride) {}

  const Value& operator[](size_t row) const { return values_[row * stride_]; }
  bool is_constant() const { return stride_ == 0; }

 private:
  static constexpr Value kMissing{};

  const Value* values_ = &kMissing;
  size_t stride_ = 0;
};

// A top-level field that steps have written.
struct WrittenField {
  Value name;
  // `,"name":`
  absl::string_view json_prefix;
  // Missing where the record is to lack it. No value is binary.
  Column values;
  // What it replaces.
  Column before;
  // That is what an earlier step wrote, and not the record's own.
  bool is_rewritten = false;
};

// The records of a batch, as steps have left them.
struct RecordColumns {
  // Null if they are new, and have nothing but the `fields`.
  const Value* originals = nullptr;
  std::span<const WrittenField> fields;
};

}  // namespace sluice

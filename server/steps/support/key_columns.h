#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "record/key.h"
#include "steps/row_batch.h"

namespace sluice {

// The keys of a batch's rows, as AppendKeyPart() gives them. It lasts with the batch.
class KeyColumns {
 public:
  // It flags the rows for which that fails. `orders` may be empty.
  KeyColumns(std::span<const Expr* const> parts, std::span<const KeyOrder> orders, RowBatch& batch);

  // Their values may be binary.
  std::span<const Column> parts() const { return parts_; }
  absl::string_view operator[](Row row) const {
    return {bytes_ + spans_[row].begin, spans_[row].size};
  }

 private:
  struct Span {
    uint32_t begin;
    uint32_t size;
  };

  std::vector<Column> parts_;
  const char* bytes_;
  Span* spans_;
};

}  // namespace sluice

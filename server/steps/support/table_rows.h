#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "steps/output.h"
#include "store/tables/table.h"

namespace sluice {

// Emits `make(row)`, which may fail, for each row from `begin` up to `end` whose number
// `is_wanted`. Such a result stands alone, and so has the row's position.
absl::Status EmitRows(const Table& table, size_t begin, size_t end, auto is_wanted, auto make,
                      Output& out, const FieldSet& reads = FieldSet::Whole()) {
  Table::Cursor rows(table);
  for (size_t number = begin; number < end; ++number) {
    if (!is_wanted(number)) continue;
    const Arena::Scope scope(out.arena());
    const Value row = rows.Row(number, out.evaluator(), reads);
    const Value result = row.failed() ? row : make(row);
    if (result.failed()) return table.FailureOnRow(number, out.evaluator());
    RETURN_IF_ERROR(out.Emit({result, -static_cast<int64_t>(number + 1)}));
  }
  return absl::OkStatus();
}

}  // namespace sluice

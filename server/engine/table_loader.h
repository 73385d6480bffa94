#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "record/batch_reader.h"
#include "record/chunk.h"
#include "store/table.h"

namespace sluice {

// Makes a table from batches. A bad row is always a failure: a table with a hole would give wrong
// results for good records.
class TableLoader final : private RecordVisitor {
 public:
  // `is_shared` is as in Table.
  TableLoader(const std::string& name, const Resources& resources, bool is_shared = false)
      : limits_(resources.limits),
        reader_(limits_),
        parser_(limits_.max_depth),
        table_(std::make_shared<Table>(name, resources, is_shared)) {}

  absl::Status Add(v1::Batch batch);
  absl::StatusOr<std::shared_ptr<const Table>> Finish();

 private:
  absl::Status Decode(const Chunks& chunks);
  absl::Status OnRecord(Value record) override { return table_->Add(record.Json(arena_)); }
  absl::Status OnBadRecord(const BadRecord& bad) override;

  const Limits& limits_;
  BatchReader reader_;
  JsonParser parser_;
  Arena arena_;
  std::shared_ptr<Table> table_;
};

}  // namespace sluice

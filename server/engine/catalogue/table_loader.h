#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "codec/codec.h"
#include "store/tables/table.h"

namespace sluice {

// Makes a table from batches. A bad row is always a failure: a table with a hole would give wrong
// results for good records. It throws as Budget::Take() does.
class TableLoader {
 public:
  // `is_shared` is as in Table. A type of messages must outlive the table.
  TableLoader(const std::string& name, const Resources& resources, bool is_shared = false,
              InputType type = {})
      : decoder_(NewDecoder(resources.limits, std::move(type))),
        table_(std::make_shared<Table>(name, resources, is_shared)) {}

  // Has it keep rows as the JSON that they came as. That is quicker, unless they are read often.
  void KeepRowsUndecoded() { keeps_sources_ = true; }
  absl::Status Add(const Batch& batch);
  absl::StatusOr<std::shared_ptr<const Table>> Finish();
  // After that.
  void Warn(Warnings& warnings) const { decoder_->Warn(warnings); }

 private:
  absl::Status Load(const Chunks& chunks);

  std::unique_ptr<Decoder> decoder_;
  std::shared_ptr<Table> table_;
  bool keeps_sources_ = false;
};

}  // namespace sluice

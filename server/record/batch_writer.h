#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "record/value.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// Encodes the records of one output as batches.
class BatchWriter {
 public:
  // A batch passes this size only if its one record does.
  static constexpr size_t kTargetBytes = 256 * kKiB;

  BatchWriter(std::string name, v1::Encoding encoding);

  // Adds a record. If the encoding can't hold it exactly, adds nothing and returns a plain status
  // that says why.
  absl::Status Add(Value record);

  // Whether the encoding is one of the two that take a record's JSON as it is.
  bool takes_json() const {
    return encoding_ != v1::ENCODING_RECORDS && encoding_ != v1::ENCODING_STRUCTS;
  }
  void AddJson(absl::string_view json);

  // Says where the record that was added last stands, as in v1::Places.
  void AddPlace(int64_t position, absl::string_view order, absl::string_view key);

  // Closes the batch being written, if it has any record.
  void Close();

  // The closed batches, for the caller to take.
  std::vector<v1::Batch>& closed() { return closed_; }

 private:
  // Counts `bytes` toward the open batch, after closing it if they don't fit.
  void MakeRoom(size_t bytes);
  std::string& JsonWithRoom(size_t bytes);

  std::string name_;
  v1::Encoding encoding_;
  v1::Batch open_;
  size_t open_bytes_ = 0;
  std::vector<v1::Batch> closed_;
};

}  // namespace sluice

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "codec/batch.h"
#include "engine/catalogue/job.h"
#include "files/folders.h"
#include "files/formatter.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The outputs of a call that go to files. Nothing of them is left unless Commit() succeeds.
class OutputFiles {
 public:
  // Opens those of `request`, and notes their formats there.
  absl::Status Open(v1::Job& request, const BoundJob& job, const Folders& folders);

  bool empty() const { return outputs_.empty(); }
  bool is_committed() const { return is_committed_; }
  // Nothing if that output has no file.
  std::optional<v1::Encoding> EncodingOf(const std::string& output) const;

  // Fails if one would replace `file`, which is read for the table `name` or the main input. Only
  // the main output may, for the main input.
  absl::Status CheckNotReplaced(const RegularFile& file, const std::string& name);
  bool replaces_input() const { return replaces_input_; }

  // Its output must have a file.
  absl::Status Add(const Batch& batch) { return outputs_.at(batch.name).formatter->Add(batch); }
  // If they are `durable`, they outlast a crash of the machine, as a state that follows them may.
  absl::Status Commit(bool durable, const Cancellation& cancellation, v1::Report& report);

 private:
  struct Output {
    v1::FileFormat format;
    std::unique_ptr<OutputFile> file;
    std::unique_ptr<Formatter> formatter;
  };

  absl::Status Open(const v1::OutputFile& wanted, v1::Job& request, const BoundJob& job,
                    const Folders& folders);

  std::map<std::string, Output> outputs_;
  bool replaces_input_ = false;
  bool is_committed_ = false;
};

}  // namespace sluice

// The files of `sluice test`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/limits.h"
#include "codec/csv/options.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// Records, each as JSON.
using Records = std::vector<std::string>;

// A case's file of CSV, or its `{csv: text}`.
struct CsvText {
  std::string text;
  // Empty unless it is a file.
  std::string path;
};

struct Case {
  std::string name;
  v1::Job job;
  // By table. The main input's name is empty.
  std::map<std::string, Records> inputs;
  // The same for those that are sent as CSV.
  std::map<std::string, CsvText> csv_inputs;
  // The protobuf types that the pipeline gives them, likewise.
  std::map<std::string, std::string> types;
  // What is expected. The main output's name is empty. Unless `rejects` is here, it must be empty;
  // its records need list only some of their fields.
  std::map<std::string, Records> outputs;
  // How to read those of them that come as CSV, whose records then hold the cells as text.
  std::map<std::string, CsvReading> csv_outputs;
  // Fragments that the messages must hold. An empty list of warnings means that there are none.
  std::optional<std::vector<std::string>> error;
  std::optional<std::vector<std::string>> warning;
};

absl::StatusOr<std::vector<Case>> LoadCases(const std::string& path, const Limits& limits);

}  // namespace sluice

#include "cli/cases.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/connect.h"
#include "cli/files.h"
#include "codec/file_name.h"
#include "codec/json_records.h"
#include "pipeline/loader.h"
#include "pipeline/source.h"
#include "pipeline/yaml.h"

namespace sluice {
namespace {

// Splits a text into its records.
absl::StatusOr<Records> Split(v1::Encoding encoding, std::string text, const std::string& path,
                              const Limits& limits, CsvReading options = {}) {
  absl::StatusOr<Records> records = DecodeToJson(
      {.encoding = encoding, .content = {SharedBytes::Of(std::move(text))}, .origin = path}, limits,
      {.options = {std::move(options)}});
  return records.ok() ? records : UsageError(std::string(records.status().message()));
}

// One that doesn't load counts as empty, and fails when it is run.
v1::Pipeline PipelineOf(const v1::Job& job, const Limits& limits) {
  Source source(job.origin(), job.source());
  v1::Pipeline pipeline;
  return LoadPipeline(source, limits, pipeline).ok() ? pipeline : v1::Pipeline();
}

class CaseLoader {
 public:
  CaseLoader(const std::string& path, const Source& source, const Limits& limits)
      : folder_(std::filesystem::path(path).parent_path()), source_(source), limits_(limits) {}

  absl::StatusOr<Case> Load(const Yaml& node) {
    Case test;
    test.inputs[""];
    for (const auto& [key, value] : node.entries) RETURN_IF_ERROR(Field(*key, *value, test));
    if (test.job.source().empty())
      return source_.FailureAt(node.offset, "a case needs a `pipeline`");
    if (test.outputs.empty() && !test.error && !test.warning) {
      return source_.FailureAt(
          node.offset, "a case must expect something: `output`, `outputs`, `error` or `warning`");
    }
    const v1::Pipeline pipeline = PipelineOf(test.job, limits_);
    if (!pipeline.types().input().empty()) test.types[""] = pipeline.types().input();
    for (const v1::NamedType& table : pipeline.types().tables())
      test.types[table.name()] = table.type();
    RETURN_IF_ERROR(ExpectCsv(pipeline.csv().output(), test));
    return test;
  }

 private:
  absl::Status Field(const Yaml& key, const Yaml& value, Case& test) {
    const std::string& name = key.text;
    if (name == "name") {
      test.name = value.text;
    } else if (name == "pipeline" && value.is_text()) {
      ASSIGN_OR_RETURN(const v1::Job job, JobFromFile(folder_ / value.text, limits_));
      test.job.MergeFrom(job);
    } else if (name == "pipeline") {
      test.job.set_source(value.ToJson(/*unwritten=*/""));
    } else if (name == "params") {
      test.job.set_params_json(value.ToJson());
    } else if (name == "input" || name == "output") {
      return name == "input" ? AddInput("", value, test) : AddOutput("", value, test);
    } else if (name == "tables" || name == "outputs") {
      if (!value.is_map())
        return source_.FailureAt(value.offset,
                                 absl::StrCat(Code(name), " must map names to records"));
      for (const auto& [table, records] : value.entries) {
        RETURN_IF_ERROR(name == "tables" ? AddInput(table->text, *records, test)
                                         : AddOutput(table->text, *records, test));
      }
    } else if (name == "error" || name == "warning") {
      ASSIGN_OR_RETURN((name == "error" ? test.error : test.warning), FragmentsOf(value));
    } else {
      return source_.FailureAt(
          key.offset,
          absl::StrCat("a case has no field ", Code(name),
                       Alternatives(name, {"name", "pipeline", "params", "tables", "input",
                                           "output", "outputs", "error", "warning"})));
    }
    return absl::OkStatus();
  }

  absl::Status AddInput(const std::string& name, const Yaml& node, Case& test) const {
    if (!IsCsv(node)) {
      ASSIGN_OR_RETURN(test.inputs[name], RecordsOf(node));
      return absl::OkStatus();
    }
    test.inputs[name];
    ASSIGN_OR_RETURN(test.csv_inputs[name], CsvOf(node));
    return absl::OkStatus();
  }

  absl::Status AddOutput(const std::string& name, const Yaml& node, Case& test) {
    if (!IsCsv(node)) {
      ASSIGN_OR_RETURN(test.outputs[name], RecordsOf(node));
      return absl::OkStatus();
    }
    test.outputs[name];
    ASSIGN_OR_RETURN(expected_csv_[name], CsvOf(node));
    return absl::OkStatus();
  }

  // Both what is expected and what comes are read with the separator that the results will have.
  absl::Status ExpectCsv(const v1::CsvOutput& options, Case& test) {
    for (auto& [name, csv] : std::exchange(expected_csv_, {})) {
      v1::CsvFile& file = *test.job.add_csv_outputs();
      file.set_name(name);
      file.set_tabs(FileName(csv.path).is_tsv());
      const CsvReading reading{
          .separator = CsvWriting::Of(options, file.tabs() ? '\t' : ',').separator,
          .quoting = Quoting::kDouble};
      test.csv_outputs[name] = reading;
      ASSIGN_OR_RETURN(test.outputs[name],
                       Split(v1::ENCODING_CSV, std::move(csv.text), csv.path, limits_, reading));
    }
    return absl::OkStatus();
  }

  static bool IsCsv(const Yaml& node) {
    if (node.is_text()) return FileName(node.text).is_csv();
    return node.entries.size() == 1 && node.entries[0].first->text == "csv" &&
           node.entries[0].second->is_scalar();
  }

  absl::StatusOr<CsvText> CsvOf(const Yaml& node) const {
    if (node.is_map()) return CsvText{node.entries[0].second->text};
    CsvText csv{.path = folder_ / node.text};
    ASSIGN_OR_RETURN(csv.text, ReadUnpacked(csv.path, limits_));
    return csv;
  }

  absl::StatusOr<Records> RecordsOf(const Yaml& node) const {
    if (node.is_text()) {
      ASSIGN_OR_RETURN(std::string text, ReadUnpacked(folder_ / node.text, limits_));
      return Split(v1::ENCODING_JSON, std::move(text), folder_ / node.text, limits_);
    }
    if (!node.is_list())
      return source_.FailureAt(node.offset,
                               "expected a list of records, a file's path or `{csv: text}`");
    Records records;
    for (const YamlPtr& item : node.items) records.push_back(item->ToJson());
    return records;
  }

  absl::StatusOr<std::vector<std::string>> FragmentsOf(const Yaml& node) const {
    if (node.is_map() || !std::ranges::all_of(node.items, &Yaml::is_scalar)) {
      return source_.FailureAt(node.offset, "expected a list of texts; quote one that has `: `");
    }
    std::vector<std::string> fragments;
    if (node.is_scalar()) fragments.push_back(node.text);
    for (const YamlPtr& item : node.items) fragments.push_back(item->text);
    return fragments;
  }

  std::filesystem::path folder_;
  const Source& source_;
  const Limits& limits_;
  // By output, until the pipeline is known.
  std::map<std::string, CsvText> expected_csv_;
};

}  // namespace

absl::StatusOr<std::vector<Case>> LoadCases(const std::string& path, const Limits& limits) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, limits.max_pipeline + 1));
  const Source source(path, text);
  Charge room;
  ASSIGN_OR_RETURN(const YamlPtr root, ParseYaml(source, limits, room));
  if (root->items.empty()) return source.FailureAt(root->offset, "expected a list of cases");
  std::vector<Case> cases;
  for (const YamlPtr& node : root->items) {
    Case& test = cases.emplace_back();
    ASSIGN_OR_RETURN(test, CaseLoader(path, source, limits).Load(*node));
    if (test.name.empty()) test.name = absl::StrCat("case ", cases.size());
  }
  return cases;
}

}  // namespace sluice

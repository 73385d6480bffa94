#include "cli/cases.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/connect.h"
#include "cli/files.h"
#include "codec/json_records.h"
#include "pipeline/loader.h"
#include "pipeline/source.h"
#include "pipeline/yaml.h"

namespace sluice {
namespace {

// Splits a file of JSON into its records.
absl::StatusOr<Records> ReadRecords(const std::string& path, const Limits& limits) {
  ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  absl::StatusOr<Records> records = DecodeToJson({.encoding = v1::ENCODING_JSON,
                                                  .content = {SharedBytes::Of(std::move(text))},
                                                  .origin = path},
                                                 limits);
  return records.ok() ? records : UsageError(std::string(records.status().message()));
}

// A pipeline that doesn't load has none, and fails when it is run.
std::map<std::string, std::string> InputTypesOf(const v1::Job& job, const Limits& limits) {
  Source source(job.origin(), job.source());
  v1::Pipeline pipeline;
  std::map<std::string, std::string> types;
  if (!LoadPipeline(source, limits, pipeline).ok()) return types;
  if (!pipeline.types().input().empty()) types[""] = pipeline.types().input();
  for (const v1::NamedType& table : pipeline.types().tables()) types[table.name()] = table.type();
  return types;
}

class CaseLoader {
 public:
  CaseLoader(const std::string& path, const Source& source, const Limits& limits)
      : folder_(std::filesystem::path(path).parent_path()), source_(source), limits_(limits) {}

  absl::StatusOr<Case> Load(const Yaml& node) const {
    Case test;
    test.inputs[""];
    for (const auto& [key, value] : node.entries) RETURN_IF_ERROR(Field(*key, *value, test));
    if (test.job.source().empty())
      return source_.FailureAt(node.offset, "a case needs a `pipeline`");
    if (test.outputs.empty() && !test.error && !test.warning) {
      return source_.FailureAt(
          node.offset, "a case must expect something: `output`, `outputs`, `error` or `warning`");
    }
    test.types = InputTypesOf(test.job, limits_);
    return test;
  }

 private:
  absl::Status Field(const Yaml& key, const Yaml& value, Case& test) const {
    const std::string& name = key.text;
    if (name == "name") {
      test.name = value.text;
    } else if (name == "pipeline" && value.is_text()) {
      ASSIGN_OR_RETURN(const v1::Job job, JobFromFile(folder_ / value.text, limits_));
      test.job.MergeFrom(job);
    } else if (name == "pipeline") {
      test.job.set_source(value.ToJson());
    } else if (name == "params") {
      test.job.set_params_json(value.ToJson());
    } else if (name == "input" || name == "output") {
      ASSIGN_OR_RETURN((name == "input" ? test.inputs : test.outputs)[""], RecordsOf(value));
    } else if (name == "tables" || name == "outputs") {
      if (!value.is_map())
        return source_.FailureAt(value.offset,
                                 absl::StrCat(Code(name), " must map names to records"));
      for (const auto& [table, records] : value.entries) {
        ASSIGN_OR_RETURN((name == "tables" ? test.inputs : test.outputs)[table->text],
                         RecordsOf(*records));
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

  absl::StatusOr<Records> RecordsOf(const Yaml& node) const {
    if (node.is_text()) return ReadRecords(folder_ / node.text, limits_);
    if (!node.is_list())
      return source_.FailureAt(node.offset, "expected a list of records, or a file's path");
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
};

}  // namespace

absl::StatusOr<std::vector<Case>> LoadCases(const std::string& path, const Limits& limits) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, limits.max_pipeline + 1));
  const Source source(path, text);
  ASSIGN_OR_RETURN(const YamlPtr root, ParseYaml(source, limits));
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

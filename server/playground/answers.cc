#include "playground/answers.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <map>
#include <optional>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "expr/function.h"
#include "pipeline/loader.h"
#include "pipeline/proto_files.h"
#include "pipeline/source.h"
#include "record/json/json_text.h"

namespace sluice::playground {
namespace {

namespace pb = google::protobuf;

constexpr const char* kMalformed = R"({"problem":{"message":"the request is malformed"}})";

std::string ToJson(const pb::Message& message) {
  std::string text;
  pb::util::JsonPrintOptions style;
  style.always_print_primitive_fields = true;
  return pb::util::MessageToJsonString(message, &text, style).ok() ? text : "null";
}

std::string JsonArray(const std::vector<std::string>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

std::string ProblemAnswer(const v1::Problem& problem) {
  return absl::StrCat(R"({"problem":)", ToJson(problem), "}");
}

std::string ProblemAnswer(const absl::Status& status) {
  return ProblemAnswer(client::ProblemOf(status).value_or(ToProto(ProblemOf(status))));
}

// `table` is the one that the steps derive, if any. `prefix` is the number of the step around them.
void ListSteps(const pb::RepeatedPtrField<v1::Step>& steps, const std::string& prefix,
               const v1::NamedTable& table, const Source& source, std::vector<std::string>& list) {
  for (int i = 0; i < steps.size(); ++i) {
    const std::string number = absl::StrCat(prefix, i + 1);
    const std::optional<size_t> offset = source.Find(&steps[i], 0);
    list.push_back(
        absl::StrCat(R"({"step":)", QuoteJson(NameStep(steps[i], number, table.name()).first),
                     R"(,"line":)", offset ? source.ProblemAt(*offset, "").line : 0, R"(,"table":)",
                     QuoteJson(table.name()), R"(,"from":)", QuoteJson(table.table().from()), "}"));
    ListSteps(StepsInside(steps[i]), number + ".", table, source, list);
  }
}

// What the page needs to mark a step's line and a record's row. The pipeline must be valid.
std::string Outline(const std::string& text, const Limits& limits) {
  Source source("pipeline", text);
  v1::Pipeline pipeline;
  if (!LoadPipeline(source, limits, pipeline).ok()) return "null";
  std::vector<std::string> steps;
  ListSteps(pipeline.steps(), "", {}, source, steps);
  for (const v1::NamedTable& table : pipeline.tables())
    ListSteps(table.table().steps(), "", table, source, steps);
  return absl::StrCat(R"({"steps":)", JsonArray(steps), R"(,"csv":)", ToJson(pipeline.csv()), "}");
}

}  // namespace

std::string CheckAnswer(const std::string& body, const client::Client& client,
                        const Limits& limits) {
  v1::Job job;
  if (!pb::util::JsonStringToMessage(body, &job).ok()) return kMalformed;
  const absl::StatusOr<v1::CheckResponse> plan = client.Check(job);
  if (!plan.ok()) return ProblemAnswer(plan.status());
  if (!plan->problems().empty()) return ProblemAnswer(plan->problems(0));
  return absl::StrCat(R"({"plan":)", ToJson(*plan), R"(,"outline":)", Outline(job.source(), limits),
                      "}");
}

std::string RunAnswer(const std::string& body, const client::Client& client,
                      const client::CallOptions& options) {
  v1::TransformRequest request;
  if (!pb::util::JsonStringToMessage(body, &request).ok()) return kMalformed;
  const absl::StatusOr<v1::TransformResponse> response = client.Transform(request, options);
  if (response.ok()) return absl::StrCat(R"({"response":)", ToJson(*response), "}");
  if (!absl::IsDeadlineExceeded(response.status())) return ProblemAnswer(response.status());
  return ProblemAnswer(Failure(
      ProblemKind::kLimit,
      absl::StrCat("The run was stopped after ", absl::FormatDuration(options.timeout),
                   ", the playground's time limit. Try fewer records, start the playground with "
                   "a longer `--timeout`, or copy the job as a command line.")));
}

std::string TypesAnswer(const std::string& body) {
  pb::Struct files;
  if (!pb::util::JsonStringToMessage(body, &files).ok()) return kMalformed;
  std::map<std::string, std::string> texts;
  for (const auto& [name, text] : files.fields()) texts[name] = text.string_value();
  const absl::StatusOr<std::string> descriptors = CompileProtoTexts(texts);
  if (!descriptors.ok()) return ProblemAnswer(descriptors.status());
  return absl::StrCat(R"({"descriptors":")", absl::Base64Escape(*descriptors), "\"}");
}

std::string FunctionsAnswer() {
  std::vector<std::string> functions;
  for (const FunctionFamily& family : FunctionFamilies()) {
    for (const Function& function : family.functions) {
      std::vector<std::string> examples;
      examples.reserve(function.examples.size());
      for (const Function::Example& example : function.examples)
        examples.push_back(QuoteJson(absl::StrCat(example.expression, "  →  ", example.json)));
      functions.push_back(absl::StrCat(R"({"family":)", QuoteJson(family.title), R"(,"signature":)",
                                       QuoteJson(function.form()), R"(,"description":)",
                                       QuoteJson(function.description), R"(,"examples":)",
                                       JsonArray(examples), "}"));
    }
  }
  return JsonArray(functions);
}

}  // namespace sluice::playground

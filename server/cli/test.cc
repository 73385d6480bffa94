#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/cases.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "codec/json_records.h"
#include "pipeline/proto_files.h"
#include "record/json/json_parser.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

constexpr const char* kRejects = "rejects";

// Numbers by value, text by code point, and fields in order unless the encoding has none.
bool Same(Value a, Value b, bool ordered) {
  if (a.kind() != b.kind()) return false;
  if (a.is_number()) return CompareNumbers(a.text(), b.text()) == 0;
  if (a.is_array())
    return std::ranges::equal(a.items(), b.items(),
                              [&](Value x, Value y) { return Same(x, y, ordered); });
  if (!a.is_object()) return a.text() == b.text();
  return std::ranges::equal(a.fields(), b.fields(), [&](const Field& x, const Field& y) {
    return (!ordered || x.name.text() == y.name.text()) &&
           Same(x.value, b.Find(x.name.text()), ordered);
  });
}

// Whether `actual` has all the fields of `wanted`, in any order.
bool HasFields(Value wanted, Value actual, bool ordered) {
  if (!wanted.is_object() || !actual.is_object()) return false;
  return std::ranges::all_of(wanted.fields(), [&](const Field& field) {
    return Same(field.value, actual.Find(field.name.text()), ordered);
  });
}

std::string Show(absl::string_view json) { return Printable(Shorten(json, 1000)); }

std::string MissingFragment(const std::vector<std::string>& fragments, absl::string_view what,
                            absl::string_view message) {
  for (const std::string& fragment : fragments) {
    if (absl::StrContains(message, fragment)) continue;
    return absl::StrCat("the ", what, " lacks ", Code(fragment),
                        message.empty() ? "; there is none" : ": ", message);
  }
  return "";
}

// One run of one case.
class Trial {
 public:
  Trial(const Case& test, v1::Encoding encoding, const TestOptions& options)
      : test_(test),
        encoding_(encoding),
        batch_size_(options.batch_size),
        parser_(limits_.max_depth) {}

  // Whether the encoding can hold the case's values.
  bool IsPossible() {
    for (const auto* lists : {&test_.inputs, &test_.outputs}) {
      for (const auto& [name, records] : *lists) {
        if (!Encode(name, records).ok()) return false;
      }
    }
    return true;
  }

  // Why the case failed, or "".
  std::string Run(const client::Client& client) {
    const absl::Status status = Call(client);
    if (!status.ok() && (!test_.error || !client::ProblemOf(status)))
      return absl::StrCat("unexpected error: ", status.message());
    if (status.ok() && test_.error) return "expected an error, but there was none";
    std::string fault = test_.error ? MissingFragment(*test_.error, "error", status.message()) : "";
    if (status.ok()) fault = UnexpectedRejects();
    for (const auto& [name, expected] : test_.outputs) {
      if (fault.empty()) fault = Compare(name, expected);
    }
    if (!fault.empty() || !test_.warning) return fault;
    if (test_.warning->empty() && !warnings_.empty()) return "unexpected warning: " + warnings_;
    return MissingFragment(*test_.warning, "warning", warnings_);
  }

 private:
  absl::StatusOr<std::vector<v1::Batch>> Encode(const std::string& name, const Records& records) {
    std::vector<v1::Batch> batches;
    for (size_t next = 0; next < records.size();) {
      const size_t first = next;
      for (size_t bytes = 0; next < records.size() && bytes < 256 * kKiB &&
                             (batch_size_ == 0 || next - first < batch_size_);)
        bytes += records[next++].size();
      ASSIGN_OR_RETURN(
          batches.emplace_back(),
          EncodeFromJson(std::span(records).subspan(first, next - first), encoding_, limits_));
    }
    if (records.empty()) batches.emplace_back();
    for (v1::Batch& batch : batches) batch.set_name(name);
    return batches;
  }

  // With a batch size, each batch has that many bytes.
  void AddCsv(const std::string& name, const CsvText& csv, std::vector<v1::Batch>& batches) const {
    absl::string_view rest = csv.text;
    do {
      v1::Batch& batch = batches.emplace_back();
      batch.set_name(name);
      batch.set_origin(Printable(csv.path));
      batch.set_csv(std::string(rest.substr(0, batch_size_ == 0 ? 256 * kKiB : batch_size_)));
      rest.remove_prefix(batch.csv().size());
      batch.set_continues(!rest.empty());
    } while (!rest.empty());
  }

  // The server turns the records into messages, since the type may be one of its own.
  absl::Status ToMessages(const std::string& type, const client::Client& client,
                          v1::Batch& batch) const {
    v1::Job job;
    job.set_source("- none");
    job.set_descriptors(test_.job.descriptors());
    job.mutable_types()->set_output(type);
    job.set_encoding(v1::ENCODING_MESSAGES);
    v1::Batch messages;
    messages.set_name(batch.name());
    const auto on_batch = [&](const v1::Batch& part) {
      messages.mutable_messages()->MergeFrom(part.messages());
      return absl::OkStatus();
    };
    const std::unique_ptr<client::Stream> stream = client.Open(std::move(job), {on_batch});
    batch.clear_name();
    stream->Send(std::move(batch)).IgnoreError();
    const absl::Status status = stream->Finish();
    batch = std::move(messages);
    if (status.ok()) return absl::OkStatus();
    // No pipeline ran, so no `error` of the case is met by this.
    return absl::InvalidArgumentError(
        absl::StrCat("a record of ", batch.name().empty() ? "the input" : Code(batch.name()),
                     " is no ", Code(type), ": ", status.message()));
  }

  // The main input's name sorts first, and it must go last.
  absl::StatusOr<std::vector<v1::Batch>> Inputs(const client::Client& client) {
    // A wrong pipeline is to fail with its own problem.
    const bool converts = !test_.types.empty() &&
                          client.Check(test_.job).value_or(v1::CheckResponse()).problems().empty();
    std::vector<v1::Batch> inputs;
    for (auto input = test_.inputs.rbegin(); input != test_.inputs.rend(); ++input) {
      if (const auto csv = test_.csv_inputs.find(input->first); csv != test_.csv_inputs.end()) {
        AddCsv(input->first, csv->second, inputs);
        continue;
      }
      ASSIGN_OR_RETURN(std::vector<v1::Batch> batches, Encode(input->first, input->second));
      const auto type = test_.types.find(input->first);
      for (v1::Batch& batch : batches) {
        if (converts && type != test_.types.end())
          RETURN_IF_ERROR(ToMessages(type->second, client, batch));
        inputs.push_back(std::move(batch));
      }
    }
    return inputs;
  }

  absl::Status Call(const client::Client& client) {
    ASSIGN_OR_RETURN(std::vector<v1::Batch> inputs, Inputs(client));
    v1::Job job = test_.job;
    job.set_encoding(encoding_);
    std::vector<v1::Batch> received;
    const auto on_batch = [&](v1::Batch batch) {
      // Only the first batch of CSV has the header.
      const auto earlier = std::ranges::find(received, batch.name(), &v1::Batch::name);
      if (batch.has_csv() && earlier != received.end()) {
        *earlier->mutable_csv() += batch.csv();
      } else {
        received.push_back(std::move(batch));
      }
      return absl::OkStatus();
    };
    const auto on_report = [this](const v1::Report& report) {
      for (const v1::Warning& warning : report.warnings())
        absl::StrAppend(&warnings_, warnings_.empty() ? "" : "\n", warning.message());
      for (const v1::OutputReport& output : report.outputs()) outputs_[output.name()];
      return absl::OkStatus();
    };
    const std::unique_ptr<client::Stream> stream =
        client.Open(std::move(job), {on_batch, on_report});
    // Finish() returns any failure.
    for (v1::Batch& batch : inputs) stream->Send(std::move(batch)).IgnoreError();
    absl::Status status = stream->Finish();
    for (v1::Batch& batch : received) RETURN_IF_ERROR(Decode(std::move(batch)));
    return status;
  }

  absl::Status Decode(v1::Batch batch) {
    Records& output = outputs_[batch.name()];
    InputType type;
    if (batch.has_csv()) type.options.csv = test_.csv_outputs.at(batch.name());
    const absl::StatusOr<Records> records =
        DecodeToJson(Batch::FromProto(std::move(batch)), limits_, std::move(type));
    if (!records.ok())
      return absl::DataLossError(
          absl::StrCat("a result is malformed: ", records.status().message()));
    output.insert(output.end(), records->begin(), records->end());
    return absl::OkStatus();
  }

  std::string UnexpectedRejects() const {
    const auto rejects = outputs_.find(kRejects);
    if (test_.outputs.contains(kRejects) || rejects == outputs_.end() || rejects->second.empty())
      return "";
    return absl::StrCat(Counted(rejects->second.size(), "record"),
                        " went to `rejects`; to expect that, list each in `outputs.rejects`\n"
                        "  the first is ",
                        Show(rejects->second.front()));
  }

  std::string Compare(const std::string& name, const Records& expected) {
    if (!outputs_.contains(name) && !test_.error)
      return absl::StrCat("the pipeline has no output ", Code(name));
    const Records& actual = outputs_[name];
    const auto matches = name == kRejects ? HasFields : Same;
    for (size_t i = 0; i < std::max(actual.size(), expected.size()); ++i) {
      const Arena::Scope scope(arena_);
      const Value wanted = i < expected.size() ? parser_.Parse(expected[i], arena_) : Value();
      const Value got = i < actual.size() ? parser_.Parse(actual[i], arena_) : Value();
      if (matches(wanted, got, encoding_ != v1::ENCODING_STRUCTS)) continue;
      const auto show = [](Value record) {
        return record.is_missing() ? "nothing" : Show(record.ToJson());
      };
      return absl::StrCat("record ", i + 1, " of ", name.empty() ? "the output" : Code(name),
                          " differs\n  expected ", show(wanted), "\n       got ", show(got));
    }
    return "";
  }

  // The server's limits are what is being tested.
  const Limits limits_{.max_record = kGiB, .max_depth = 2048};
  const Case& test_;
  v1::Encoding encoding_;
  size_t batch_size_;
  JsonParser parser_;
  Arena arena_;
  std::map<std::string, Records> outputs_ = {{"", {}}};
  std::string warnings_;
};

}  // namespace

int TestCommand(const TestOptions& options) {
  v1::Encoding encoding = v1::ENCODING_JSON;
  v1::Encoding_Parse("ENCODING_" + absl::AsciiStrToUpper(options.encoding), &encoding);
  const absl::StatusOr<std::string> descriptors =
      ReadProtoFiles(options.protos.files, options.protos.paths);
  if (!descriptors.ok()) return Conclude(descriptors.status());
  const absl::StatusOr<Connected> connected = Connect(options.target);
  if (!connected.ok()) return Conclude(connected.status());
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
  for (const std::string& path : options.files) {
    absl::StatusOr<std::vector<Case>> cases = LoadCases(path, options.target.embedded.limits);
    if (!cases.ok()) return Conclude(cases.status());
    for (Case& test : *cases) {
      test.job.set_descriptors(*descriptors);
      Trial trial(test, encoding, options);
      if (!trial.IsPossible()) {
        ++skipped;
      } else if (const std::string fault = trial.Run(connected->client); fault.empty()) {
        ++passed;
      } else {
        ++failed;
        std::cout << "FAILED " << Printable(path) << ": " << Printable(test.name) << "\n  " << fault
                  << "\n";
      }
    }
  }
  std::cout << passed << " passed, " << failed << " failed";
  if (skipped > 0)
    std::cout << ", " << skipped << " skipped because " << options.encoding
              << " can't hold their values";
  std::cout << "\n";
  return failed == 0 ? 0 : kExitFailure;
}

}  // namespace sluice

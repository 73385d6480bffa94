#include "engine/catalogue/job_types.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/messages/messages.h"
#include "engine/catalogue/type_checks.h"

namespace sluice {
namespace {

absl::Status Refuse(const auto&... parts) {
  return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
}

// `status`, with a caret at `setting` if that stands in the pipeline's text.
absl::Status Placed(const absl::Status& status, const std::string& setting, const Plan& plan) {
  const Source* source = status.ok() ? nullptr : plan.type_checks->source();
  const std::optional<size_t> offset = source == nullptr ? std::nullopt : source->Find(&setting, 0);
  return offset ? source->FailureAt(*offset, status.message()) : status;
}

JobTypes::Type FindIn(const std::map<std::string, JobTypes::Type>& types, const std::string& name) {
  const auto found = types.find(name);
  return found == types.end() ? nullptr : found->second;
}

// A name without its package is the usual slip.
std::string Suggest(absl::string_view name, const std::vector<std::string>& names) {
  const auto whole = std::ranges::find_if(names, [&](const std::string& full) {
    return absl::EndsWith(full, absl::StrCat(".", name));
  });
  return whole == names.end() ? Alternatives(name, names)
                              : absl::StrCat("; did you mean ", Code(*whole), "?");
}

}  // namespace

absl::Status JobTypes::Resolve(const v1::Job& job, const Plan& plan, const Snapshot& snapshot,
                               TypeCache& cache) {
  if (!job.has_types() && !plan.pipeline.has_types() && job.descriptors().empty())
    return absl::OkStatus();
  servers_ = snapshot.types;
  // An empty set still has the well-known types.
  if (!job.descriptors().empty() || servers_ == nullptr) {
    ASSIGN_OR_RETURN(sent_, cache.Get(job.descriptors()));
  }
  RETURN_IF_ERROR(Add(plan.pipeline.types(), plan));
  return Add(job.types(), plan);
}

const MessageType* JobTypes::ForCodec(Type type) const {
  if (type == nullptr) return nullptr;
  const bool was_sent = sent_ != nullptr && type->file()->pool() == &sent_->pool();
  return (was_sent ? sent_ : servers_)->FindType(type->full_name());
}

const MessageType* JobTypes::OfInput(const std::string& name) const {
  return ForCodec(name.empty() ? input_ : FindIn(tables_, name));
}

const MessageType* JobTypes::OfOutput(const std::string& name) const {
  return ForCodec(name.empty() ? output_or_input() : FindIn(outputs_, name));
}

absl::Status JobTypes::Add(const v1::Types& types, const Plan& plan) {
  const auto add = [&](absl::string_view what, const std::string& name, Type& type) {
    return Placed(Add(what, name, type), name, plan);
  };
  if (!types.input().empty()) RETURN_IF_ERROR(add("types.input", types.input(), input_));
  if (!types.output().empty()) RETURN_IF_ERROR(add("types.output", types.output(), output_));
  for (const v1::NamedType& table : types.tables()) {
    if (std::ranges::count(plan.outside_tables, table.name()) == 0) {
      return Refuse("`types.tables` names ", Code(table.name()),
                    ", but the pipeline takes no such table",
                    Alternatives(table.name(), plan.outside_tables));
    }
    RETURN_IF_ERROR(add("types.tables." + table.name(), table.type(), tables_[table.name()]));
  }
  for (const v1::NamedType& output : types.outputs()) {
    const std::vector<std::string> names(plan.outputs.begin() + 1, plan.outputs.end());
    if (std::ranges::count(names, output.name()) == 0) {
      return Refuse("`types.outputs` names ", Code(output.name()),
                    ", but the pipeline has no such output", Alternatives(output.name(), names));
    }
    if (output.name() == "rejects")
      return Refuse("`rejects` can't have a type, since it holds what fits none");
    RETURN_IF_ERROR(add("types.outputs." + output.name(), output.type(), outputs_[output.name()]));
  }
  return absl::OkStatus();
}

absl::Status JobTypes::Add(absl::string_view what, const std::string& name, Type& type) const {
  const absl::string_view full_name = absl::StripPrefix(name, ".");
  if (type != nullptr) {
    if (type->full_name() == full_name) return absl::OkStatus();
    return Refuse(Code(what), " is given as both ", Code(type->full_name()), " and ", Code(name),
                  "; a job can add to its pipeline's types, but not change them");
  }
  std::vector<std::string> names;
  for (const TypeSet* set : {sent_.get(), servers_.get()}) {
    if (set != nullptr && type == nullptr) type = set->Find(full_name);
  }
  if (type != nullptr) {
    if (IsRecordType(*ForCodec(type))) return absl::OkStatus();
    return Refuse(Code(what), ": a ", Code(name),
                  " is read as a single value, but a record must have fields");
  }
  for (const TypeSet* set : {sent_.get(), servers_.get()}) {
    if (set != nullptr) std::ranges::copy(set->Names(), std::back_inserter(names));
  }
  return Refuse(Code(what), ": there is no message type ", Code(name),
                names.empty() ? "; send its descriptors with the job, or give its file to --proto"
                              : Suggest(name, names));
}

const MessageType* JobTypes::Find(absl::string_view name) const {
  for (const TypeSet* set : {sent_.get(), servers_.get()}) {
    if (const MessageType* type = set == nullptr ? nullptr : set->FindType(name)) return type;
  }
  return nullptr;
}

const Enumeration* JobTypes::FindEnum(absl::string_view name) const {
  for (const TypeSet* set : {sent_.get(), servers_.get()}) {
    if (const Enumeration* type = set == nullptr ? nullptr : set->FindEnum(name)) return type;
  }
  return nullptr;
}

}  // namespace sluice

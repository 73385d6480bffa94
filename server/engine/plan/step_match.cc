#include "engine/plan/step_match.h"

#include <google/protobuf/util/message_differencer.h>

#include <vector>

#include "absl/strings/str_cat.h"

namespace sluice {
namespace {

using google::protobuf::util::MessageDifferencer;

// The state says what has closed or been forgotten.
void ClearClockOptions(auto& options) {
  options.clear_late();
  options.clear_lateness();
  options.clear_max_ahead();
}

// Without what its state doesn't depend on, and without the defaults that it spells out.
v1::Step WhatShapesState(v1::Step step) {
  step.clear_name();
  if (step.aggregate().has_window()) ClearClockOptions(*step.mutable_aggregate()->mutable_window());
  if (step.group().has_window()) ClearClockOptions(*step.mutable_group()->mutable_window());
  if (step.has_dedupe()) ClearClockOptions(*step.mutable_dedupe());
  if (step.has_diff()) step.mutable_diff()->clear_despite_rejects();
  if (step.group().method() == v1::GROUP_METHOD_LIST) step.mutable_group()->clear_method();
  if (step.dedupe().keep() == v1::KEEP_RULE_FIRST) step.mutable_dedupe()->clear_keep();
  if (step.dedupe().match() == v1::MATCH_RULE_ALL) step.mutable_dedupe()->clear_match();
  if (step.annotate().over() == v1::OVER_ALL) step.mutable_annotate()->clear_over();
  return step;
}

bool IsAlikeIn(const google::protobuf::FieldDescriptor* field, const google::protobuf::Message& a,
               const google::protobuf::Message& b) {
  const std::vector<const google::protobuf::FieldDescriptor*> only = {field};
  return MessageDifferencer().CompareWithFields(a, b, only, only);
}

std::string FirstDifferingOption(const google::protobuf::Message& a,
                                 const google::protobuf::Message& b) {
  const google::protobuf::Reflection& reflection = *a.GetReflection();
  for (int i = 0; i < a.GetDescriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = a.GetDescriptor()->field(i);
    if (IsAlikeIn(field, a, b)) continue;
    if (field->is_repeated() || field->message_type() == nullptr) return field->name();
    std::string inner =
        FirstDifferingOption(reflection.GetMessage(a, field), reflection.GetMessage(b, field));
    if (a.GetDescriptor() == v1::Step::descriptor()) return inner;
    return absl::StrCat(field->name(), inner.empty() ? "" : ".", inner);
  }
  return "";
}

}  // namespace

std::optional<std::string> FindMismatch(const v1::Step& saved, const v1::Step& step) {
  const v1::Step before = WhatShapesState(saved);
  const v1::Step now = WhatShapesState(step);
  if (MessageDifferencer::Equals(before, now)) return std::nullopt;
  return before.operation_case() == now.operation_case() ? FirstDifferingOption(before, now) : "";
}

}  // namespace sluice

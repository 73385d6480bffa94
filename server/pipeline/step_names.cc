#include "pipeline/step_names.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "pipeline/loader.h"

namespace sluice {

const google::protobuf::RepeatedPtrField<v1::Step>& StepsInside(const v1::Step& step) {
  return step.each().steps();
}

StepNames NameStep(const v1::Step& step, absl::string_view number, absl::string_view table) {
  const auto* operation = v1::Step::descriptor()->FindFieldByNumber(step.operation_case());
  const std::string& name =
      !step.name().empty() || operation == nullptr ? step.name() : operation->name();
  return {Shorten(absl::StrCat(table, table.empty() ? "" : "/", number, ":", name), 100),
          absl::StrCat(table.empty() ? "" : absl::StrCat("table ", Code(table), ", "),
                       StepPhrase(number, name))};
}

}  // namespace sluice

#include "cli/arguments.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/connect.h"
#include "codec/typed/messages.h"
#include "record/fields.h"
#include "record/json/json_parser.h"

namespace sluice {

absl::StatusOr<std::vector<Assignment>> ParseAssignments(absl::string_view flag,
                                                         const std::vector<std::string>& arguments,
                                                         const std::vector<std::string>& names) {
  std::vector<Assignment> assignments;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      return UsageError(
          absl::StrCat(flag, " is written NAME=", flag == "--param" ? "VALUE" : "FILE", ", not ",
                       Code(argument), flag == "--output" ? "; the main output is `-o FILE`" : ""));
    }
    const std::string name = argument.substr(0, equals);
    if (std::ranges::count(names, name) == 0) {
      return UsageError(absl::StrCat("the pipeline takes no ", flag, " called ", Code(name),
                                     Alternatives(name, names)));
    }
    if (flag != "--table" && std::ranges::count(assignments, name, &Assignment::name) > 0) {
      return UsageError(absl::StrCat(flag, " ", Code(name), " is given twice"));
    }
    assignments.push_back({name, argument.substr(equals + 1)});
  }
  return assignments;
}

absl::StatusOr<std::string> ParamsToJson(const std::vector<std::string>& arguments,
                                         const v1::CheckResponse& plan) {
  std::vector<std::string> names;
  for (const v1::NamedValue& param : plan.params()) names.push_back(param.name());
  ASSIGN_OR_RETURN(const std::vector<Assignment> assignments,
                   ParseAssignments("--param", arguments, names));
  Arena arena;
  JsonParser parser(Limits().max_depth);
  FieldList fields;
  for (const auto& [name, text] : assignments) {
    const auto index = static_cast<int>(std::ranges::find(names, name) - names.begin());
    ASSIGN_OR_RETURN(const Value fallback, FromProto(plan.params(index).value(), arena));
    Value value = parser.Parse(text, arena);
    const bool is_secret = std::ranges::count(plan.secret_params(), name) > 0;
    // A key that happens to be all digits is still text.
    if (fallback.is_text() ||
        (fallback.is_null() && (is_secret ? !value.is_container() : value.failed())))
      value = Value::Text(text, arena);
    if (!IsValidUtf8(text) || (!fallback.is_null() && value.kind() != fallback.kind())) {
      return UsageError(absl::StrCat("--param ", Code(name), " must be ",
                                     KindPhrase(fallback.kind()), ", as its default is",
                                     is_secret ? "" : ", not " + Code(text)));
    }
    fields.push_back({Value::Text(name, arena), value});
  }
  return Value::Object(fields, arena).ToJson();
}

}  // namespace sluice

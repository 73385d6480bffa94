#include "expr/function.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

constexpr uint16_t Bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

uint16_t KindsOf(absl::string_view type) {
  if (type == "text") return Bit(Kind::kText);
  if (type == "number" || type == "integer") return Bit(Kind::kNumber);
  if (type == "array") return Bit(Kind::kArray);
  if (type == "object") return Bit(Kind::kObject);
  const uint16_t all = Bit(Kind::kError) - 1;
  return type == "value" ? all - Bit(Kind::kNull) - Bit(Kind::kMissing) : all;
}

Gives ResultOf(const Function& function) {
  using enum Gives;
  const std::map<absl::string_view, Gives> by_name = {
      {"any", kAny},           {"text", kText},     {"number", kNumber},  {"boolean", kBoolean},
      {"array", kArray},       {"object", kObject}, {"texts", kTexts},    {"element", kElement},
      {"elements", kElements}, {"result", kResult}, {"results", kResults}};
  return by_name.at(function.signature.substr(function.signature.rfind(' ') + 1));
}

Signature Parse(const Function& function) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(absl::StripSuffix(function.form(), ")"), '(');
  Signature signature{&function, parts.first, ResultOf(function)};
  for (const absl::string_view text : absl::StrSplit(parts.second, ", ")) {
    Signature::Parameter& parameter = signature.parameters.emplace_back();
    std::tie(parameter.name, parameter.type) =
        std::pair<absl::string_view, absl::string_view>(absl::StrSplit(text, ": "));
    parameter.optional = absl::ConsumeSuffix(&parameter.name, "?");
    parameter.repeats = absl::ConsumeSuffix(&parameter.name, "…");
    parameter.deferred =
        parameter.repeats || parameter.type == "function" || parameter.type == "expression";
    parameter.takes_lambda =
        parameter.type == "function" || absl::ConsumeSuffix(&parameter.type, "|function");
    parameter.whole = parameter.type == "integer";
    for (const absl::string_view type : absl::StrSplit(parameter.type, '|')) {
      parameter.kinds |= KindsOf(type);
    }
  }
  return signature;
}

const std::map<absl::string_view, Signature>& Signatures() {
  static const auto* const kSignatures = [] {
    auto* signatures = new std::map<absl::string_view, Signature>;
    for (const FunctionFamily& family : FunctionFamilies()) {
      for (const Function& function : family.functions) {
        const Signature signature = Parse(function);
        signatures->emplace(signature.name, signature);
      }
    }
    return signatures;
  }();
  return *kSignatures;
}

// What JavaScript, Python and SQL call our functions, in lower case and without underscores.
constexpr auto kForeignNames = std::to_array<std::pair<absl::string_view, absl::string_view>>({
    {"tolowercase", "lower"},
    {"touppercase", "upper"},
    {"strip", "trim"},
    {"len", "length"},
    {"size", "length"},
    {"count", "length"},
    {"includes", "contains"},
    {"sort", "sort_by"},
    {"sorted", "sort_by"},
    {"flat", "flatten"},
    {"fromentries", "from_entries"},
    {"assign", "merge"},
    {"lpad", "pad_start"},
    {"rpad", "pad_end"},
    {"btoa", "to_base64"},
    {"base64", "to_base64"},
    {"base64encode", "to_base64"},
    {"atob", "from_base64"},
    {"base64decode", "from_base64"},
    {"hash", "sha256"},
    {"hmac", "hmac_sha256"},
    {"encodeuricomponent", "url_encode"},
    {"decodeuricomponent", "url_decode"},
    {"datetrunc", "time_floor"},
    {"dateadd", "time_add"},
    {"tolocalestring", "format_number"},
    {"substr", "substring"},
    {"tostring", "text"},
    {"string", "text"},
    {"str", "text"},
    {"parseint", "number"},
    {"parsefloat", "number"},
    {"tonumber", "number"},
    {"int", "number"},
    {"float", "number"},
    {"tofixed", "format_number"},
    {"some", "any"},
    {"every", "all"},
    {"test", "matches"},
    {"replaceall", "replace"},
    {"unique", "distinct"},
    {"mean", "avg"},
    {"average", "avg"},
    {"typeof", "type"},
    {"stringify", "to_json"},
    {"parse", "parse_json"},
    {"date", "time"},
    {"isempty", "is_blank"},
});

// The function that `name` probably stands for, or "".
std::string Intended(absl::string_view name) {
  const auto plain = [](absl::string_view text) {
    return absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"_", ""}});
  };
  const std::string wanted = plain(name);
  for (const auto& [foreign, ours] : kForeignNames) {
    if (foreign == wanted) return std::string(ours);
  }
  std::vector<std::string> names;
  for (const auto& [ours, signature] : Signatures()) {
    if (plain(ours) == wanted) return std::string(ours);
    names.emplace_back(ours);
  }
  const std::string* nearest = Nearest(name, names);
  return nearest == nullptr ? "" : *nearest;
}

}  // namespace

std::span<const FunctionFamily> FunctionFamilies() {
  static const auto* const kFamilies = new std::vector<FunctionFamily>{
      TextFunctions(),   RegexFunctions(), NumberFunctions(), ArrayFunctions(),   SliceFunctions(),
      ObjectFunctions(), CodeFunctions(),  TimeFunctions(),   ContactFunctions(),
  };
  return *kFamilies;
}

bool Signature::Parameter::Accepts(Kind kind) const { return (kinds & Bit(kind)) != 0; }

bool Signature::Parameter::Accepts(Value value) const {
  return Accepts(value.kind()) && (!whole || ToInteger(value.text()));
}

const Signature* FindFunction(absl::string_view name) {
  const auto found = Signatures().find(name);
  return found == Signatures().end() ? nullptr : &found->second;
}

std::string AdviseOnFunction(absl::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "coalesce" || lower == "ifnull") return "; write `a ?? b`";
  if (lower == "if") return "; write `condition ? a : b`";
  if (lower == "now" || lower == "today" || lower == "current_date" || lower == "current_timestamp")
    return "; results must repeat, so pass the time as a parameter, such as `$now`";
  if (lower == "uuid" || lower == "random")
    return "; results must repeat, so derive it from the record, as in `sha256(text(id))`";
  const std::string intended = Intended(name);
  return intended.empty() ? "" : absl::StrCat("; did you mean ", Code(intended), "?");
}

std::string AdviseOnMethod(absl::string_view subject, absl::string_view method,
                           bool has_arguments) {
  if (method == "now") return "there is no `now`" + AdviseOnFunction(method);
  const std::string intended = Intended(method);
  if (intended.empty()) {
    return absl::StrCat("values have no methods, and there is no function ", Code(method));
  }
  const bool is_namespace = subject == "Math" || subject == "JSON" || subject == "Object";
  const std::string arguments =
      is_namespace ? "…" : absl::StrCat(subject, has_arguments ? ", …" : "");
  return absl::StrCat("values have no methods; write ",
                      Code(absl::StrCat(intended, "(", arguments, ")")));
}

}  // namespace sluice

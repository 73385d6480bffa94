#include "script/statelessness.h"

#include <re2/re2.h>

#include <algorithm>

namespace sluice::script {
namespace {

// Whether it could get hold of `params`, or of an object in it, and so change that under any name.
bool ReachesIntoParams(re2::StringPiece code, std::span<const std::string> scalar_params) {
  static constexpr LazyRE2 kUse = {
      R"(\bparams\b(?:\.([\w$]+)(\.(?:includes\(|indexOf\(|length\b))?)?)"};
  for (std::string name, read; RE2::FindAndConsume(&code, *kUse, &name, &read);) {
    if (read.empty() && std::ranges::find(scalar_params, name) == scalar_params.end()) return true;
  }
  return false;
}

}  // namespace

bool LooksStateless(const std::string& code, std::span<const std::string> scalar_params) {
  static constexpr LazyRE2 kFunction = {
      R"((?s)\s*(?:(?:\([^()]*\)|[\w$]+)\s*=>.*|function\s*\(.*\}\s*))"};
  static constexpr LazyRE2 kState = {
      // The second line is the use of a global that was never declared.
      R"(\b(?:globalThis|this|arguments|eval|Function|prototype|__proto__)\b)"
      R"(|\btypeof\s+[\w$]+\s*[!=]=+\s*.undefined)"
      R"(|(?:\+\+|--|\bdelete)\s*params\b)"
      R"(|\b(?:params|[A-Z]\w*)(?:\.[\w$]+|\[[^\]]*\])+\s*(?:[-+*/%^|&?]*=[^=>]|\+\+|--))"};
  return RE2::FullMatch(code, *kFunction) && !RE2::PartialMatch(code, *kState) &&
         !ReachesIntoParams(code, scalar_params);
}

}  // namespace sluice::script

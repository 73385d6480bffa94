// The functions of the expression language. Each family has a file in functions/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/value.h"

namespace sluice {

class Call;

struct Function {
  struct Example {
    absl::string_view expression;
    absl::string_view json;
  };

  // "substring(s: text, start: integer, end?: integer)". Calls are checked against it. The types:
  //
  //   text, number, integer, array, object   or several of them, as in `text|array`
  //   value        anything but null and missing
  //   any          anything
  //   function     a lambda
  //   expression   evaluated only on demand
  //
  // If the first argument is null or missing and its type leaves that out, the result is null. An
  // optional argument that is null or missing counts as left out.
  absl::string_view signature;
  absl::string_view description;
  // The reference shows them, and the tests run them on an empty record.
  std::vector<Example> examples;
  Value (*run)(Call& call) = nullptr;
  // If set, this turns the text of the argument numbered `prepared` into Call::prepared().
  Preparer prepare = nullptr;
  size_t prepared = 0;
  // It exists to test for what may be missing, so that is no cause for a warning.
  bool expects_missing = false;
};

struct FunctionFamily {
  absl::string_view title;
  std::vector<Function> functions;
};

FunctionFamily TextFunctions();
FunctionFamily RegexFunctions();
FunctionFamily NumberFunctions();
FunctionFamily ArrayFunctions();
FunctionFamily ObjectFunctions();
FunctionFamily TimeFunctions();
FunctionFamily ContactFunctions();

std::span<const FunctionFamily> FunctionFamilies();

// A function, with its signature taken apart.
struct Signature {
  struct Parameter {
    bool Accepts(Value value) const;

    absl::string_view name;
    absl::string_view type;
    bool optional = false;
    bool deferred = false;  // A function or an expression.
    bool whole = false;
    uint16_t kinds = 0;  // A bit for each Kind.
  };

  const Function* function;
  absl::string_view name;
  std::vector<Parameter> parameters;
};

// Null if there is no such function.
const Signature* FindFunction(absl::string_view name);

// What to write for a function that doesn't exist: "; did you mean `lower`?", or "".
std::string AdviseOnFunction(absl::string_view name);

// The whole message for `subject.method(…)`.
std::string AdviseOnMethod(absl::string_view subject, absl::string_view method, bool has_arguments);

}  // namespace sluice

// The functions of the expression language. Each family has a file in functions/.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/value.h"

namespace sluice {

class Call;

inline constexpr size_t kMaxArguments = 4;

// What is known of a call's argument before there is any record.
struct FixedArgument {
  Value value;                               // Missing unless it is a constant.
  std::unique_ptr<const Prepared> prepared;  // If it is a constant, and has a preparer.
  // It may read parameters but no record, so if it is wrong, no record is to blame.
  bool is_same_for_all = false;
  bool is_lambda = false;
};
using FixedArguments = std::array<FixedArgument, kMaxArguments>;

// What a function or a total gives, unless that is null. Its *elements* are those of a function's
// first argument, or the values that a total gets for its own.
enum class Gives : uint8_t {
  kAny,
  kText,
  kNumber,
  kBoolean,
  kArray,
  kObject,
  kTexts,     // An array of them.
  kElement,   // One of its elements.
  kElements,  // An array of some of those. For text, text.
  kResult,    // What its lambda gives for one element, or without a lambda, one element.
  kResults,   // An array of what its lambda gives.
};

struct Function {
  struct Example {
    absl::string_view expression;
    absl::string_view json;
  };

  // The signature without its result, as users see it.
  absl::string_view form() const { return signature.substr(0, signature.find(" -> ")); }

  // What a call does with the elements of its first argument, so that they need no more decoding.
  enum class Elements : uint8_t {
    kAnything,
    kCounts,
    kVisits,   // If it has a lambda, it only gives them to that.
    kSelects,  // The same, but its result is an array of some of them.
  };

  // "substring(s: text, start: integer, end?: integer) -> text". Calls are checked against it. The
  // result is a Gives, in lower case. The arguments' types:
  //
  //   text, number, integer, array, object   or several of them, as in `text|array`
  //   value        anything but null and missing
  //   any          anything
  //   function     a lambda; `text|function` takes either, and a lambda then counts as left out
  //   expression   evaluated only on demand
  //
  // If the first argument is null or missing and its type leaves that out, the result is null. An
  // optional argument that is null or missing counts as left out. A last argument whose name
  // ends with `…` stands for one or more, which the function evaluates itself.
  absl::string_view signature;
  absl::string_view description;
  // The reference shows them, and the tests run them on an empty record.
  std::vector<Example> examples;
  Value (*run)(Call& call) = nullptr;
  // For each argument, null or what turns its text into Call::prepared().
  std::array<Preparer, kMaxArguments> preparers{};
  // If set, refuses constants that don't go together.
  absl::Status (*check)(const FixedArguments& arguments) = nullptr;
  // Its arguments after the first are patterns or replacements, whose literals keep backslashes.
  bool takes_patterns = false;
  // Its second argument is a key, which no message may show.
  bool takes_secret = false;
  // It exists to test for what may be missing, so that is no cause for a warning.
  bool expects_missing = false;
  // Its first argument may be a binary number. Any function's result may.
  bool takes_binary = false;
  // It puts values in order, so text that spells numbers is cause for a warning.
  bool orders = false;
  Elements elements = Elements::kAnything;
};

struct FunctionFamily {
  absl::string_view title;
  std::vector<Function> functions;
};

FunctionFamily TextFunctions();
FunctionFamily RegexFunctions();
FunctionFamily NumberFunctions();
FunctionFamily ArrayFunctions();
FunctionFamily SliceFunctions();
FunctionFamily ObjectFunctions();
FunctionFamily CodeFunctions();
FunctionFamily TimeFunctions();
FunctionFamily ContactFunctions();

std::span<const FunctionFamily> FunctionFamilies();

// A function, with its signature taken apart.
struct Signature {
  struct Parameter {
    bool Accepts(Value value) const;
    bool Accepts(Kind kind) const;

    absl::string_view name;
    absl::string_view type;
    bool optional = false;
    bool repeats = false;
    bool deferred = false;  // A function, an expression, or one that repeats.
    bool takes_lambda = false;
    bool whole = false;
    uint16_t kinds = 0;  // A bit for each Kind.
  };

  // Of the argument at `index`, which may be a repeat of the last.
  const Parameter& ParameterAt(size_t index) const {
    return parameters[std::min(index, parameters.size() - 1)];
  }
  bool Takes(size_t arguments) const {
    return arguments < parameters.size()
               ? parameters[arguments].optional
               : arguments == parameters.size() || parameters.back().repeats;
  }

  const Function* function;
  absl::string_view name;
  Gives gives;
  std::vector<Parameter> parameters;
};

// Null if there is no such function.
const Signature* FindFunction(absl::string_view name);

// What to write for a function that doesn't exist: "; did you mean `lower`?", or "".
std::string AdviseOnFunction(absl::string_view name);

// The whole message for `subject.method(…)`.
std::string AdviseOnMethod(absl::string_view subject, absl::string_view method, bool has_arguments);

}  // namespace sluice

// What keeps values exact on their way through JavaScript, whose numbers are doubles and whose
// objects put names like "10" first.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/value.h"
#include "script/doubles.h"

namespace sluice::script {

// Appends a part (see Buffer) for each integer beyond 2^53 in `record`: the inside of a JSON array
// with its path and then its digits, as harness.js reads it. False if the evaluator aborted.
bool ListLongIntegers(Value record, Evaluator& evaluator, Buffer& parts);

// Records for the worker.
class BatchText {
 public:
  void Add(absl::string_view json, absl::string_view long_integers);
  std::string Finish() &&;

 private:
  size_t records_ = 0;
  std::string text_ = "[[";
  std::string patches_;
};

// `result`, with the spelling and order that `original` has for whatever came back equal at the
// same path. A long decimal that came from another path, or from `params`, gets its digits back. It
// fails if that could have been several different numbers, and on an infinity that the script made.
// The result has the origin of `original`, and so has each message in it that came back equal.
Value Restore(Value result, Value original, const NumbersByDouble& params, Evaluator& evaluator);

}  // namespace sluice::script

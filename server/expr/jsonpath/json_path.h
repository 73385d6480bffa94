#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "expr/evaluator.h"
#include "expr/jsonpath/json_path_syntax.h"
#include "record/fields.h"
#include "record/value.h"

namespace sluice {

// A JSONPath query (RFC 9535), in which `a.b` is short for `$.a.b`. Immutable.
class JsonPath : public Prepared {
 public:
  // An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const JsonPath>> Compile(absl::string_view text,
                                                                 const Limits& limits);

  // Tries filters on the parts of one root, with a bound on the work for all of them. It is for an
  // edit, so their names match however their accents are composed.
  class Filters {
   public:
    virtual ~Filters() = default;
    virtual bool Holds(const jsonpath::Term& filter, Value part) = 0;
    // False if the evaluator has failed, so that the answers mean nothing.
    virtual bool Conclude() = 0;
  };

  virtual absl::string_view code() const = 0;
  virtual const jsonpath::Query& query() const = 0;
  virtual std::unique_ptr<Filters> NewFilters(Value root, Evaluator& evaluator) const = 0;

  // Adds to `fields` all that it may look at or match.
  virtual void AddTo(FieldSet& fields) const = 0;

  // Replaces `matches` with those in `root`. False if the evaluator failed.
  virtual bool Select(Value root, Evaluator& evaluator, ValueList& matches) const = 0;

  // Says where the query stopped matching in `root`, and what is there. It follows a sentence. If
  // it `enters_arrays`, a name that meets one goes on in each element.
  virtual std::string ExplainMiss(Value root, Evaluator& evaluator, bool enters_arrays) const = 0;
  // Only its guess at the name that was meant, or "". It enters arrays.
  virtual std::string GuessAtMiss(Value root, Evaluator& evaluator) const = 0;
};

}  // namespace sluice

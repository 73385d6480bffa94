#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "record/value.h"

namespace sluice {

// A way into a value, such as `a.b[0]`: what expressions read and steps write. Immutable.
class Path {
 public:
  struct Segment {
    // A field's name or an element's number, unless that is `computed` from the record. In an
    // object, a number stands for the name that its digits spell.
    Value key;
    std::shared_ptr<const Expr> computed;
  };

  // Whether `key` is text or a whole number.
  static bool IsKey(Value key);

  // A name or a whole number, or a failure. Missing if it was computed to be null or missing. In
  // `container`, if that is an object, it is a name.
  static Value KeyOf(const Segment& segment, Value container, Value record, Evaluator& evaluator);
  // The name that a key stands for in an object.
  static std::string NameOf(Value key);

  // `$`.
  Path() = default;
  // `code` is its source text, and must outlive it.
  Path(absl::string_view code, std::vector<Segment> segments)
      : code_(code), segments_(std::move(segments)) {}

  absl::string_view code() const { return code_; }
  std::span<const Segment> segments() const { return segments_; }
  bool is_root() const { return segments_.empty(); }
  // The name, if the path is just one. Else missing.
  Value only_name() const;
  // Whether writing it into an empty record always works: it has only names, and `[0]`.
  bool is_buildable() const;
  // Whether one of the two lies inside the other, or they are the same.
  bool Overlaps(const Path& other) const;

  // Whether none of its keys is computed.
  bool is_fixed() const;
  bool has_only_names() const;

  // These add to `fields` all that lies here, or only the objects on the way.
  void AddTo(FieldSet& fields) const;
  void AddWayTo(FieldSet& fields) const;

  // What lies at this path from `start`. Computed segments read `record`.
  Value Read(Value start, Value record, Evaluator& evaluator) const {
    return ReadFrom(segments_, start, record, evaluator);
  }
  Value Read(Value record, Evaluator& evaluator) const { return Read(record, record, evaluator); }

  // The same, given what lies at its first segment.
  Value ReadRest(Value first, Evaluator& evaluator) const {
    return ReadFrom(segments().subspan(1), first, {}, evaluator);
  }

  // Where Read() gave missing: the default that a message declares for the field, if the path
  // is fixed. `start` is what lies at so many of its segments.
  Value DefaultAt(Value start, size_t taken = 0) const;

  // The same place with fixed keys, and indexes from the start. Something must lie there.
  Path Resolved(Value record, Evaluator& evaluator) const;

  // Whether anything lies here, if a name that meets an array goes on in each element. It must
  // have only names.
  bool LeadsThroughArrays(Value start) const;

  // Each of these returns the changed record, or fails.

  // Creates parents as needed. A missing `value` removes a field, and makes an element null.
  Value Write(Value record, Value value, Evaluator& evaluator) const;
  // Removes a field or an element.
  Value Remove(Value record, Evaluator& evaluator) const;
  // Removes what lies at each of `places`, which are Resolved(), and which this sorts.
  static Value RemoveAll(std::span<Path> places, Value record, Evaluator& evaluator);
  // As Remove(), and also removes the parents that this leaves empty.
  Value Prune(Value record, Evaluator& evaluator) const;
  // Whether `other` names a field of the same object as this does.
  bool IsSiblingOf(const Path& other) const;
  // Renames the field that is here, in its place. `to` must be a sibling. It fails unless that is
  // free.
  Value RenameTo(Value record, const Path& to, Evaluator& evaluator) const;
  // Writes a `value` that was here at `to`. It fails unless that is free.
  Value Place(Value record, Value value, const Path& to, Evaluator& evaluator) const;

  // If nothing lies at this path from `start`, a guess at what was meant. `prefix` is the code that
  // gave `start`, unless that is the record.
  std::string HintForMissing(Value start, absl::string_view prefix = "",
                             bool enters_arrays = false) const;

 private:
  static Value ReadFrom(std::span<const Segment> segments, Value start, Value record,
                        Evaluator& evaluator) {
    for (const Segment& segment : segments) {
      start = segment.key.is_text() ? evaluator.FindField(start, segment.key.text())
                                    : ReadOther(start, segment, record, evaluator);
      if (start.failed()) break;
    }
    return start;
  }
  static Value ReadOther(Value container, const Segment& segment, Value record,
                         Evaluator& evaluator);

  bool IsFree(const Path& to, Value record, Evaluator& evaluator) const;

  absl::string_view code_ = "$";
  std::vector<Segment> segments_;
};

// The code for the field `name` of what `parent` gives, or of the record if `parent` is empty.
std::string SpellField(absl::string_view parent, absl::string_view name);

// The first of an object's names, for suggestions.
std::vector<std::string> SomeNames(Value object);

}  // namespace sluice

#include "steps/support/differences.h"

#include <algorithm>
#include <string>

#include "expr/path.h"
#include "expr/unreadable.h"
#include "record/cell.h"
#include "record/key.h"

namespace sluice {
namespace {

class DifferenceFinder {
 public:
  DifferenceFinder(Evaluator& evaluator, ValueList& paths) : evaluator_(evaluator), paths_(paths) {}

  bool failed() const { return failed_; }

  // The names that lead to a value, from the innermost.
  struct Way {
    std::string Spell() const { return SpellField(parent == nullptr ? "" : parent->Spell(), name); }

    const Way* parent;
    absl::string_view name;
  };

  // These two return whether there is a difference.

  bool InObjects(Value before, Value after, const FieldSet& ignored, const Way* way) {
    const std::span<const Field> old = before.fields();
    bool differs = false;
    size_t paired = 0;
    for (size_t i = 0; const Field& field : after.fields()) {
      const absl::string_view name = field.name.text();
      // As a rule the fields are in one order.
      const bool is_in_place = i < old.size() && SameBytes(old[i].name.text(), name);
      const Value earlier = is_in_place ? old[i].value : before.Find(name);
      ++i;
      paired += earlier.is_missing() ? 0 : 1;
      differs |= InValues(earlier, field.value, ignored.Find(name), {way, name});
    }
    if (paired == old.size()) return differs;
    for (const Field& field : old) {
      const absl::string_view name = field.name.text();
      if (after.FindField(name) == nullptr)
        differs |= InValues(field.value, Value(), ignored.Find(name), {way, name});
    }
    return differs;
  }

 private:
  bool InValues(Value before, Value after, const FieldSet& ignored, const Way& way) {
    if (ignored.is_whole() || failed_) return false;
    if (before.is_object() && after.is_object()) return InObjects(before, after, ignored, &way);
    const bool differs = before.is_array() && after.is_array()
                             ? InArrays(before.items(), after.items(), ignored, way)
                             : !AreSame(before, after, way);
    if (differs && arrays_entered_ == 0)
      paths_.push_back(Value::CopyText(way.Spell(), evaluator_.arena()));
    return differs;
  }

  bool InArrays(std::span<const Value> before, std::span<const Value> after,
                const FieldSet& ignored, const Way& way) {
    ++arrays_entered_;
    const bool differs = !std::ranges::equal(
        before, after, [&](Value a, Value b) { return !InValues(a, b, ignored, way); });
    --arrays_entered_;
    return differs;
  }

  bool AreSame(Value before, Value after, const Way& way) {
    if (before.kind() != after.kind())
      return CellSpells(before, after, evaluator_.arena()) ||
             CellSpells(after, before, evaluator_.arena());
    if (before.is_unreadable() || after.is_unreadable()) [[unlikely]] {
      FailAsUnreadable(before.is_unreadable() ? before : after, way.Spell(), evaluator_);
      failed_ = true;
    }
    return SameBytes(before.text(), after.text()) || Equal(before, after);
  }

  Evaluator& evaluator_;
  ValueList& paths_;
  size_t arrays_entered_ = 0;
  bool failed_ = false;
};

}  // namespace

bool FindDifferences(Value before, Value after, const FieldSet& ignored, Evaluator& evaluator,
                     ValueList& paths) {
  DifferenceFinder finder(evaluator, paths);
  finder.InObjects(before, after, ignored, nullptr);
  return !finder.failed();
}

}  // namespace sluice

#include "expr/path.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/syntax/lexer.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

using Segments = std::span<const Path::Segment>;

// A number of too many digits is past the end of any array.
int64_t IndexOf(Value key) {
  return ToInteger(key.text()).value_or(std::numeric_limits<int64_t>::max());
}

Value Child(Value container, Value key) {
  if (key.is_text()) return container.Find(key.text());
  if (!key.is_number()) return key;
  return container.is_object() ? container.Find(Path::NameOf(key)) : container.At(IndexOf(key));
}

bool SameKey(const Path::Segment& a, const Path::Segment& b) {
  return a.computed == nullptr && a.key.kind() == b.key.kind() && a.key.text() == b.key.text();
}

std::string SpellKey(absl::string_view parent, Value key) {
  if (key.is_text()) return SpellField(parent, key.text());
  return absl::StrCat(parent.empty() ? "$" : parent, "[", key.text(), "]");
}

// Rebuilds a record around one change.
struct Editor {
  enum class Removal : uint8_t { kLeaveNull, kCloseGap, kPrune };

  // `own_key` leads to `container`, unless that is the record.
  Value Edit(Value container, Segments rest, Value own_key = {}) const {
    if (rest.empty()) return value;
    const Value key = Path::KeyOf(rest.front(), container, record, evaluator);
    if (key.failed()) return key;
    const Value old_child = Child(container, key);
    if (value.is_missing() && old_child.is_missing()) return container;
    if (key.is_missing()) return Refuse(rest.front().computed->Is(key));
    if (!container.is_nullish() &&
        !(key.is_text() ? container.is_object() : container.is_array())) {
      return Refuse(absl::StrCat(NameOf(own_key), " is ", Describe(container), ", not ",
                                 key.is_text() ? "an object" : "an array"));
    }
    Value child = Edit(old_child, rest.subspan(1), key);
    if (child.failed()) return child;
    const auto is_empty = [](Value object) {
      return object.is_object() && object.fields().empty();
    };
    if (removal == Removal::kPrune && key.is_text() && is_empty(child) && !is_empty(old_child)) {
      child = {};
    }
    if (key.is_text()) return WithField(container, key, child, evaluator.arena());
    return WithElement(container, IndexOf(key), child);
  }

  Value WithElement(Value array, int64_t index, Value element) const {
    ValueList items(array.items().begin(), array.items().end());
    const auto size = static_cast<int64_t>(items.size());
    if (index < -size || index > size) {
      return Refuse(absl::StrCat("the array has ", Counted(size, "element")));
    }
    if (index < 0) index += size;
    if (index == size) {
      items.push_back(element);
    } else if (element.is_missing() && removal == Removal::kCloseGap) {
      items.erase(items.begin() + index);
    } else {
      items[index] = element.OrNull();
    }
    return Value::Array(items, evaluator.arena());
  }

  static std::string NameOf(Value key) {
    if (key.is_missing()) return "the record";
    return key.is_text() ? Code(key.text()) : absl::StrCat("element ", IndexOf(key));
  }

  Value Refuse(absl::string_view reason) const {
    return evaluator.Fail(absl::StrCat(Code(code), " can't be written: ", reason));
  }

  absl::string_view code;
  Value record;
  Value value;
  Removal removal;
  Evaluator& evaluator;
};

// `container` without what lies at `places`, which are sorted, and agree in their first `depth`
// keys.
Value Without(Value container, std::span<const Path> places, size_t depth, Arena& arena) {
  if (places.front().segments().size() == depth) return {};
  ValueList items(container.items().begin(), container.items().end());
  while (!places.empty()) {
    const Path::Segment& segment = places.front().segments()[depth];
    const size_t count =
        std::ranges::find_if_not(
            places, [&](const Path& place) { return SameKey(place.segments()[depth], segment); }) -
        places.begin();
    const Value child =
        Without(Child(container, segment.key), places.first(count), depth + 1, arena);
    places = places.subspan(count);
    if (container.is_array()) {
      items[IndexOf(segment.key)] = child;
    } else {
      container = WithField(container, segment.key, child, arena);
    }
  }
  if (!container.is_array()) return container;
  const auto* end = std::remove_if(items.begin(), items.end(), std::mem_fn(&Value::is_missing));
  return Value::Array({items.data(), end}, arena);
}

bool Leads(Value value, Segments rest) {
  if (rest.empty() || value.is_missing()) return !value.is_missing();
  return Leads(value.Find(rest.front().key.text()), rest.subspan(1)) ||
         std::ranges::any_of(value.items(), [&](Value item) { return Leads(item, rest); });
}

}  // namespace

bool Path::IsKey(Value key) {
  if (!key.is_number()) return key.is_text();
  return ToInteger(key.text()) ||
         std::ranges::all_of(absl::StripPrefix(key.text(), "-"), absl::ascii_isdigit);
}

Value Path::KeyOf(const Segment& segment, Value container, Value record, Evaluator& evaluator) {
  Value key = segment.key;
  if (segment.computed != nullptr) {
    key = segment.computed->Eval(record, evaluator);
    if (container.is_array()) key = AsNumber(key, segment.computed->code(), evaluator);
    if (key.is_nullish()) return {};
    if (!key.failed() && !IsKey(key)) {
      return evaluator.Fail(
          absl::StrCat("an index must be text or a whole number, but ", segment.computed->Is(key)));
    }
  }
  return key.is_number() && container.is_object() ? Value::CopyText(NameOf(key), evaluator.arena())
                                                  : key;
}

std::string Path::NameOf(Value key) {
  const std::optional<int64_t> small = key.is_number() ? ToInteger(key.text()) : std::nullopt;
  return small ? absl::StrCat(*small) : std::string(key.text());
}

Value Path::only_name() const {
  return segments_.size() == 1 && segments_[0].key.is_text() ? segments_[0].key : Value();
}

bool Path::is_buildable() const {
  return !is_root() && segments_[0].key.is_text() &&
         std::all_of(segments_.begin(), segments_.end(), [](const Segment& segment) {
           return segment.key.is_text() || segment.key.text() == "0";
         });
}

bool Path::has_only_names() const {
  return std::ranges::all_of(segments_,
                             [](const Segment& segment) { return segment.key.is_text(); });
}

bool Path::is_fixed() const {
  return std::ranges::none_of(segments_,
                              [](const Segment& segment) { return segment.computed != nullptr; });
}

void Path::AddTo(FieldSet& fields) const {
  FieldSet* part = &fields;
  for (size_t i = 0; i < segments_.size() && segments_[i].key.is_text(); ++i)
    part = &part->Field(segments_[i].key.text());
  part->AddAll();
}

void Path::AddWayTo(FieldSet& fields) const {
  FieldSet* part = &fields;
  for (const Segment& segment : segments_) {
    if (!segment.key.is_text()) return part->AddAll();
    part->Open();
    if (&segment != &segments_.back()) part = &part->Field(segment.key.text());
  }
}

bool Path::Overlaps(const Path& other) const {
  const auto [mine, theirs] = std::mismatch(
      segments_.begin(), segments_.end(), other.segments_.begin(), other.segments_.end(), SameKey);
  return mine == segments_.end() || theirs == other.segments_.end();
}

Value Path::ReadOther(Value container, const Segment& segment, Value record, Evaluator& evaluator) {
  return Child(container, KeyOf(segment, container, record, evaluator));
}

Value Path::DefaultAt(Value start, size_t taken) const {
  if (segments_.size() == taken) return {};
  for (const Segment& segment : segments().first(segments_.size() - 1).subspan(taken))
    start = Child(start, segment.key);
  if (!start.has_origin()) return {};
  return start.start().format->DefaultOf(segments_.back().key.text());
}

Path Path::Resolved(Value record, Evaluator& evaluator) const {
  std::vector<Segment> fixed;
  Value container = record;
  for (const Segment& segment : segments_) {
    Value key = KeyOf(segment, container, record, evaluator);
    if (key.is_number() && IndexOf(key) < 0) {
      key = Value::Integer(IndexOf(key) + static_cast<int64_t>(container.items().size()),
                           evaluator.arena());
    }
    container = Child(container, key);
    fixed.push_back({key});
  }
  return {code_, std::move(fixed)};
}

bool Path::LeadsThroughArrays(Value start) const { return Leads(start, segments_); }

Value Path::RemoveAll(std::span<Path> places, Value record, Evaluator& evaluator) {
  if (places.empty()) return record;
  std::ranges::sort(places, [](const Path& a, const Path& b) {
    return std::ranges::lexicographical_compare(
        a.segments_, b.segments_,
        [](const Segment& x, const Segment& y) { return x.key.text() < y.key.text(); });
  });
  return Without(record, places, 0, evaluator.arena());
}

Value Path::Write(Value record, Value value, Evaluator& evaluator) const {
  if (const Value name = only_name(); name.is_text() && record.is_object())
    return evaluator.Checked(WithField(record, name, value, evaluator.arena()), code_);
  const Editor editor{code_, record, value, Editor::Removal::kLeaveNull, evaluator};
  return evaluator.Checked(editor.Edit(record, segments_), code_);
}

Value Path::Remove(Value record, Evaluator& evaluator) const {
  return Editor{code_, record, {}, Editor::Removal::kCloseGap, evaluator}.Edit(record, segments_);
}

Value Path::Prune(Value record, Evaluator& evaluator) const {
  return Editor{code_, record, {}, Editor::Removal::kPrune, evaluator}.Edit(record, segments_);
}

bool Path::IsSiblingOf(const Path& other) const {
  return segments_.back().key.is_text() && other.segments_.back().key.is_text() &&
         std::equal(segments_.begin(), segments_.end() - 1, other.segments_.begin(),
                    other.segments_.end() - 1, SameKey);
}

bool Path::IsFree(const Path& to, Value record, Evaluator& evaluator) const {
  const Value occupant = to.Read(record, evaluator);
  if (!occupant.is_missing() && !occupant.failed()) {
    evaluator.Fail(absl::StrCat(Code(code_), " can't be renamed to ", Code(to.code_),
                                ", which exists; use `set` to overwrite it"));
  }
  return occupant.is_missing();
}

Value Path::Place(Value record, Value value, const Path& to, Evaluator& evaluator) const {
  return IsFree(to, record, evaluator) ? to.Write(record, value, evaluator) : Value::Error();
}

Value Path::RenameTo(Value record, const Path& to, Evaluator& evaluator) const {
  if (!IsFree(to, record, evaluator)) return Value::Error();
  const Segments parent = segments().first(segments_.size() - 1);
  const Value old_name = segments_.back().key;
  const Value new_name = to.segments_.back().key;
  Value object = record;
  for (const Segment& segment : parent) object = Child(object, segment.key);
  FieldList fields(object.fields().begin(), object.fields().end());
  fields[object.FindField(old_name.text()) - object.fields().data()].name = new_name;
  const Value renamed = object.Changed(fields, evaluator.arena());
  return Editor{code_, record, renamed, Editor::Removal::kLeaveNull, evaluator}.Edit(record,
                                                                                     parent);
}

std::string Path::HintForMissing(Value start, absl::string_view prefix, bool enters_arrays) const {
  const auto suggest = [](absl::string_view code) {
    return absl::StrCat("; did you mean ", Code(code), "?");
  };
  // The code for the segments from `first` on, after `code`.
  const auto with_rest = [&](std::string code, size_t first) {
    for (const Segment& segment : segments().subspan(first)) code = SpellKey(code, segment.key);
    return code;
  };
  if (!is_fixed()) return "";
  std::string walked(prefix);
  for (size_t i = 0; i < segments_.size(); ++i) {
    const Value key = segments_[i].key;
    while (enters_arrays && key.is_text() && start.is_array()) start = start.At(0);
    if (const Value child = Child(start, key); !child.is_missing()) {
      walked = SpellKey(walked, key);
      start = child;
      continue;
    }
    if (!key.is_text() || (start.has_origin() && start.start().format->Declares(key.text()))) break;
    if (key.text() == "length" && (start.is_array() || start.is_text())) {
      return suggest(absl::StrCat("length(", walked, ")"));
    }
    if (start.is_array()) {
      return absl::StrCat("; ", Code(walked), " is an array, so write ",
                          Code(with_rest(walked + "[0]", i)), " or use `map`");
    }
    if (const std::string flat = with_rest("", i); !start.Find(flat).is_missing()) {
      return suggest(SpellField(walked, flat));
    }
    // `item.total`, as in a script.
    if (walked.empty() && i + 1 < segments_.size() &&
        !Child(start, segments_[i + 1].key).is_missing()) {
      return suggest(with_rest("", i + 1));
    }
    const std::vector<std::string> names = SomeNames(start);
    if (const std::string* name = Nearest(key.text(), names)) {
      return suggest(with_rest(SpellField(walked, *name), i + 1));
    }
    break;
  }
  return "";
}

std::string SpellField(absl::string_view parent, absl::string_view name) {
  if (IsName(name)) return absl::StrCat(parent, parent.empty() ? "" : ".", name);
  return absl::StrCat(parent.empty() ? "$" : parent, "[", QuoteJson(name), "]");
}

std::vector<std::string> SomeNames(Value object) {
  Arena arena;
  // It may show only the fields that the plan touches.
  if (const Format* format = object.start().format; object.is_deferred() && format != nullptr)
    object = format->Expand(object, FieldSet::Whole(), arena);
  constexpr size_t kMaxNames = 200;
  std::vector<std::string> names;
  for (const Field& field : object.fields().first(std::min(object.fields().size(), kMaxNames))) {
    names.push_back(Shorten(field.name.text(), 200));
  }
  return names;
}

}  // namespace sluice

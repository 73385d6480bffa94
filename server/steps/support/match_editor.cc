#include "steps/support/match_editor.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/unicode.h"
#include "steps/support/lost_fields.h"
#include "steps/support/scrubbing.h"

namespace sluice {

using jsonpath::Selector;

// One walk over one record. It carries to each value the stages that apply to its children.
class MatchEditor::Pass {
 public:
  Pass(const MatchEditor& editor, Record record, Change change, bool enters_matches, Output& out)
      : editor_(editor),
        record_(record),
        change_(change),
        enters_matches_(enters_matches),
        out_(out),
        evaluator_(out.evaluator()) {}

  Value Run() {
    const Value result = Edit(record_.value, editor_.first_stages_);
    if (result.failed() || (filters_ != nullptr && !filters_->Conclude())) return Value::Error();
    for (const Target& target : editor_.targets_)
      out_.observations().See(target.probe, false, [&] { return ExplainMiss(target); });
    WarnOfLostFields("the messages that a path searched", lost_fields_, 0, record_.position, out_);
    return result;
  }

 private:
  // Numbers of stages, each once.
  using Stages = std::span<const uint32_t>;
  using StageList = absl::InlinedVector<uint32_t, 8>;

  // What a stage makes of a child.
  enum class Verdict : uint8_t { kSkips, kSelects, kGoesOnInside, kFailed };

  std::string ExplainMiss(const Target& target) const {
    if (target.query == nullptr)
      return target.path.HintForMissing(record_.value, "", /*enters_arrays=*/true);
    return target.may_be_absent
               ? target.query->GuessAtMiss(record_.value, evaluator_)
               : target.query->ExplainMiss(record_.value, evaluator_, /*enters_arrays=*/true);
  }

  [[gnu::always_inline]] Value Edit(Value value, Stages stages) {
    if (MayHideData(value)) return EditForeign(value, stages);
    return value.is_array() ? EditArray(value, stages) : EditObject(value, stages);
  }

  [[gnu::noinline]] Value EditForeign(Value value, Stages stages) {
    if (const std::string why = WhyOpaque(value); !why.empty()) {
      return FailAt(way_,
                    absl::StrCat("this is ", why,
                                 ", so it can't be searched; send the descriptors that it needs, "
                                 "or remove it in an earlier step"),
                    evaluator_);
    }
    if (!value.is_container()) return value;
    const Value edited = value.is_array() ? EditArray(value, stages) : EditObject(value, stages);
    if (edited.failed()) return edited;
    bool keeps_unknown_fields = true;
    if (value.has_unknown_fields()) {
      const auto searches = [&](uint32_t stage) { return editor_.stages_[stage].searches; };
      const auto names_hidden = [&](uint32_t stage) {
        const Key* key = KnownKeyOf(editor_.stages_[stage]);
        return key != nullptr && HidesField(value, key->name, out_.arena());
      };
      if (std::ranges::any_of(stages, searches)) {
        keeps_unknown_fields = false;
        lost_fields_ += CountDroppedFields(value, out_.arena());
      } else if (std::ranges::any_of(stages, names_hidden)) {
        keeps_unknown_fields = false;
        lost_fields_ += CountOwnUnknownFields(value, out_.arena());
      }
    }
    return WithoutSource(edited, keeps_unknown_fields, out_.arena());
  }

  Value EditObject(Value object, Stages stages) {
    const std::span<const Field> fields = object.fields();
    // Null until a field changes.
    Field* room = nullptr;
    Field* end = nullptr;
    for (const Field& field : fields) {
      const Value value = EditChild(object, field.name, field.value, stages);
      if (value.failed()) return value;
      if (room == nullptr) {
        if (value.Is(field.value)) continue;
        room = Value::RoomForFields(fields.size(), out_.arena());
        end = std::uninitialized_copy(fields.data(), &field, room);
      }
      if (!value.is_missing()) new (end++) Field{field.name, value};
    }
    return room == nullptr ? object : object.ChangedInRoom({room, end});
  }

  Value EditArray(Value array, Stages stages) {
    // Empty until an element changes.
    ValueList items;
    bool is_changed = false;
    for (const Value& item : array.items()) {
      const Value value =
          EditChild(array, Value::Binary(&item - array.items().data()), item, stages);
      if (value.failed()) return value;
      if (!is_changed && value.Is(item)) continue;
      if (!std::exchange(is_changed, true)) items.assign(array.items().data(), &item);
      if (!value.is_missing()) items.push_back(value);
    }
    return is_changed ? Value::Array(items, out_.arena()) : array;
  }

  // Most children are selected by no stage, and all stages go on into them or none.
  [[gnu::always_inline]] Value EditChild(Value parent, Value key, Value child, Stages stages) {
    size_t descending = 0;
    for (const uint32_t number : stages) {
      const Stage& stage = editor_.stages_[number];
      if (!stage.is_simple || (key.is_text() && SameBytes(key.text(), stage.key->name)))
        return TryStages(parent, key, child, stages);
      descending += stage.descends || !key.is_text() ? 1 : 0;
    }
    if (descending == 0 || !HasParts(child)) return child;
    if (descending < stages.size()) return TryStages(parent, key, child, stages);
    way_.push_back(key);
    child = Edit(child, stages);
    way_.pop_back();
    return child;
  }

  [[gnu::noinline]] Value TryStages(Value parent, Value key, Value child, Stages stages) {
    StageList inner;
    bool is_match = false;
    bool is_tested = false;
    for (const uint32_t number : stages) {
      const Stage& stage = editor_.stages_[number];
      const Verdict verdict = Judge(stage, parent, key, child);
      if (verdict == Verdict::kFailed) return Value::Error();
      is_tested = is_tested || (stage.selector != nullptr && stage.selector->filter != nullptr);
      if (stage.descends || verdict == Verdict::kGoesOnInside) inner.push_back(number);
      if (verdict != Verdict::kSelects) continue;
      for (uint32_t next = stage.next; next < stage.next_end; ++next) inner.push_back(next);
      if (stage.next < stage.next_end) continue;
      is_match = true;
      out_.observations().See(editor_.targets_[stage.target].probe, true);
    }

    way_.push_back(key);
    if (!inner.empty() && HasParts(child) && (!is_match || enters_matches_)) {
      std::ranges::sort(inner);
      child = Edit(child, {inner.begin(), std::unique(inner.begin(), inner.end())});
    }
    if (is_tested) child = WithoutSources(child, out_.arena());
    if (is_match && !child.failed()) child = change_(child, way_);
    way_.pop_back();
    return child;
  }

  static bool HasParts(Value value) { return value.is_container() || value.is_unreadable(); }
  static Verdict SelectsIf(bool condition) {
    return condition ? Verdict::kSelects : Verdict::kSkips;
  }

  Verdict Judge(const Stage& stage, Value parent, Value key, Value child) {
    if (stage.selector != nullptr) return SelectsIf(Selects(stage, parent, key, child));
    if (stage.computed != nullptr && !Compute(*stage.computed)) return Verdict::kFailed;
    const Key* wanted = KnownKeyOf(stage);
    if (wanted == nullptr) return Verdict::kSkips;
    if (key.is_text()) {
      return SelectsIf(wanted->is_ascii ? SameBytes(key.text(), wanted->name)
                                        : AreEquivalent(key.text(), wanted->name));
    }
    if (!wanted->index) return Verdict::kGoesOnInside;
    const int64_t start = *wanted->index < 0 ? std::ssize(parent.items()) : 0;
    return SelectsIf(start + *wanted->index == key.coefficient());
  }

  // For a wildcard, a slice or a filter.
  bool Selects(const Stage& stage, Value parent, Value key, Value child) {
    const Selector& selector = *stage.selector;
    if (selector.type == Selector::Type::kWildcard) return true;
    if (selector.type == Selector::Type::kSlice)
      return parent.is_array() && selector.Covers(key.coefficient(), std::ssize(parent.items()));
    if (filters_ == nullptr)
      filters_ = editor_.targets_[stage.target].query->NewFilters(record_.value, evaluator_);
    return filters_->Holds(*selector.filter, child);
  }

  // False if the evaluator failed.
  bool Compute(const Path::Segment& segment) {
    const auto [place, is_new] = computed_.try_emplace(&segment);
    if (!is_new) return true;
    const Value key = Path::KeyOf(segment, /*container=*/{}, record_.value, evaluator_);
    if (!key.failed() && !key.is_missing()) place->second = Key::Of(key);
    return !key.failed();
  }

  // Null unless the stage has one, or has computed one.
  const Key* KnownKeyOf(const Stage& stage) const {
    if (stage.key) return &*stage.key;
    const auto found = computed_.find(stage.computed);
    return found == computed_.end() || !found->second ? nullptr : &*found->second;
  }

  const MatchEditor& editor_;
  const Record record_;
  const Change change_;
  const bool enters_matches_;
  Output& out_;
  Evaluator& evaluator_;
  ValueList way_;
  std::unique_ptr<JsonPath::Filters> filters_;
  absl::flat_hash_map<const Path::Segment*, std::optional<Key>> computed_;
  size_t lost_fields_ = 0;
};

MatchEditor::Key MatchEditor::Key::Of(Value key) {
  std::string storage;
  Key result{std::string(ToNfc(Path::NameOf(key), storage))};
  result.is_ascii = IsAscii(result.name);
  // A number of too many digits is past the end of any array.
  if (key.is_number())
    result.index = ToInteger(key.text()).value_or(std::numeric_limits<int64_t>::max());
  return result;
}

void MatchEditor::AddQuery(const std::string& source, bool may_be_absent, StepBuilder& builder) {
  std::unique_ptr<const JsonPath> query = builder.Query(source, "path");
  if (query == nullptr) return;
  if (query->query().segments.empty())
    return builder.Refuse(&source, "`$` is the whole record, but a field is needed here");
  query->AddTo(builder.traits().writes);

  std::vector<std::vector<Stage>> segments;
  for (const jsonpath::Segment& segment : query->query().segments) {
    std::vector<Stage>& stages = segments.emplace_back();
    for (const Selector& selector : segment.selectors) {
      Stage& stage = stages.emplace_back(Stage{.descends = segment.descends});
      if (selector.type == Selector::Type::kName) {
        stage.key = Key::Of(Value::PlainText(selector.name));
      } else if (selector.type == Selector::Type::kIndex) {
        stage.key = Key::Of(Value::Number(absl::StrCat(selector.start.value_or(0))));
      } else {
        stage.selector = &selector;
      }
    }
  }
  const size_t probe = builder.AddProbe(
      {absl::StrCat(Code(source), " matched nothing in "), "record", "", may_be_absent});
  AddTarget({std::move(query), {}, probe, may_be_absent}, segments, builder);
}

void MatchEditor::AddPath(const std::string& source, StepBuilder& builder) {
  Target target{nullptr, builder.Field(source),
                builder.AddProbe(AbsenceProbe(source, "record", /*needs_hint=*/true)), true};
  std::vector<std::vector<Stage>> segments;
  // They stay where they are when the path moves.
  for (const Path::Segment& segment : target.path.segments()) {
    segments.push_back({segment.computed == nullptr ? Stage{.key = Key::Of(segment.key)}
                                                    : Stage{.computed = &segment}});
  }
  AddTarget(std::move(target), segments, builder);
}

void MatchEditor::AddTarget(Target target, const std::vector<std::vector<Stage>>& segments,
                            StepBuilder& builder) {
  bool searches = false;
  for (size_t i = 0; i < segments.size(); ++i) {
    const auto next = static_cast<uint32_t>(stages_.size() + segments[i].size());
    searches = searches || std::ranges::any_of(segments[i], [](const Stage& stage) {
                 return stage.descends || stage.selector != nullptr;
               });
    for (Stage stage : segments[i]) {
      if (i == 0) first_stages_.push_back(stages_.size());
      stage.target = targets_.size();
      stage.next = next;
      stage.next_end = next + (i + 1 < segments.size() ? segments[i + 1].size() : 0);
      stage.searches = searches;
      stage.is_simple = stage.key && stage.key->is_ascii && !stage.key->index;
      // The plan knows fields by their bytes.
      if (stage.key && !stage.key->is_ascii) {
        builder.traits().reads.AddAll();
        builder.traits().writes.AddAll();
      }
      stages_.push_back(std::move(stage));
    }
  }
  targets_.push_back(std::move(target));
}

Value MatchEditor::Replace(Record record, Change change, Output& out) const {
  const Value result = Pass(*this, record, change, /*enters_matches=*/true, out).Run();
  return result.failed() ? result : out.evaluator().Checked(result, targets_.front().query->code());
}

std::optional<std::vector<std::pair<const Path*, size_t>>> MatchEditor::SimpleNames() const {
  if (!std::ranges::all_of(stages_, &Stage::is_simple)) return std::nullopt;
  std::vector<std::pair<const Path*, size_t>> names;
  for (const Target& target : targets_) {
    if (target.query != nullptr || !target.path.only_name().is_text()) return std::nullopt;
    names.emplace_back(&target.path, target.probe);
  }
  return names;
}

Value MatchEditor::Remove(Record record, Output& out) const {
  const auto remove = [](Value /*match*/, Way /*way*/) { return Value(); };
  return Pass(*this, record, remove, /*enters_matches=*/false, out).Run();
}

Value MatchEditor::Scrub(Record record, Output& out) const {
  const auto keep = [](Value match, Way /*way*/) { return match; };
  return Pass(*this, record, keep, /*enters_matches=*/false, out).Run();
}

Value MatchEditor::FailAt(Way way, absl::string_view cause, Evaluator& evaluator) {
  std::string place;
  for (const Value key : way) {
    place = key.is_text() ? SpellField(place, key.text())
                          : absl::StrCat(place, "[", key.coefficient(), "]");
  }
  return evaluator.Fail(absl::StrCat("at ", Code(way.empty() ? "$" : place), ", ", cause));
}

}  // namespace sluice

#include "steps/support/match_editor.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/messages/types.h"
#include "steps/support/lost_fields.h"

namespace sluice {
namespace {

using jsonpath::Selector;

// Why the fields of what came as a message can't be seen, or "".
std::string WhyOpaque(Value value) {
  const Format* format = value.start().format;
  const auto* type = dynamic_cast<const MessageType*>(format);
  const bool is_any = type != nullptr && type->form == MessageType::Form::kAny;
  if (value.is_unreadable()) {
    const bool is_map = dynamic_cast<const FieldType*>(format) != nullptr;
    return is_any || is_map ? format->WhyUnreadable(value) : "";
  }
  if (!is_any || value.fields().empty()) return "";
  const absl::string_view url = value.Find("@type").text();
  if (type->FindByUrl(url) != nullptr) return "";
  return absl::StrCat("an `Any` of the unknown type ", Code(url));
}

}  // namespace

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
    for (const Query& query : editor_.queries_) {
      out_.observations().See(query.probe, false, [&] {
        return query.may_be_absent ? query.path->GuessAtMiss(record_.value, evaluator_)
                                   : query.path->ExplainMiss(record_.value, evaluator_);
      });
    }
    WarnOfLostFields("the messages that a JSONPath searched", lost_fields_, 0, record_.position,
                     out_);
    return result;
  }

 private:
  // Ascending numbers of stages.
  using Stages = std::span<const uint32_t>;
  using StageList = absl::InlinedVector<uint32_t, 8>;

  [[gnu::always_inline]] Value Edit(Value value, Stages stages) {
    if (value.is_array()) return EditArray(value, stages);
    return value.has_origin() || value.is_unreadable() ? EditMessage(value, stages)
                                                       : EditObject(value, stages);
  }

  [[gnu::noinline]] Value EditMessage(Value message, Stages stages) {
    const auto searches = [&](uint32_t stage) { return editor_.stages_[stage].searches; };
    if (std::ranges::none_of(stages, searches)) return EditObject(message, stages);
    if (const std::string why = WhyOpaque(message); !why.empty()) {
      return FailAt(way_,
                    absl::StrCat("this is ", why,
                                 ", so it can't be searched; send the descriptors that it needs, "
                                 "or remove it in an earlier step"),
                    evaluator_);
    }
    const size_t unknown = CountOwnUnknownFields(message, out_.arena());
    const Value edited = EditObject(message, stages);
    if (unknown == 0 || edited.failed()) return edited;
    lost_fields_ += unknown;
    Field* const room = Value::RoomForFields(edited.fields().size(), out_.arena());
    return Value::WithOrigin(
        {room, std::uninitialized_copy(edited.fields().begin(), edited.fields().end(), room)},
        message.start(), /*has_unknown_fields=*/false);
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

  // Most children are selected by no stage, and only those that descend go on into them.
  [[gnu::always_inline]] Value EditChild(Value parent, Value key, Value child, Stages stages) {
    bool all_descend = true;
    for (const uint32_t number : stages) {
      const Stage& stage = editor_.stages_[number];
      if (stage.name.is_missing() || IsNamed(stage, key))
        return TryStages(parent, key, child, stages);
      all_descend = all_descend && stage.descends;
    }
    if (!HasParts(child)) return child;
    if (!all_descend) return TryStages(parent, key, child, stages);
    way_.push_back(key);
    child = Edit(child, stages);
    way_.pop_back();
    return child;
  }

  [[gnu::noinline]] Value TryStages(Value parent, Value key, Value child, Stages stages) {
    StageList inner;
    const auto carry = [&](uint32_t stage) {
      if (HasParts(child) && (inner.empty() || inner.back() != stage)) inner.push_back(stage);
    };
    bool is_match = false;
    for (const uint32_t number : stages) {
      const Stage& stage = editor_.stages_[number];
      if (stage.descends) carry(number);
      if (stage.name.is_text() ? !IsNamed(stage, key) : !Selects(stage, parent, key, child))
        continue;
      if (!stage.is_last) {
        carry(number + 1);
        continue;
      }
      is_match = true;
      out_.observations().See(editor_.queries_[stage.query].probe, true);
    }

    way_.push_back(key);
    if (!inner.empty() && (!is_match || enters_matches_)) child = Edit(child, inner);
    if (is_match && !child.failed()) child = change_(child, way_);
    way_.pop_back();
    return child;
  }

  static bool HasParts(Value value) { return value.is_container() || value.is_unreadable(); }
  static bool IsNamed(const Stage& stage, Value key) {
    return key.is_text() && SameBytes(key.text(), stage.name.text());
  }

  bool Selects(const Stage& stage, Value parent, Value key, Value child) {
    return std::ranges::any_of(stage.segment->selectors, [&](const Selector& selector) {
      switch (selector.type) {
        case Selector::Type::kName:
          return key.is_text() && key.text() == selector.name;
        case Selector::Type::kWildcard:
          return true;
        case Selector::Type::kIndex:
        case Selector::Type::kSlice:
          return parent.is_array() &&
                 selector.Covers(key.coefficient(), std::ssize(parent.items()));
        case Selector::Type::kFilter:
          break;
      }
      if (filters_ == nullptr)
        filters_ = editor_.queries_[stage.query].path->NewFilters(record_.value, evaluator_);
      return filters_->Holds(*selector.filter, child);
    });
  }

  const MatchEditor& editor_;
  const Record record_;
  const Change change_;
  const bool enters_matches_;
  Output& out_;
  Evaluator& evaluator_;
  ValueList way_;
  std::unique_ptr<JsonPath::Filters> filters_;
  size_t lost_fields_ = 0;
};

void MatchEditor::Add(const std::string& source, bool may_be_absent, StepBuilder& builder) {
  std::unique_ptr<const JsonPath> path = builder.Query(source, "path");
  if (path == nullptr) return;
  const std::vector<jsonpath::Segment>& segments = path->query().segments;
  if (segments.empty())
    return builder.Refuse(&source, "`$` is the whole record, but a field is needed here");
  path->AddTo(builder.traits().writes);

  first_stages_.push_back(stages_.size());
  bool searches = false;
  for (const jsonpath::Segment& segment : segments) {
    const std::vector<Selector>& selectors = segment.selectors;
    searches =
        searches || segment.descends || std::ranges::any_of(selectors, [](const Selector& s) {
          return s.type != Selector::Type::kName && s.type != Selector::Type::kIndex;
        });
    const bool is_name = selectors.size() == 1 && selectors[0].type == Selector::Type::kName;
    stages_.push_back({&segment, is_name ? Value::PlainText(selectors[0].name) : Value(),
                       static_cast<uint32_t>(queries_.size()), segment.descends,
                       &segment == &segments.back(), searches});
  }
  const size_t probe = builder.AddProbe(
      {absl::StrCat(Code(source), " matched nothing in "), "record", "", may_be_absent});
  queries_.push_back({std::move(path), probe, may_be_absent});
}

Value MatchEditor::Replace(Record record, Change change, Output& out) const {
  const Value result = Pass(*this, record, change, /*enters_matches=*/true, out).Run();
  return result.failed() ? result : out.evaluator().Checked(result, queries_.front().path->code());
}

Value MatchEditor::Remove(Record record, std::vector<Path>& places, Output& out) const {
  // Closing a gap would move the other places, so if there are any, matches join them.
  const bool removes_at_once = places.empty();
  const auto remove = [&](Value match, Way way) {
    if (removes_at_once) return Value();
    std::vector<Path::Segment> segments;
    for (const Value key : way) segments.push_back({Spelled(key, out.arena())});
    places.emplace_back("", std::move(segments));
    return match;
  };
  const Value rest = Pass(*this, record, remove, /*enters_matches=*/false, out).Run();
  return rest.failed() ? rest : Path::RemoveAll(places, rest, out.evaluator());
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

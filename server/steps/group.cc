#include <utility>

#include "base/status_macros.h"
#include "steps/step_builder.h"
#include "steps/support/group_keys.h"

namespace sluice {
namespace {

struct GroupSettings {
  GroupKeys keys;
  std::optional<Path> count_into;

  Value WithCount(Value record, Group group, Evaluator& evaluator) const {
    if (!count_into || record.failed()) return record;
    return count_into->Write(
        record, Value::Integer(static_cast<int64_t>(group.size()), evaluator.arena()), evaluator);
  }
};

// Each record is a member. The state is their size; once that is past the limit, no more are kept.
class GroupAsList final : public KeyedStep {
 public:
  GroupAsList(const GroupSettings& settings, const StepContext& context)
      : settings_(settings),
        item_reads_(context.later_reads.Find("items").is_empty() ? FieldSet::Empty()
                                                                 : FieldSet::Whole()) {}

  GroupShape shape() const override {
    return {.state_bytes = sizeof(uint64_t), .has_members = true};
  }

  bool Read(Record record, std::span<const Value> /*key*/, Output& out,
            ValueList& /*inputs*/) const override {
    // The size of a row's shell is only an estimate.
    if (out.observations().is_rehearsal() && record.value.has_foreign()) return false;
    const Limits& limits = out.evaluator().limits();
    if (record.value.depth() + 2 > limits.max_depth)
      out.evaluator().Abort(TooDeep("the group", limits));
    return out.evaluator().aborted().ok();
  }

  void Add(Group group, Record record, std::span<const Value> /*inputs*/,
           Output& out) const override {
    group.state<uint64_t>() += record.value.json_size();
    if (group.state<uint64_t>() > out.evaluator().limits().max_record) return;
    const Evaluator::Scratch packed(out.evaluator());
    Pack(record.value, *packed);
    group.AddMember(packed->view(), out.morsel());
  }

  bool has_kernel() const override { return true; }

  void Merge(Group into, Group other) const override {
    into.state<uint64_t>() += other.state<uint64_t>();
  }

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    RETURN_IF_ERROR(CheckSize(group, evaluator.limits()));
    const Value id = settings_.keys.Build(key, evaluator);
    const Value shell = id.failed() ? id : Shell(id, out.arena());
    const Value counted = settings_.WithCount(shell, group, evaluator);
    if (counted.failed()) return out.RejectAll({shell, group.position()}, group.size());
    ValueList items;
    RETURN_IF_ERROR(members([&](absl::string_view packed, uint64_t /*morsel*/) {
      items.push_back(evaluator.Unpack(out.arena().Copy(packed), item_reads_));
      return absl::OkStatus();
    }));
    out.Count(Fate::kUsed, group.size());
    return out.Emit({WithField(counted, Value::PlainText("items"), Value::Array(items, out.arena()),
                               out.arena()),
                     group.position()});
  }

  absl::Status VisitKept(Group group, Members members, Evaluator& evaluator,
                         KeptRecord::Visitor visit) const override {
    RETURN_IF_ERROR(CheckSize(group, evaluator.limits()));
    return members(
        [&](absl::string_view packed, uint64_t morsel) { return visit({packed, morsel}); });
  }

 private:
  static absl::Status CheckSize(Group group, const Limits& limits) {
    return group.state<uint64_t>() > limits.max_record ? TooLarge("a group", limits)
                                                       : absl::OkStatus();
  }

  // The group without its members.
  static Value Shell(Value id, Arena& arena) {
    const FieldList fields = {{Value::PlainText("id"), id},
                              {Value::PlainText("items"), Value::Array({}, arena)}};
    return Value::Object(fields, arena);
  }

  const GroupSettings& settings_;
  const FieldSet& item_reads_;
};

// The cell is the first record.
class GroupAsTopOne final : public KeyedStep {
 public:
  GroupAsTopOne(const GroupSettings& settings, const StepContext& context)
      : settings_(settings),
        reads_(settings.count_into ? FieldSet::Whole() : context.later_reads) {}

  GroupShape shape() const override { return {.cells = 1}; }

  void Add(Group group, Record record, std::span<const Value> /*inputs*/,
           Output& out) const override {
    if (group.size() > 1) return;
    const Evaluator::Scratch packed(out.evaluator());
    Pack(record.value, *packed);
    group.SetCell(0, packed->view());
  }

  bool has_kernel() const override { return true; }
  void Merge(Group /*into*/, Group /*other*/) const override {}

  absl::Status Emit(Group group, std::span<const Value> /*key*/, Members /*members*/,
                    Output& out) const override {
    const Value first = out.evaluator().Unpack(group.cell(0), reads_);
    const Value counted = settings_.WithCount(first, group, out.evaluator());
    if (counted.failed()) return out.RejectAll({first, group.position()}, group.size());
    out.Count(Fate::kDuplicate, group.size() - 1);
    return out.Replace({first, group.position()}, counted);
  }

  absl::Status VisitKept(Group group, Members /*members*/, Evaluator& /*evaluator*/,
                         KeptRecord::Visitor visit) const override {
    return visit({group.cell(0), group.morsel()});
  }

 private:
  const GroupSettings& settings_;
  const FieldSet& reads_;
};

void FollowGroup(const v1::GroupStep& step, Flow& flow) {
  Shape result = flow.record();
  FollowKeys(step.by(), step.has_window() ? &step.window() : nullptr, flow);
  const typing::Site site = flow.SiteOf(&step);
  if (step.method() != v1::GROUP_METHOD_TOP_ONE) {
    result = flow.shapes().ObjectOf(
        {{"id", flow.record(), site}, {"items", flow.shapes().ArrayOf(result), site}});
  }
  flow.Become(flow.With(result, step.count_into(), Shape::Sure(Kind::kNumber)));
}

}  // namespace

std::unique_ptr<StepPlan> BuildGroup(const v1::GroupStep& step, StepBuilder& builder) {
  const bool top_one = step.method() == v1::GROUP_METHOD_TOP_ONE;
  builder.Require(!step.by().empty() || step.has_window(), "by");
  GroupSettings settings{{step.by(), !top_one, builder, step.has_window()},
                         builder.OptionalField(step.count_into())};
  if (!top_one && settings.count_into && !settings.count_into->is_root()) {
    const Value first = settings.count_into->segments()[0].key;
    if (!first.is_text() || first.text() == "items") {
      builder.Refuse(&step.count_into(), "the count would take the place of the group's `items`");
    }
  }
  const Grouping grouping{
      .keeps_key = !top_one, .is_sorted = step.sorted(), .window = builder.Window(step)};
  if (top_one && grouping.window && grouping.window->overlaps) {
    builder.Refuse(&step.window().every(),
                   "`top_one` passes a record once at most, so its windows can't overlap");
  }
  builder.GroupBy(settings.keys.parts(), grouping, /*have_members=*/!top_one);
  builder.ChangeRecords([&step](Flow& flow) { FollowGroup(step, flow); });
  if (top_one) return builder.Plan<GroupAsTopOne>(std::move(settings));
  builder.traits().writes.AddAll();
  builder.traits().makes_new_records = true;
  return builder.Plan<GroupAsList>(std::move(settings));
}

}  // namespace sluice

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/group_keys.h"
#include "store/grouper.h"

namespace sluice {
namespace {

struct Settings {
  GroupKeys keys;
  std::optional<Path> count_into;
  bool top_one;
  bool sorted;
};

class Group final : public Step {
 public:
  Group(const Settings& settings, const StepContext& context)
      : settings_(settings),
        grouper_(context.resources),
        runs_(settings.keys),
        charge_(context.resources.budget) {}

  absl::Status Push(Row row, Output& out) const override {
    const Limits& limits = out.evaluator().limits();
    if (!settings_.top_one && row.record.depth() + 2 > limits.max_depth)
      return TooDeep("the group", limits);
    std::string& key = out.NewKey();
    std::string& note = out.NewNote();
    if (!settings_.keys.Digest(row.record, out.evaluator(), key, note)) return out.Reject(row);
    return out.Hold({key, note, row.record.Json(out.arena()), row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    if (settings_.sorted) {
      ASSIGN_OR_RETURN(const bool starts_group, runs_.StartsGroup(entry, out.evaluator()));
      return Take(entry, starts_group, out);
    }
    // Of a known group's later members, `top_one` needs only the number.
    const std::optional<size_t> number =
        settings_.top_one ? grouper_.Number(entry.key) : std::nullopt;
    if (number && *number < later_members_.size()) {
      ++later_members_[*number];
      return absl::OkStatus();
    }
    if (number) later_members_.push_back(0);
    return grouper_.Add(entry);
  }

  void Foresee(absl::string_view key) override { grouper_.Foresee(key); }

  absl::Status Finish(Output& out) override {
    size_t number = 0;
    RETURN_IF_ERROR(grouper_.Drain([&](const Entry& entry, bool starts_group) {
      RETURN_IF_ERROR(Take(entry, starts_group, out));
      if (number < later_members_.size()) members_ += later_members_[number++];
      return absl::OkStatus();
    }));
    return EmitGroup(out);
  }

 private:
  absl::Status Take(const Entry& entry, bool starts_group, Output& out) {
    if (starts_group) {
      RETURN_IF_ERROR(EmitGroup(out));
      spelling_ = std::string(entry.note);
      position_ = entry.position;
      json_.assign(entry.json.data(), entry.json.size());
    } else if (!settings_.top_one) {
      absl::StrAppend(&json_, ",", entry.json);
    }
    ++members_;
    charge_.Set(json_.capacity() + later_members_.capacity() * sizeof(uint64_t));
    const Limits& limits = out.evaluator().limits();
    return json_.size() > limits.max_record ? TooLarge("a group", limits) : absl::OkStatus();
  }

  absl::Status EmitGroup(Output& out) {
    const uint64_t members = std::exchange(members_, 0);
    if (members == 0) return absl::OkStatus();
    const Arena::Scope scope(out.arena());
    Evaluator& evaluator = out.evaluator();
    Value plain;
    Value counted;
    if (!settings_.top_one || settings_.count_into) {
      plain = settings_.top_one ? evaluator.Reparse(json_) : Shell(evaluator);
      counted =
          plain.failed() || !settings_.count_into
              ? plain
              : settings_.count_into->Write(
                    plain, Value::Integer(static_cast<int64_t>(members), out.arena()), evaluator);
      if (counted.failed()) return out.RejectAll({plain, position_}, members);
    }
    out.Count(Fate::kUsed, settings_.top_one ? 1 : members);
    if (settings_.top_one) {
      out.Count(Fate::kDuplicate, members - 1);
      return settings_.count_into ? out.Emit({counted, position_}) : out.EmitJson(json_, position_);
    }
    // The members go between the shell's brackets as text, which spares parsing them.
    const absl::string_view shell = counted.Json(out.arena());
    const size_t gap =
        absl::string_view(R"({"id":,"items":[)").size() + counted.Find("id").json_size();
    json_.insert(0, shell.data(), gap).append(shell.data() + gap, shell.size() - gap);
    return out.EmitJson(json_, position_);
  }

  // The group without its members.
  Value Shell(Evaluator& evaluator) const {
    const Value id = settings_.keys.Build(spelling_, evaluator);
    if (id.failed()) return id;
    const FieldList fields = {{Value::PlainText("id"), id},
                              {Value::PlainText("items"), Value::Array({}, evaluator.arena())}};
    return Value::Object(fields, evaluator.arena());
  }

  const Settings& settings_;
  Grouper grouper_;
  SortedRuns runs_;
  Charge charge_;
  // For `top_one`: by group number, the members that were not stored.
  std::vector<uint64_t> later_members_;
  // The group at hand.
  std::string spelling_;
  std::string json_;
  int64_t position_ = 0;
  uint64_t members_ = 0;
};

}  // namespace

std::unique_ptr<StepPlan> BuildGroup(const v1::GroupStep& step, StepBuilder& builder) {
  const bool top_one = step.method() == v1::GROUP_METHOD_TOP_ONE;
  builder.Require(!step.by().empty(), "by");
  Settings settings{{step.by(), !top_one, builder},
                    builder.OptionalField(step.count_into()),
                    top_one,
                    step.sorted()};
  if (!top_one && settings.count_into && !settings.count_into->is_root()) {
    const Value first = settings.count_into->segments()[0].key;
    if (!first.is_text() || first.text() == "items") {
      builder.Refuse(&step.count_into(), "the count would take the place of the group's `items`");
    }
  }
  settings.keys.Declare(step.sorted(), builder);
  return PlanOf<Group>(std::move(settings));
}

}  // namespace sluice

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"
#include "record/numeric_text.h"
#include "steps/step_builder.h"
#include "store/sorter.h"

namespace sluice {
namespace {

struct Settings {
  ExprList keys;
  std::vector<KeyOrder> orders;
  std::vector<std::unique_ptr<const Collation>> collations;
};

class Sort final : public Step {
 public:
  Sort(const Settings& settings, const StepContext& context)
      : settings_(settings),
        sorter_(context.resources),
        usual_(settings.keys.size()),
        watches_(usual_.size()) {}

  absl::Status Push(Row row, Output& out) const override {
    std::string& key = out.NewKey();
    std::string& note = out.NewNote();
    for (size_t i = 0; i < settings_.keys.size(); ++i) {
      const Expr& expr = *settings_.keys[i];
      const Value value = expr.Eval(row.record, out.evaluator());
      if (value.failed()) return out.Reject(row);
      AppendKey(value, key, settings_.orders[i]);
      if (!out.evaluator().Fits(key.size() / 2, expr.code())) return out.Reject(row);
      note += static_cast<char>(value.OrNull().kind());
      PutPart(value.is_text() ? value.text().substr(0, NumericTextWatch::kMaxBytes + 1) : "", note);
    }
    return out.Hold({key, note, row.record.Json(out.arena()), row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    absl::string_view note = entry.note;
    for (size_t i = 0; i < usual_.size(); ++i) {
      const auto kind = static_cast<Kind>(note.front());
      note.remove_prefix(1);
      Watch(i, kind, TakePart(note), entry.position, out);
    }
    out.Count(Fate::kUsed);
    return sorter_.Add({entry.key, "", entry.json, entry.position});
  }

  absl::Status Finish(Output& out) override {
    for (size_t i = 0; i < watches_.size(); ++i) {
      if (watches_[i].is_suspect()) out.Warn(NumericTextWarning(settings_.keys[i]->code()), 0);
    }
    return sorter_.Drain(
        [&](const Entry& entry) { return out.EmitJson(entry.json, entry.position); });
  }

 private:
  void Watch(size_t index, Kind kind, absl::string_view text, int64_t position, Output& out) {
    const KeyOrder& order = settings_.orders[index];
    if (kind == Kind::kText && !order.natural && order.collation == nullptr)
      watches_[index].Add(text);
    if (kind == Kind::kNull) return;
    Kind& usual = usual_[index];
    if (usual == Kind::kMissing) usual = kind;
    if (kind == usual) return;
    out.Warn(absl::StrCat("the key ", Code(settings_.keys[index]->code()),
                          " has mixed types, which sort apart: ", KindPhrase(usual), ", then ",
                          KindPhrase(kind), "; convert with `number(…)` or `text(…)`"),
             position);
  }

  const Settings& settings_;
  Sorter sorter_;
  std::vector<Kind> usual_;
  std::vector<NumericTextWatch> watches_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildSort(const v1::SortStep& step, StepBuilder& builder) {
  builder.Require(!step.by().empty(), "by");
  Settings settings;
  for (const v1::SortKey& key : step.by()) {
    settings.keys.push_back(builder.Key(key.key(), "key"));
    KeyOrder& order =
        settings.orders.emplace_back(KeyOrder{key.descending(), key.nulls_first(), key.natural()});
    if (key.locale().empty()) continue;
    order.collation =
        settings.collations.emplace_back(Collation::For(key.locale(), key.natural())).get();
    if (order.collation == nullptr) {
      builder.Refuse(&key.locale(), absl::StrCat("unknown locale ", Code(key.locale()),
                                                 "; write one such as `de` or `sv-SE`"));
    }
  }
  StepTraits::Key key = PartsOf(settings.keys);
  for (size_t i = 0; i < key.size(); ++i) key[i].order = settings.orders[i];
  builder.Sequential(std::move(key), /*gathers=*/true);
  builder.traits().scope = StepTraits::Scope::kRanged;
  return PlanOf<Sort>(std::move(settings));
}

}  // namespace sluice

#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/iso_time.h"
#include "record/key.h"
#include "steps/step_builder.h"
#include "store/sorter.h"

namespace sluice {
namespace {

struct Settings {
  ExprList keys;
  std::vector<KeyOrder> orders;
  std::vector<std::unique_ptr<const Collation>> collations;
};

// What two values of one key should share, if their order is to be what the user expects.
struct Shape {
  static constexpr int16_t kNoOffset = INT16_MAX;

  static Shape Of(Value value) {
    const absl::string_view text = value.is_text() ? value.text() : "";
    Shape shape{value.kind()};
    if (text.size() < sizeof "2026-01-01T00:00" || text[4] != '-' || text[13] != ':') return shape;
    if (text.back() == 'Z') {
      shape.offset_minutes = 0;
    } else if (const std::optional<IsoTime> time = IsoTime::Parse(text); time && time->offset) {
      shape.offset_minutes = static_cast<int16_t>(*time->offset / 60);
    }
    return shape;
  }

  Kind kind = Kind::kNull;
  uint8_t padding = 0;
  int16_t offset_minutes = kNoOffset;
};

class Sort final : public Step {
 public:
  Sort(const Settings& settings, const StepContext& context)
      : settings_(settings), sorter_(context.resources), usual_(settings.keys.size()) {}

  absl::Status Push(Row row, Output& out) const override {
    std::string& key = out.NewKey();
    std::string& note = out.NewNote();
    for (size_t i = 0; i < settings_.keys.size(); ++i) {
      const Expr& expr = *settings_.keys[i];
      const Value value = expr.Eval(row.record, out.evaluator());
      if (value.failed()) return out.Reject(row);
      AppendKey(value, key, settings_.orders[i]);
      if (!out.evaluator().Fits(key.size() / 2, expr.code())) return out.Reject(row);
      const Shape shape = Shape::Of(value.OrNull());
      note.append(reinterpret_cast<const char*>(&shape), sizeof shape);
    }
    return out.Hold({key, note, row.record.Json(out.arena()), row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    for (size_t i = 0; i < usual_.size(); ++i) {
      Shape shape;
      std::memcpy(&shape, entry.note.data() + i * sizeof shape, sizeof shape);
      Watch(i, shape, entry.position, out);
    }
    out.Count(Fate::kUsed);
    return sorter_.Add({entry.key, "", entry.json, entry.position});
  }

  absl::Status Finish(Output& out) override {
    return sorter_.Drain(
        [&](const Entry& entry) { return out.EmitJson(entry.json, entry.position); });
  }

 private:
  void Watch(size_t index, Shape shape, int64_t position, Output& out) {
    Shape& usual = usual_[index];
    const absl::string_view code = settings_.keys[index]->code();
    if (shape.kind == Kind::kNull) return;
    if (usual.kind == Kind::kNull) usual.kind = shape.kind;
    if (usual.offset_minutes == Shape::kNoOffset) usual.offset_minutes = shape.offset_minutes;
    if (shape.kind != usual.kind) {
      out.Warn(absl::StrCat("the key ", Code(code), " has mixed types, which sort apart: ",
                            KindPhrase(usual.kind), ", then ", KindPhrase(shape.kind),
                            "; convert with `number(…)` or `text(…)`"),
               position);
    } else if (shape.offset_minutes != Shape::kNoOffset &&
               shape.offset_minutes != usual.offset_minutes) {
      out.Warn(absl::StrCat("the key ", Code(code),
                            " holds times with different offsets, which sort as text; write ",
                            Code(absl::StrCat("time(", code, ")"))),
               position);
    }
  }

  const Settings& settings_;
  Sorter sorter_;
  std::vector<Shape> usual_;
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

#include "expr/nodes.h"

#include <algorithm>
#include <utility>

#include "expr/unreadable.h"
#include "record/fields.h"

namespace sluice {
namespace {

class Constant final : public Expr {
 public:
  Constant(absl::string_view code, Value value, Value written, Value folded)
      : Expr(code), value_(value), written_(written), folded_(folded) {}

  Value Compute(Value /*record*/, Evaluator& /*evaluator*/) const override { return value_; }
  Value constant() const override { return written_; }
  Value folded() const override { return folded_; }

 private:
  Value value_;
  Value written_;
  Value folded_;
};

// An element of one of the evaluator's lists.
template <auto List>
class Slot final : public Expr {
 public:
  Slot(absl::string_view code, size_t index) : Expr(code), index_(index) {}

  Value Compute(Value /*record*/, Evaluator& evaluator) const override {
    return (evaluator.*List)()[index_];
  }

 private:
  size_t index_;
};

class PathExpr : public Expr {
 public:
  PathExpr(ExprPtr start, Path path, std::optional<size_t> probe, std::string fallback_hint)
      : Expr(path.code()),
        start_(std::move(start)),
        path_(std::move(path)),
        probe_(probe),
        fallback_hint_(std::move(fallback_hint)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    const Value start = start_ == nullptr ? record : start_->Eval(record, evaluator);
    if (start.failed()) return start;
    const Value value = path_.Read(start, record, evaluator);
    return Observed(value, start, evaluator);
  }

  std::string HintForMissing(Value record, Evaluator& evaluator) const override {
    return Hint(start_ == nullptr ? record : start_->Eval(record, evaluator));
  }

  const Path* path() const override { return start_ == nullptr ? &path_ : nullptr; }

 protected:
  Value Observed(Value value, Value start, Evaluator& evaluator) const {
    if (value.is_missing() || value.has_unreadable()) [[unlikely]]
      value = InMessage(value, start, evaluator);
    const bool is_watched = probe_ && !evaluator.observations().is_retired(*probe_);
    return is_watched ? Observe(value, start, evaluator) : value;
  }

 private:
  // A message's field may declare a default, or hold what can't be read.
  [[gnu::noinline]] Value InMessage(Value value, Value start, Evaluator& evaluator) const {
    if (value.is_missing()) value = path_.DefaultAt(start);
    return AsResult(value, code(), evaluator);
  }

  [[gnu::noinline]] Value Observe(Value value, Value start, Evaluator& evaluator) const {
    evaluator.observations().See(*probe_, !value.is_missing(), [&] { return Hint(start); });
    return value;
  }

  std::string Hint(Value start) const {
    const std::string hint = path_.HintForMissing(start, start_ == nullptr ? "" : start_->code());
    return hint.empty() ? fallback_hint_ : hint;
  }

  ExprPtr start_;
  Path path_;
  std::optional<size_t> probe_;
  std::string fallback_hint_;
};

// The usual path: one field of the record.
class FieldExpr final : public PathExpr {
 public:
  using PathExpr::PathExpr;

  Value Compute(Value record, Evaluator& evaluator) const override {
    return Observed(evaluator.FindField(record, name_), record, evaluator);
  }

 private:
  absl::string_view name_ = path()->only_name().text();
};

class ArrayExpr final : public Expr {
 public:
  ArrayExpr(absl::string_view code, ExprList items) : Expr(code), items_(std::move(items)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    ValueList items;
    for (const ExprPtr& item : items_) {
      items.push_back(item->Eval(record, evaluator).OrNull());
      if (items.back().failed()) return Value::Error();
    }
    return evaluator.Checked(Value::Array(items, evaluator.arena()), code());
  }

 private:
  ExprList items_;
};

class ObjectExpr final : public Expr {
 public:
  ObjectExpr(absl::string_view code, std::vector<Value> names, ExprList values)
      : Expr(code), names_(std::move(names)), values_(std::move(values)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    FieldList fields;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Value value = values_[i]->Eval(record, evaluator);
      if (value.failed()) return value;
      if (!value.is_missing()) fields.push_back({names_[i], value});
    }
    return evaluator.Checked(Value::Object(fields, evaluator.arena()), code());
  }

 private:
  std::vector<Value> names_;
  ExprList values_;
};

}  // namespace

ExprPtr MakeConstant(absl::string_view code, Value value) {
  return std::make_unique<Constant>(code, value, value, value);
}

ExprPtr AsOperand(ExprPtr operand) {
  const Value number = operand->folded();
  if (!number.is_number()) return operand;
  return std::make_unique<Constant>(operand->code(), ToBinary(number), operand->constant(), number);
}

ExprPtr Fold(ExprPtr expr, const Limits& limits, Arena& arena) {
  // What is larger is left to be computed for each record, or refused.
  const Limits small{.max_record = std::min(limits.max_record, kKiB),
                     .max_depth = limits.max_depth};
  const Cancellation never;
  Evaluator evaluator(small, never, {});
  const Value value = expr->Eval({}, evaluator);
  if (value.failed() || value.is_missing() || value.json_size() > small.max_record) return expr;
  Buffer packed;
  PackDecoded(value, packed);
  const char* copy = arena.Copy(packed.view()).data();
  const Value kept = Unpack(copy, FieldSet::Whole(), evaluator.parser(), arena);
  return std::make_unique<Constant>(expr->code(), kept, Value(), kept);
}

ExprPtr MakeParam(absl::string_view code, size_t index) {
  return std::make_unique<Slot<&Evaluator::params>>(code, index);
}

ExprPtr MakeLocal(absl::string_view code, size_t index) {
  return std::make_unique<Slot<&Evaluator::locals>>(code, index);
}

ExprPtr MakeTotal(absl::string_view code, size_t index) {
  return std::make_unique<Slot<&Evaluator::totals>>(code, index);
}

ExprPtr MakePath(ExprPtr start, Path path, std::optional<size_t> probe, std::string fallback_hint) {
  if (start == nullptr && path.only_name().is_text())
    return std::make_unique<FieldExpr>(nullptr, std::move(path), probe, std::move(fallback_hint));
  return std::make_unique<PathExpr>(std::move(start), std::move(path), probe,
                                    std::move(fallback_hint));
}

ExprPtr MakeArray(absl::string_view code, ExprList items) {
  return std::make_unique<ArrayExpr>(code, std::move(items));
}

ExprPtr MakeObject(absl::string_view code, std::vector<Value> names, ExprList values) {
  return std::make_unique<ObjectExpr>(code, std::move(names), std::move(values));
}

}  // namespace sluice

#include "expr/nodes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/unreadable.h"
#include "record/fields.h"

namespace sluice {
namespace {

class Constant final : public Expr {
 public:
  Constant(absl::string_view code, Value value, Value written, Value folded)
      : Expr(code), value_(value), written_(written), folded_(folded) {}

  Value Compute(Value /*record*/, Evaluator& /*evaluator*/) const override { return value_; }
  Column ComputeAll(Rows /*rows*/, Evaluator& /*evaluator*/) const override {
    return Column(&value_, /*stride=*/0);
  }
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
  // Only a parameter stands outside a lambda or a total.
  Column ComputeAll(Rows /*rows*/, Evaluator& evaluator) const override {
    return Column(&(evaluator.*List)()[index_], /*stride=*/0);
  }
  size_t index() const { return index_; }

 private:
  size_t index_;
};

class ParentExpr final : public Expr {
 public:
  using Expr::Expr;
  Value Compute(Value /*record*/, Evaluator& evaluator) const override {
    return evaluator.parent();
  }
};

class PathExpr : public Expr {
 public:
  PathExpr(ExprPtr start, Path path, std::optional<size_t> column, std::optional<size_t> probe,
           MissingAdvice advice)
      : Expr(path.code()),
        start_(std::move(start)),
        path_(std::move(path)),
        column_(column),
        probe_(probe),
        advice_(std::move(advice)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    if (IsRehearsed(evaluator)) return InRow(evaluator.row(), evaluator);
    const Value start = start_ == nullptr ? record : start_->Eval(record, evaluator);
    if (start.failed()) return start;
    Value value = path_.Read(start, record, evaluator);
    if (value.is_missing() || value.has_unreadable()) [[unlikely]]
      value = InMessage(value, start, evaluator);
    return IsWatched(evaluator) ? Observe(value, start, evaluator) : value;
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    return IsColumn(evaluator) ? FieldOf(evaluator).values : Expr::ComputeAll(rows, evaluator);
  }

  // A field's numbers are read once, however often they are mentioned.
  Column NumbersForAll(Rows rows, Evaluator& evaluator) const override {
    if (!IsColumn(evaluator)) return Expr::NumbersForAll(rows, evaluator);
    FieldColumns::Field& field = FieldOf(evaluator);
    if (field.numbers != nullptr) return Column(field.numbers);
    const Column numbers = ReadAsNumbers(field.values, rows, evaluator);
    if (rows.size() == evaluator.columns()->left && !numbers.is_constant())
      field.numbers = &numbers[0];
    return numbers;
  }

  std::string HintForMissing(Value record, Evaluator& evaluator) const override {
    if (evaluator.columns() != nullptr) return "";
    return Hint(start_ == nullptr ? record : start_->Eval(record, evaluator), evaluator);
  }

  const Path* path() const override { return start_ == nullptr ? &path_ : nullptr; }

 protected:
  bool IsRehearsed(const Evaluator& evaluator) const {
    return evaluator.columns() != nullptr && column_;
  }
  FieldColumns::Field& FieldOf(const Evaluator& evaluator) const {
    return evaluator.columns()->fields[*column_];
  }
  bool IsWatched(Evaluator& evaluator) const {
    return probe_ && !evaluator.observations().is_retired(*probe_);
  }
  [[gnu::noinline]] Value ComputeInFull(Value record, Evaluator& evaluator) const {
    return PathExpr::Compute(record, evaluator);
  }

 private:
  bool IsColumn(Evaluator& evaluator) const {
    return column_ && path_.segments().size() == 1 && !IsWatched(evaluator);
  }

  Value InRow(Row row, Evaluator& evaluator) const {
    if (IsWatched(evaluator)) evaluator.observations().Disturb();
    const Value first = FieldOf(evaluator).values[row];
    const Value value = path_.ReadRest(first, evaluator);
    if (value.is_missing() && !path_.DefaultAt(first, /*taken=*/1).is_missing())
      evaluator.observations().Disturb();
    return value;
  }

  // A message's field may declare a default, or hold what can't be read.
  [[gnu::noinline]] Value InMessage(Value value, Value start, Evaluator& evaluator) const {
    if (value.is_missing()) value = path_.DefaultAt(start);
    return AsResult(value, code(), evaluator);
  }

  [[gnu::noinline]] Value Observe(Value value, Value start, Evaluator& evaluator) const {
    evaluator.observations().See(*probe_, !value.is_missing(),
                                 [&] { return Hint(start, evaluator); });
    return value;
  }

  std::string Hint(Value start, const Evaluator& evaluator) const {
    if (advice_.may_mean_parent && !path_.is_root()) {
      const absl::string_view name = path_.segments().front().key.text();
      if (start.FindField(name) == nullptr && absl::StartsWith(code(), name) &&
          (name == "parent" || evaluator.parent().FindField(name) != nullptr))
        return absl::StrCat("; did you mean `$", name == "parent" ? "" : "parent.",
                            Printable(code()), "`?");
    }
    const std::string hint = path_.HintForMissing(start, start_ == nullptr ? "" : start_->code());
    return hint.empty() ? advice_.fallback : hint;
  }

  ExprPtr start_;
  Path path_;
  std::optional<size_t> column_;
  std::optional<size_t> probe_;
  MissingAdvice advice_;
};

// The usual path: one field of the record or of a lambda's parameter, where it was the last time.
// Its name is compared as two `Word`s, which may overlap.
template <typename Word, bool IsOfLocal>
class FieldExpr final : public PathExpr {
 public:
  FieldExpr(absl::string_view name, size_t local, PathExpr&& general)
      : PathExpr(std::move(general)),
        head_(LoadAt<Word>(name.begin())),
        tail_(LoadAt<Word>(name.end() - sizeof(Word))),
        size_(name.size()),
        local_(local),
        number_(Evaluator::NumberOfName(name)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    if (!IsOfLocal && IsRehearsed(evaluator) && !IsWatched(evaluator))
      return FieldOf(evaluator).values[evaluator.row()];
    const Field* field =
        evaluator.LikelyField(IsOfLocal ? evaluator.locals()[local_] : record, number_);
    if (field != nullptr && IsOwn(field->name.text()) && !field->value.has_unreadable() &&
        !IsWatched(evaluator)) [[likely]]
      return field->value;
    return ComputeInFull(record, evaluator);
  }

 private:
  bool IsOwn(absl::string_view name) const {
    return name.size() == size_ && LoadAt<Word>(name.begin()) == head_ &&
           LoadAt<Word>(name.end() - sizeof(Word)) == tail_;
  }

  Word head_;
  Word tail_;
  size_t size_;
  size_t local_;
  uint8_t number_;
};

template <bool IsOfLocal>
ExprPtr MakeField(absl::string_view name, size_t local, PathExpr general) {
  const auto make = [&]<typename Word>(Word /*type*/) -> ExprPtr {
    return std::make_unique<FieldExpr<Word, IsOfLocal>>(name, local, std::move(general));
  };
  if (name.empty() || name.size() > 16) return std::make_unique<PathExpr>(std::move(general));
  if (name.size() >= 8) return make(uint64_t{});
  if (name.size() >= 4) return make(uint32_t{});
  return name.size() >= 2 ? make(uint16_t{}) : make(uint8_t{});
}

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
    Field* const room = Value::RoomForFields(names_.size(), evaluator.arena());
    Field* end = room;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Value value = values_[i]->Eval(record, evaluator);
      if (value.failed()) return value;
      if (!value.is_missing()) new (end++) Field{names_[i], value};
    }
    return evaluator.Checked(Value::ObjectInRoom({room, end}), code());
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
  Evaluator evaluator(small, never);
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

ExprPtr MakeParent(absl::string_view code) { return std::make_unique<ParentExpr>(code); }

ExprPtr MakeTotal(absl::string_view code, size_t index) {
  return std::make_unique<Slot<&Evaluator::totals>>(code, index);
}

ExprPtr MakePath(ExprPtr start, Path path, std::optional<size_t> column,
                 std::optional<size_t> probe, MissingAdvice advice) {
  const Value name = path.only_name();
  const bool is_of_record = start == nullptr;
  const auto* local = dynamic_cast<const Slot<&Evaluator::locals>*>(start.get());
  PathExpr general(std::move(start), std::move(path), column, probe, std::move(advice));
  if (name.is_text() && is_of_record) return MakeField<false>(name.text(), 0, std::move(general));
  if (name.is_text() && local != nullptr)
    return MakeField<true>(name.text(), local->index(), std::move(general));
  return std::make_unique<PathExpr>(std::move(general));
}

ExprPtr MakeArray(absl::string_view code, ExprList items) {
  return std::make_unique<ArrayExpr>(code, std::move(items));
}

ExprPtr MakeObject(absl::string_view code, std::vector<Value> names, ExprList values) {
  return std::make_unique<ObjectExpr>(code, std::move(names), std::move(values));
}

}  // namespace sluice

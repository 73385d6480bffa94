#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/enums.h"
#include "expr/nodes.h"
#include "expr/unreadable.h"
#include "record/key.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

// Fails because `operand` of `whole` gave `value`, which is no number.
[[gnu::cold, gnu::noinline]] Value NeedsNumber(const Expr& whole, const Expr& operand, Value value,
                                               Value record, Evaluator& evaluator,
                                               bool is_divisor = false) {
  std::string hint = value.is_missing() ? operand.HintForMissing(record, evaluator) : "";
  if (value.is_missing() && record.FindField(whole.code()) != nullptr) {
    hint = absl::StrCat("; did you mean ", Code(SpellField("", whole.code())), "?");
  } else if (hint.empty() && value.is_nullish() && is_divisor) {
    hint = absl::StrCat("; to get null instead, write ",
                        Code(absl::StrCat(operand.code(), " == null ? null : …")));
  } else if (hint.empty() && value.is_nullish()) {
    hint = absl::StrCat("; to count that as zero, write ",
                        Code(absl::StrCat("(", operand.code(), " ?? 0)")));
  } else if (value.is_text()) {
    hint = "; convert with `number(…)` or `text(…)`";
  }
  return evaluator.Fail(
      absl::StrCat(Code(whole.code()), " needs a number, but ", operand.Is(value), hint));
}

// Whether comparing the two would read what can't be read.
bool MeetsUnreadable(Value a, Value b) {
  return (a.has_unreadable() || b.has_unreadable()) && a.kind() == b.kind();
}

// What a cell among the two is read as, to be compared with the other. kText if there is none.
Kind KindForCell(Value a, Value b) {
  const Value other = a.is_cell() ? b : a;
  return (a.is_cell() || b.is_cell()) && (other.is_number() || other.is_bool()) ? other.kind()
                                                                                : Kind::kText;
}

using Leaning = Expr::Leaning;

bool ShowsNumbers(const ExprPtr& expr) {
  return expr->leaning() == Leaning::kNumeric || expr->folded().is_number();
}

// That of `+` or `??`.
Leaning LeaningOf(const ExprList& operands) {
  if (operands.back()->folded().is_text()) return Leaning::kNone;
  return std::ranges::any_of(operands, ShowsNumbers) ? Leaning::kNumeric : Leaning::kOpen;
}

class Not final : public Expr {
 public:
  Not(absl::string_view code, ExprPtr operand) : Expr(code), operand_(std::move(operand)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    return Apply(operand_->Test(record, evaluator));
  }
  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    const Column values = operand_->TestAll(rows, evaluator);
    return ForEachRow(rows, evaluator, [&](Row row) { return Apply(values[row]); });
  }

 private:
  static Value Apply(Value value) { return value.failed() ? value : Value::Bool(!value.is_true()); }

  ExprPtr operand_;
};

class Negation final : public Expr {
 public:
  Negation(absl::string_view code, ExprPtr operand) : Expr(code), operand_(std::move(operand)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    const Value value =
        AsNumber(operand_->ComputeNumber(record, evaluator), operand_->code(), evaluator);
    if (value.failed()) return value;
    if (!value.is_number()) return NeedsNumber(*this, *operand_, value, record, evaluator);
    return NegateNumber(value, evaluator.arena());
  }

 private:
  ExprPtr operand_;
};

// `&&` stops at false, and `||` at true.
class Logic final : public Expr {
 public:
  Logic(absl::string_view code, ExprList operands, bool stop_at)
      : Expr(code), operands_(std::move(operands)), stop_at_(stop_at) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    for (const ExprPtr& operand : operands_) {
      const Value value = operand->Test(record, evaluator);
      if (Stops(value)) return value;
    }
    return Value::Bool(!stop_at_);
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    Value* const results = evaluator.NewColumn();
    for (const ExprPtr& operand : operands_) {
      const Column values = operand->TestAll(rows, evaluator);
      rows = RowsWhere(rows, evaluator.arena(),
                       [&](Row row) { return !Stops(results[row] = values[row]); });
    }
    return Column(results);
  }

 private:
  bool Stops(Value value) const { return value.failed() || value.is_true() == stop_at_; }

  ExprList operands_;
  bool stop_at_;
};

// A blank cell is null if it is meant as a number or a boolean, as the use or the default shows.
class Coalesce final : public Expr {
 public:
  Coalesce(absl::string_view code, ExprList operands)
      : Expr(code, LeaningOf(operands)),
        operands_(std::move(operands)),
        has_typed_default_(leaning() == Leaning::kNumeric || operands_.back()->folded().is_bool()) {
  }

  Value Compute(Value record, Evaluator& evaluator) const override {
    return First<&Expr::Compute>(has_typed_default_, record, evaluator);
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    Value* const values = evaluator.NewColumn();
    for (const ExprPtr& operand : operands_) {
      const Column own = operand->ComputeAll(rows, evaluator);
      rows = RowsWhere(rows, evaluator.arena(), [&](Row row) {
        return IsSkipped(values[row] = own[row], has_typed_default_);
      });
    }
    return Column(values);
  }

 private:
  static bool IsSkipped(Value value, bool skips_blanks) {
    return value.is_nullish() || (value.is_cell() && skips_blanks && IsBlank(value));
  }

  Value ComputeWithNumbers(Value record, Evaluator& evaluator) const override {
    return First<&Expr::ComputeNumber>(/*skips_blanks=*/true, record, evaluator);
  }

  template <auto Run>
  Value First(bool skips_blanks, Value record, Evaluator& evaluator) const {
    Value value;
    for (const ExprPtr& operand : operands_) {
      value = (*operand.*Run)(record, evaluator);
      if (!IsSkipped(value, skips_blanks)) break;
    }
    return value;
  }

  ExprList operands_;
  bool has_typed_default_;
};

class Conditional final : public Expr {
 public:
  Conditional(absl::string_view code, ExprList parts)
      : Expr(code, std::min(std::max(parts[1]->leaning(), parts[2]->leaning()), Leaning::kOpen)),
        parts_(std::move(parts)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    return Choose<&Expr::Compute>(record, evaluator);
  }

 private:
  Value ComputeWithNumbers(Value record, Evaluator& evaluator) const override {
    return Choose<&Expr::ComputeNumber>(record, evaluator);
  }

  template <auto Run>
  Value Choose(Value record, Evaluator& evaluator) const {
    const Value condition = parts_[0]->Test(record, evaluator);
    if (condition.failed()) return condition;
    return (*parts_[condition.is_true() ? 1 : 2].*Run)(record, evaluator);
  }

  ExprList parts_;
};

// An operator that needs both its sides. `Derived` has Apply(a, b, record, evaluator).
template <typename Derived>
class Binary : public Expr {
 public:
  Binary(absl::string_view code, ExprList operands, std::optional<size_t> probe,
         Leaning leaning = Leaning::kNone)
      : Expr(code, leaning),
        left_(AsOperand(std::move(operands[0]))),
        right_(AsOperand(std::move(operands[1]))),
        probe_(probe),
        has_leaning_side_(left_->leaning() != Leaning::kNone ||
                          right_->leaning() != Leaning::kNone),
        shows_numbers_(ShowsNumbers(left_) || ShowsNumbers(right_)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    if (has_leaning_side_) return ComputeAlike(record, evaluator);
    const Value a = left_->Compute(record, evaluator);
    if (a.failed()) return a;
    const Value b = right_->Compute(record, evaluator);
    if (b.failed()) return b;
    return static_cast<const Derived*>(this)->Apply(a, b, record, evaluator);
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    // A number on one side is a use that needs a number on the other.
    if (Derived::kMayTakeNumbers && (left_->folded().is_number() || right_->folded().is_number()))
      return ApplyToAll(left_->NumbersForAll(rows, evaluator),
                        right_->NumbersForAll(rows, evaluator), rows, evaluator);
    if (has_leaning_side_) return Expr::ComputeAll(rows, evaluator);
    return ApplyToAll(left_->ComputeAll(rows, evaluator), right_->ComputeAll(rows, evaluator), rows,
                      evaluator);
  }

 protected:
  static constexpr bool kMayTakeNumbers = true;

  // A class may hide this with what Apply() gives for its usual operands, if no probe is watching.
  static Value Quickly(Value /*a*/, Value /*b*/) { return {}; }
  bool IsWatched(bool /*has_text*/, Evaluator& /*evaluator*/) const { return false; }
  bool IsProbeWatching(size_t offset, Evaluator& evaluator) const {
    return probe_ && !evaluator.observations().is_retired(*probe_ + offset);
  }

  Column ApplyToAll(Column a, Column b, Rows rows, Evaluator& evaluator) const {
    const bool may_have_text = !left_->folded().is_number() && !right_->folded().is_number();
    const bool is_unwatched =
        !static_cast<const Derived*>(this)->IsWatched(may_have_text, evaluator);
    return ForEachRow(rows, evaluator, [&](Row row) {
      if (is_unwatched) {
        if (const Value quick = Derived::Quickly(a[row], b[row]); !quick.is_missing()) [[likely]]
          return quick;
      }
      if (a[row].failed() || b[row].failed()) [[unlikely]]
        return Value::Error();
      return evaluator.OnRow(row, [&] {
        return static_cast<const Derived*>(this)->Apply(a[row], b[row], {}, evaluator);
      });
    });
  }

  const Expr& left() const { return *left_; }
  const Expr& right() const { return *right_; }

  Value FailOnUnreadable(Value a, Value b, Evaluator& evaluator) const {
    return a.has_unreadable() ? FailAsUnreadable(a, left_->code(), evaluator)
                              : FailAsUnreadable(b, right_->code(), evaluator);
  }

  bool ReadCells(Value& a, Value& b, Evaluator& evaluator) const {
    return !MayCompareCells(a, b) || ReadCellsAlike(a, left_->code(), b, right_->code(), evaluator);
  }

  // Applies it again, with each side that is a cell read as `kind`.
  [[gnu::noinline]] Value ApplyToCells(Kind kind, Value a, Value b, Value record,
                                       Evaluator& evaluator) const {
    if (a.is_cell()) a = ReadCellAs(kind, a, left_->code(), evaluator);
    if (a.failed()) return a;
    if (b.is_cell()) b = ReadCellAs(kind, b, right_->code(), evaluator);
    if (b.failed()) return b;
    return static_cast<const Derived*>(this)->Apply(a, b, record, evaluator);
  }

  // Whether the call has failed, because two cells in the same place could be meant as numbers or
  // as text.
  bool AreAmbiguous(Value a, Value b, Evaluator& evaluator) const {
    for (size_t i = 0; i < std::min(a.items().size(), b.items().size()); ++i) {
      if (AreAmbiguous(a.items()[i], b.items()[i], evaluator)) return true;
    }
    for (const Field& field : a.fields()) {
      if (AreAmbiguous(field.value, b.Find(field.name.text()), evaluator)) return true;
    }
    return a.is_cell() && b.is_cell() &&
           (Unambiguous(a, left_->code(), evaluator).failed() ||
            Unambiguous(b, right_->code(), evaluator).failed());
  }

  // For a test of equality that gave `is_equal`.
  template <typename MakeHint>
  void Observe(Value a, Value b, bool is_equal, Evaluator& evaluator, MakeHint make_hint) const {
    if (!probe_ || a.is_nullish() || b.is_nullish()) return;
    Observations& seen = evaluator.observations();
    if (!seen.is_retired(*probe_) || (a.is_text() && !seen.is_retired(*probe_ + 1)))
      ObserveAny(a, b, is_equal, seen, make_hint);
  }

  template <typename MakeHint>
  [[gnu::noinline]] void ObserveAny(Value a, Value b, bool is_equal, Observations& seen,
                                    MakeHint make_hint) const {
    seen.See(*probe_, a.kind() == b.kind(), make_hint);
    const size_t near_probe = *probe_ + 1;
    if (!a.is_text() || !b.is_text() || seen.is_retired(near_probe)) return;
    if (is_equal || absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(a.text()),
                                           absl::StripAsciiWhitespace(b.text()))) {
      seen.See(near_probe, is_equal);
    }
  }

  void ObserveOrder(Value a, Value b, Evaluator& evaluator) const {
    if (!probe_ || !a.is_text()) return;
    for (const Value text : {a, b}) evaluator.observations().SeeOrdered(*probe_, text.text());
  }

 private:
  // A number on one side is a use that needs a number on the other, so a side without a leaning
  // goes first.
  [[gnu::noinline]] Value ComputeAlike(Value record, Evaluator& evaluator) const {
    const bool is_swapped = !shows_numbers_ && right_->leaning() == Leaning::kNone;
    const Expr& first = is_swapped ? *right_ : *left_;
    const Expr& second = is_swapped ? *left_ : *right_;
    Value a =
        shows_numbers_ ? first.ComputeNumber(record, evaluator) : first.Compute(record, evaluator);
    if (a.failed()) return a;
    Value b = shows_numbers_ || a.is_number() ? second.ComputeNumber(record, evaluator)
                                              : second.Compute(record, evaluator);
    if (b.failed()) return b;
    if (is_swapped) std::swap(a, b);
    return static_cast<const Derived*>(this)->Apply(a, b, record, evaluator);
  }

  ExprPtr left_;
  ExprPtr right_;
  std::optional<size_t> probe_;
  bool has_leaning_side_;
  bool shows_numbers_;
};

template <bool Wanted>
class Equality final : public Binary<Equality<Wanted>> {
 public:
  using Binary<Equality>::Binary;

  bool IsWatched(bool has_text, Evaluator& evaluator) const {
    return this->IsProbeWatching(0, evaluator) || (has_text && this->IsProbeWatching(1, evaluator));
  }
  [[gnu::always_inline]] static Value Quickly(Value a, Value b) {
    if (a.is_binary() && b.is_binary()) return Value::Bool((CompareNumbers(a, b) == 0) == Wanted);
    if (!a.is_plain_text() || !b.is_plain_text() || a.is_enum() || b.is_enum()) return {};
    if (((a.text().size() - 1) | (b.text().size() - 1)) < 16) {
      // Without a branch, since whether they are equal is chance. Plain text has no zero byte.
      const auto [a0, a1] = LoadTwoWords(a.text());
      const auto [b0, b1] = LoadTwoWords(b.text());
      if (((a0 | a1 | b0 | b1) & kTopBits) == 0)
        return Value::Bool((((a0 ^ b0) | (a1 ^ b1)) == 0) == Wanted);
    }
    return Value::Bool(AreEquivalent(a.text(), b.text()) == Wanted);
  }

  Value Apply(Value a, Value b, Value /*record*/, Evaluator& evaluator) const {
    if (MeetsUnreadable(a, b)) return this->FailOnUnreadable(a, b, evaluator);
    if (!this->ReadCells(a, b, evaluator)) return Value::Error();
    const bool is_equal = Equal(a, b);
    this->Observe(a, b, is_equal, evaluator,
                  [&] { return absl::StrCat(this->left().Is(a), ", and ", this->right().Is(b)); });
    return Value::Bool(!(a.is_missing() && b.is_missing()) && is_equal == Wanted);
  }
};

template <typename Holds>
class Ordering final : public Binary<Ordering<Holds>> {
 public:
  using Binary<Ordering>::Binary;

  [[gnu::always_inline]] static Value Quickly(Value a, Value b) {
    return a.is_binary() && b.is_binary() ? Value::Bool(Holds()(CompareNumbers(a, b), 0)) : Value();
  }

  Value Apply(Value a, Value b, Value record, Evaluator& evaluator) const {
    if (a.is_nullish() || b.is_nullish()) return Value::Bool(false);
    if (a.is_number() && b.is_number()) return Value::Bool(Holds()(CompareNumbers(a, b), 0));
    if (const Kind kind = KindForCell(a, b); kind != Kind::kText && !a.is_enum() && !b.is_enum())
      return this->ApplyToCells(kind, a, b, record, evaluator);
    return ApplyToOthers(a, b, evaluator);
  }

 private:
  [[gnu::noinline]] Value ApplyToOthers(Value a, Value b, Evaluator& evaluator) const {
    if (MeetsUnreadable(a, b)) return this->FailOnUnreadable(a, b, evaluator);
    if (!ReadEnumsAlike(a, this->left().code(), b, this->right().code(), evaluator))
      return Value::Error();
    if (Ordinal(a).kind() == Ordinal(b).kind()) {
      if (this->AreAmbiguous(a, b, evaluator)) return Value::Error();
      if (!this->ReadCells(a, b, evaluator)) return Value::Error();
      this->ObserveOrder(a, b, evaluator);
      return Value::Bool(Holds()(CompareIgnoringTies(a, b), 0));
    }
    const bool convertible = (a.is_text() && b.is_number()) || (a.is_number() && b.is_text());
    return evaluator.Fail(absl::StrCat(
        Code(this->code()), " compares unlike types: ", this->left().Is(a), ", and ",
        this->right().Is(b), convertible ? "; convert the text with `number(…)`" : ""));
  }
};

class Membership final : public Binary<Membership> {
 public:
  static constexpr bool kMayTakeNumbers = false;

  using Binary::Binary;

  Value Apply(Value a, Value b, Value /*record*/, Evaluator& evaluator) const {
    if (!b.is_array() && !b.is_nullish()) {
      return evaluator.Fail(absl::StrCat("`in` needs an array, but ", right().Is(b),
                                         "; for text use `contains`, and for a field `has`"));
    }
    for (Value item : b.items()) {
      if (MeetsUnreadable(a, item)) return FailOnUnreadable(a, b, evaluator);
      Value sought = a;
      if (!ReadCells(sought, item, evaluator)) return Value::Error();
      const bool is_equal = Equal(sought, item);
      Observe(sought, item, is_equal, evaluator,
              [&] { return absl::StrCat(left().Is(a), ", and the array holds ", Describe(item)); });
      if (is_equal) return Value::Bool(true);
    }
    return Value::Bool(false);
  }
};

template <typename Operation>
class Arithmetic final : public Binary<Arithmetic<Operation>> {
 public:
  using Binary<Arithmetic>::Binary;

  Value Compute(Value record, Evaluator& evaluator) const override {
    return kTakesText && this->leaning() != Leaning::kNumeric
               ? Binary<Arithmetic>::Compute(record, evaluator)
               : ComputeWithNumbers(record, evaluator);
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    return kTakesText && this->leaning() != Leaning::kNumeric
               ? Binary<Arithmetic>::ComputeAll(rows, evaluator)
               : NumbersForAll(rows, evaluator);
  }

  Column NumbersForAll(Rows rows, Evaluator& evaluator) const override {
    if (kTakesText && this->leaning() == Leaning::kNone)
      return Expr::NumbersForAll(rows, evaluator);
    const Column a = this->left().NumbersForAll(rows, evaluator);
    const Column b = this->right().NumbersForAll(rows, evaluator);
    return ForEachRow(rows, evaluator, [&](Row row) {
      if (!a[row].is_number() || !b[row].is_number()) [[unlikely]]
        return Value::Error();
      const Decimal result = Operation()(Decimal::Of(a[row]), Decimal::Of(b[row]));
      return result.ok() ? result.ToOperand(evaluator.arena()) : Value::Error();
    });
  }

  template <bool NeedsNumbers = false>
  Value Apply(Value a, Value b, Value record, Evaluator& evaluator) const {
    if (a.is_number() && b.is_number()) {
      const Decimal result = Operation()(Decimal::Of(a), Decimal::Of(b));
      if (result.ok()) return result.ToOperand(evaluator.arena());
      return Fail(result, evaluator);
    }
    // `+` joins a cell to other text even where a number is needed.
    const bool reads_cells =
        !kTakesText || (NeedsNumbers && a.is_cell() == a.is_text() && b.is_cell() == b.is_text());
    if (reads_cells ? a.is_cell() || b.is_cell() : KindForCell(a, b) == Kind::kNumber)
      return this->ApplyToCells(Kind::kNumber, a, b, record, evaluator);
    if (kTakesText && (a.is_text() || b.is_text())) return Concatenate(a, b, record, evaluator);
    constexpr bool kDivides =
        std::is_same_v<Operation, std::divides<>> || std::is_same_v<Operation, std::modulus<>>;
    return a.is_number() ? NeedsNumber(*this, this->right(), b, record, evaluator, kDivides)
                         : NeedsNumber(*this, this->left(), a, record, evaluator);
  }

 private:
  static constexpr bool kTakesText = std::is_same_v<Operation, std::plus<>>;

  Value ComputeWithNumbers(Value record, Evaluator& evaluator) const override {
    const Value a = this->left().ComputeNumber(record, evaluator);
    if (a.failed()) return a;
    const Value b = this->right().ComputeNumber(record, evaluator);
    if (b.failed()) return b;
    return Apply<true>(a, b, record, evaluator);
  }

  [[gnu::cold, gnu::noinline]] Value Fail(Decimal result, Evaluator& evaluator) const {
    return evaluator.Fail(absl::StrCat(Code(this->code()), " ", result.fault()));
  }

  [[gnu::noinline]] Value Concatenate(Value a, Value b, Value record, Evaluator& evaluator) const {
    if (this->AreAmbiguous(a, b, evaluator)) return Value::Error();
    if (a.is_text() && b.is_text()) {
      if (!evaluator.Fits(a.json_size() + b.json_size() - 2, this->code())) return Value::Error();
      const size_t size = a.text().size() + b.text().size();
      char* joined = evaluator.arena().Allocate(size);
      CopyBytes(b.text(), CopyBytes(a.text(), joined));
      return a.is_plain_text() && b.is_plain_text()
                 ? Value::PlainText({joined, size})
                 : Value::Text({joined, size}, evaluator.arena());
    }
    std::string hint = "; convert with `number(…)` or `text(…)`";
    if (a.is_nullish() || b.is_nullish()) {
      hint = (a.is_text() ? this->right() : this->left()).HintForMissing(record, evaluator);
      if (hint.empty()) hint = "; `(… ?? \"\")` gives empty text in its place";
    }
    return evaluator.Fail(absl::StrCat(Code(this->code()), " needs two numbers or two texts, but ",
                                       this->left().Is(a), ", and ", this->right().Is(b), hint));
  }
};

}  // namespace

ExprPtr MakeUnary(absl::string_view code, absl::string_view op, ExprPtr operand) {
  if (op == "!") return std::make_unique<Not>(code, std::move(operand));
  return std::make_unique<Negation>(code, std::move(operand));
}

ExprPtr MakeBinary(absl::string_view code, absl::string_view op, ExprList operands,
                   std::optional<size_t> probe) {
  const auto make = [&]<typename Node>() -> ExprPtr {
    return std::make_unique<Node>(code, std::move(operands), probe);
  };
  if (op == "&&" || op == "||")
    return std::make_unique<Logic>(code, std::move(operands), op == "||");
  if (op == "??") return std::make_unique<Coalesce>(code, std::move(operands));
  if (op == "==") return make.operator()<Equality<true>>();
  if (op == "!=") return make.operator()<Equality<false>>();
  if (op == "<") return make.operator()<Ordering<std::less<>>>();
  if (op == "<=") return make.operator()<Ordering<std::less_equal<>>>();
  if (op == ">") return make.operator()<Ordering<std::greater<>>>();
  if (op == ">=") return make.operator()<Ordering<std::greater_equal<>>>();
  if (op == "in") return make.operator()<Membership>();
  if (op == "+") {
    const Leaning leaning = LeaningOf(operands);
    return std::make_unique<Arithmetic<std::plus<>>>(code, std::move(operands), probe, leaning);
  }
  if (op == "-") return make.operator()<Arithmetic<std::minus<>>>();
  if (op == "*") return make.operator()<Arithmetic<std::multiplies<>>>();
  if (op == "/") return make.operator()<Arithmetic<std::divides<>>>();
  return make.operator()<Arithmetic<std::modulus<>>>();
}

ExprPtr MakeConditional(absl::string_view code, ExprList parts) {
  return std::make_unique<Conditional>(code, std::move(parts));
}

}  // namespace sluice

#include "record/cell.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "record/key.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// A number as people write it, taken apart.
class WrittenNumber {
 public:
  // `text` has no space around it.
  WrittenNumber(absl::string_view text, CellStyle style) : rest_(text) {
    is_negative_ = absl::ConsumePrefix(&rest_, "-") || absl::ConsumePrefix(&rest_, "\u2212");
    if (!is_negative_) absl::ConsumePrefix(&rest_, "+");
    const char* const begin = rest_.data();
    const absl::string_view first = TakeDigits();
    const bool may_be_group = !first.empty() && first.size() <= 3 && first.front() != '0';
    if (may_be_group && style >= CellStyle::kGroupedPoint && !TakeGroups(style)) return;
    whole_ = {begin, static_cast<size_t>(rest_.data() - begin)};
    if (!rest_.empty() && IsDecimalSign(rest_.front(), style)) {
      rest_.remove_prefix(1);
      fraction_ = TakeDigits();
    }
    if (whole_.empty() && fraction_.empty()) return;
    const bool is_ambiguous =
        style == CellStyle::kPointOrComma && may_be_group && fraction_.size() == 3;
    is_valid_ = rest_.empty() ? !is_ambiguous : IsExponent(rest_);
  }

  bool is_valid() const { return is_valid_; }

  // As JSON spells it, with all the digits after its point.
  Value ToValue(Arena& arena) const {
    char* const begin = arena.Allocate(whole_.size() + fraction_.size() + rest_.size() + 3);
    char* out = begin;
    if (is_negative_) *out++ = '-';
    const absl::string_view whole =
        whole_.substr(std::min(whole_.find_first_not_of('0'), whole_.size()));
    if (whole.empty()) *out++ = '0';
    out = std::copy_if(whole.begin(), whole.end(), out, IsDigit);
    if (!fraction_.empty()) *out++ = '.';
    out = CopyBytes(rest_, CopyBytes(fraction_, out));
    return Value::Number({begin, static_cast<size_t>(out - begin)});
  }

 private:
  static bool IsDecimalSign(char c, CellStyle style) {
    if (style == CellStyle::kPointOrComma) return c == '.' || c == ',';
    return c == (style == CellStyle::kGroupedComma ? ',' : '.');
  }

  static bool IsExponent(absl::string_view text) {
    if (!absl::ConsumePrefix(&text, "e") && !absl::ConsumePrefix(&text, "E")) return false;
    if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
    return !text.empty() && std::ranges::all_of(text, IsDigit);
  }

  absl::string_view TakeDigits() {
    const absl::string_view digits =
        rest_.substr(0, std::ranges::find_if_not(rest_, IsDigit) - rest_.begin());
    rest_.remove_prefix(digits.size());
    return digits;
  }

  // Takes the groups after the first, if any. They have three digits, though in India all but the
  // last have two.
  bool TakeGroups(CellStyle style) {
    const std::array<absl::string_view, 7> marks = {style == CellStyle::kGroupedComma ? "." : ",",
                                                    " ",
                                                    "'",
                                                    "\u00A0",
                                                    "\u202F",
                                                    "\u2009",
                                                    "\u2019"};
    const auto* mark = std::ranges::find_if(
        marks, [this](absl::string_view one) { return absl::StartsWith(rest_, one); });
    size_t digits = 3;
    while (mark != marks.end() && absl::ConsumePrefix(&rest_, *mark)) {
      digits = TakeDigits().size();
      if (digits != 2 && digits != 3) return false;
    }
    return digits == 3;
  }

  // In the end, the exponent.
  absl::string_view rest_;
  absl::string_view whole_;
  absl::string_view fraction_;
  bool is_negative_ = false;
  bool is_valid_ = false;
};

bool IsNumberIn(CellStyle style, Value cell) {
  return WrittenNumber(Trim(cell.text()), style).is_valid();
}

}  // namespace

Value UnusualNumberInCell(Value cell, Arena& arena) {
  const absl::string_view text = Trim(cell.text());
  if (text.empty()) return Value::Null();
  const WrittenNumber number(text, cell.cell_style());
  return number.is_valid() ? number.ToValue(arena) : Value::Error();
}

Value BoolInCell(Value cell) {
  if (const bool is_true = cell.text().size() == 4;
      SameBytes(cell.text(), Value::Bool(is_true).text()))
    return Value::Bool(is_true);
  const absl::string_view text = Trim(cell.text());
  for (const Value value : {Value::Bool(true), Value::Bool(false)}) {
    // Postgres writes only the first letter.
    const absl::string_view word = text.size() == 1 ? value.text().substr(0, 1) : value.text();
    if (absl::EqualsIgnoreCase(text, word)) return value;
  }
  return text.empty() ? Value::Null() : Value::Error();
}

bool CellSpells(Value cell, Value other, Arena& arena) {
  return cell.is_cell() && (other.is_number() || other.is_bool()) &&
         Equal(other.is_bool() ? BoolInCell(cell) : NumberInCell(cell, arena), other);
}

bool LooksLikeNumber(Value cell) {
  const absl::string_view text = Trim(cell.text());
  // Most text ends in a way that no number does.
  if (text.empty() || (!IsDigit(text.back()) && text.back() != '.' && text.back() != ','))
    return false;
  return WrittenNumber(text, CellStyle::kGroupedPoint).is_valid() ||
         WrittenNumber(text, CellStyle::kGroupedComma).is_valid();
}

absl::string_view HintOnDecimal(Value cell) {
  const bool with_point = IsNumberIn(CellStyle::kGroupedPoint, cell);
  const bool with_comma = IsNumberIn(CellStyle::kGroupedComma, cell);
  if (with_point && with_comma)
    return R"(; it may have decimals or thousands, so set the CSV option `decimal` to "." or ",")";
  if (with_point) return R"(; it is a number with the CSV option `decimal: "."`)";
  return with_comma ? R"(; it is a number with the CSV option `decimal: ","`)" : "";
}

bool HoldsCell(Value value) {
  if (!value.is_container()) return value.is_cell();
  if (const SourceBytes source = value.source(); !source.bytes.empty() && source.format == nullptr)
    return false;
  return std::ranges::any_of(value.items(), HoldsCell) ||
         std::ranges::any_of(value.fields(), HoldsCell, &Field::value);
}

}  // namespace sluice

#include "record/key.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "record/decimal.h"
#include "record/digits.h"
#include "record/json_text.h"
#include "record/utc_spelling.h"

namespace sluice {
namespace {

// The first byte of a key. Inverted, each stays between the two nulls.
enum Tag : uint8_t {
  kEnd = 0x00,  // Of a text, a number's digits, an array or an object.
  kNullFirst = 0x01,
  kTieBreak = 0x01,  // Ends a time's UTC spelling.
  kFalse = 0x10,
  kTrue,
  kNegative,
  kZero,
  kPositive,
  kText,
  kArray,
  kObject,
  kNullLast = 0xFF,
};

void Put(uint8_t byte, std::string& key) { key.push_back(static_cast<char>(byte)); }

void InvertFrom(size_t begin, std::string& key) {
  for (size_t at = begin; at < key.size(); ++at) key[at] = static_cast<char>(~key[at]);
}

// A whole number without leading zeros: the longer is the larger.
void AppendWhole(absl::string_view digits, std::string& key) {
  if (digits.size() < 0xFF) {
    Put(digits.size(), key);
  } else {
    Put(0xFF, key);
    for (int shift = 24; shift >= 0; shift -= 8) Put(digits.size() >> shift, key);
  }
  key.append(digits.data(), digits.size());
}

// Two digits a byte.
void AppendDigits(absl::string_view digits, std::string& key) {
  for (size_t at = 0; at < digits.size(); at += 2) {
    Put(1 + (digits[at] & 0xF) * 10 + (at + 1 < digits.size() ? digits[at + 1] & 0xF : 0), key);
  }
  Put(kEnd, key);
}

void AppendNumber(absl::string_view spelling, std::string& key) {
  constexpr int64_t kNearPoint = 0x7F;
  // Most keys are ids, whose spelling is their digits.
  if (spelling[0] > '0' && spelling.size() < kNearPoint && std::ranges::all_of(spelling, IsDigit)) {
    Put(kPositive, key);
    Put(0x80 + spelling.size(), key);
    while (spelling.back() == '0') spelling.remove_suffix(1);
    return AppendDigits(spelling, key);
  }
  const Digits number = Digits::Parse(spelling);
  if (number.is_zero()) return Put(kZero, key);
  Put(number.negative ? kNegative : kPositive, key);
  const size_t magnitude = key.size();

  if (std::abs(number.point) < kNearPoint) {
    Put(0x80 + number.point, key);
  } else {
    const size_t point = key.size();
    Put(0xFF, key);
    AppendWhole(number.is_huge() ? number.huge_point : absl::StrCat(std::abs(number.point)), key);
    if (number.point < 0) InvertFrom(point, key);
  }
  AppendDigits(number.digits, key);
  if (number.negative) InvertFrom(magnitude, key);
}

// UTF-8 sorts by code point and never uses 0xFF, so adding two to each byte frees the two ends.
void AppendBytes(absl::string_view text, std::string& key) {
  const size_t begin = key.size();
  key.append(text.data(), text.size());
  std::for_each(key.data() + begin, key.data() + key.size(), [](char& c) { c += 2; });
}

void AppendNatural(absl::string_view text, std::string& key) {
  while (!text.empty()) {
    const size_t letters = std::find_if(text.begin(), text.end(), IsDigit) - text.begin();
    AppendBytes(text.substr(0, letters), key);
    text.remove_prefix(letters);
    if (text.empty()) break;
    const size_t digits = std::find_if_not(text.begin(), text.end(), IsDigit) - text.begin();
    const size_t zeros = std::min(text.find_first_not_of('0'), digits);
    AppendBytes("0", key);
    AppendWhole(text.substr(zeros, digits - zeros), key);
    text.remove_prefix(digits);
  }
}

// The UTC spelling, then what orders the texts that share it. As a rule the text starts with it.
void AppendTime(absl::string_view utc, absl::string_view text, const KeyOrder& order,
                std::string& key) {
  AppendBytes(utc, key);
  if (order.ignores_ties) return;
  Put(kTieBreak, key);
  const bool is_start = absl::ConsumePrefix(&text, utc);
  Put(is_start ? 2 : (text < utc ? 1 : 3), key);
  AppendBytes(text, key);
}

void AppendText(absl::string_view text, const KeyOrder& order, std::string& key) {
  Put(kText, key);
  if (order.collation != nullptr) return order.collation->AppendKey(text, key);
  std::string storage;
  if (order.natural) {
    AppendNatural(ToNfc(text, storage), key);
  } else if (const absl::string_view utc = UtcSpelling(text, storage); !utc.empty()) {
    AppendTime(utc, text, order, key);
  } else {
    AppendBytes(ToNfc(text, storage), key);
  }
  Put(kEnd, key);
}

void AppendAscending(Value value, const KeyOrder& order, std::string& key) {
  switch (value.kind()) {
    case Kind::kBool:
      return Put(value.is_true() ? kTrue : kFalse, key);
    case Kind::kNumber:
      return AppendNumber(value.text(), key);
    case Kind::kText:
      return AppendText(value.text(), order, key);
    case Kind::kArray:
      Put(kArray, key);
      for (const Value item : value.items()) AppendAscending(item, order, key);
      return Put(kEnd, key);
    case Kind::kObject: {
      std::vector<Field> fields(value.fields().begin(), value.fields().end());
      std::sort(fields.begin(), fields.end(),
                [](const Field& a, const Field& b) { return a.name.text() < b.name.text(); });
      Put(kObject, key);
      for (const Field& field : fields) {
        Put(kText, key);
        AppendBytes(field.name.text(), key);
        Put(kEnd, key);
        AppendAscending(field.value, order, key);
      }
      return Put(kEnd, key);
    }
    default:
      return Put(kNullLast, key);
  }
}

}  // namespace

void AppendKey(Value value, std::string& key, const KeyOrder& order) {
  if (value.is_nullish()) return Put(order.nulls_first ? kNullFirst : kNullLast, key);
  const size_t begin = key.size();
  AppendAscending(value, order, key);
  if (order.descending) InvertFrom(begin, key);
}

std::string KeyOf(Value value, const KeyOrder& order) {
  std::string key;
  AppendKey(value, key, order);
  return key;
}

int CompareIgnoringTies(Value a, Value b) {
  if (a.is_number() && b.is_number()) return CompareNumbers(a.text(), b.text());
  if (!a.is_text() || !b.is_text())
    return KeyOf(a, {.ignores_ties = true}).compare(KeyOf(b, {.ignores_ties = true}));
  const auto ordered = [](absl::string_view text, std::string& storage) {
    const absl::string_view utc = UtcSpelling(text, storage);
    return utc.empty() ? ToNfc(text, storage) : utc;
  };
  std::string a_storage;
  std::string b_storage;
  return ordered(a.text(), a_storage).compare(ordered(b.text(), b_storage));
}

int Compare(Value a, Value b) {
  if (a.is_container() || b.is_container()) return KeyOf(a).compare(KeyOf(b));
  const int order = CompareIgnoringTies(a, b);
  if (order != 0 || !a.is_text()) return order;
  std::string a_storage;
  std::string b_storage;
  return ToNfc(a.text(), a_storage).compare(ToNfc(b.text(), b_storage));
}

bool Equal(Value a, Value b) {
  if (a.kind() != b.kind()) return a.is_nullish() && b.is_nullish();
  if (!a.is_container() && a.text() == b.text()) return true;
  if (!a.is_text()) return Compare(a, b) == 0;
  std::string a_storage;
  std::string b_storage;
  return ToNfc(a.text(), a_storage) == ToNfc(b.text(), b_storage);
}

bool IsBlank(Value value) {
  return value.is_nullish() || (value.is_text() && Trim(value.text()).empty());
}

}  // namespace sluice

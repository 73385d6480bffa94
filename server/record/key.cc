#include "record/key.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "record/enumeration.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"
#include "record/numbers/digits.h"
#include "record/utc_spelling.h"

namespace sluice {
namespace {

// The first byte of a key. Inverted, each stays between the two nulls.
enum KeyTag : uint8_t {
  kEndTag = 0x00,  // Of a text, a number's digits, an array or an object.
  kNullFirst = 0x01,
  kTieBreak = 0x01,  // Ends a time's UTC spelling.
  kFalseTag = 0x10,
  kTrueTag,
  kNegativeTag,
  kZeroTag,
  kPositiveTag,
  kTextTag,
  kArrayTag,
  kObjectTag,
  kNullLast = 0xFF,
};

void Put(uint8_t byte, Buffer& key) { key.Append(static_cast<char>(byte)); }

void InvertFrom(size_t begin, Buffer& key) {
  for (size_t at = begin; at < key.size(); ++at)
    key.data()[at] = static_cast<char>(~key.data()[at]);
}

// A whole number without leading zeros: the longer is the larger.
void AppendWhole(absl::string_view digits, Buffer& key) {
  if (digits.size() < 0xFF) {
    Put(digits.size(), key);
  } else {
    Put(0xFF, key);
    for (int shift = 24; shift >= 0; shift -= 8) Put(digits.size() >> shift, key);
  }
  key.Append(digits);
}

constexpr int64_t kNearPoint = 0x7F;

// Two digits a byte, passing over a point. They neither start nor end with a zero.
char* WriteDigits(absl::string_view digits, char* out) {
  for (size_t at = 0; at < digits.size();) {
    const auto next = [&] {
      at += at < digits.size() && digits[at] == '.' ? 1 : 0;
      return at < digits.size() ? digits[at++] & 0xF : 0;
    };
    const int tens = next();
    *out++ = static_cast<char>(1 + tens * 10 + next());
  }
  *out++ = kEndTag;
  return out;
}

// These two are for spellings with no exponent that are not between -1 and 1. False for any other.

[[gnu::always_inline]] inline bool AppendShortNumber(absl::string_view spelling, bool inverts,
                                                     Buffer& key) {
  const bool is_negative = spelling.front() == '-';
  spelling.remove_prefix(is_negative ? 1 : 0);
  const std::optional<ShortDigits> number = ShortDigits::Of(spelling);
  if (!number || spelling.front() == '0') return false;
  // As WriteDigits() does.
  const int pairs = (static_cast<int>(std::bit_width(number->digits)) + 15) / 16;
  uint64_t bytes = ShortDigits::Pairs(number->digits);
  bytes = (bytes | bytes >> 8) & 0x0000FFFF0000FFFF;
  bytes = static_cast<uint32_t>(bytes | bytes >> 16) + (uint64_t{0x01010101} >> 8 * (4 - pairs));
  bytes = bytes << 8 | (0x80 + number->point);
  bytes = is_negative ? ~bytes << 8 | kNegativeTag : bytes << 8 | kPositiveTag;
  char* out = key.Reserve(sizeof bytes);
  StoreAt(out, inverts ? ~bytes : bytes);
  key.Commit(out + 3 + pairs);
  return true;
}

bool AppendUsualNumber(absl::string_view spelling, Buffer& key) {
  const bool is_negative = absl::ConsumePrefix(&spelling, "-");
  if (spelling[0] == '0' || spelling.size() >= kNearPoint) return false;
  size_t point = spelling.size();
  for (size_t at = 1; at < spelling.size(); ++at) {
    if (spelling[at] > '9') return false;
    if (spelling[at] == '.') point = at;
  }
  while (spelling.back() <= '0') spelling.remove_suffix(1);
  char* out = key.Reserve(spelling.size() + 3);
  const size_t magnitude = key.size() + 1;
  out[0] = static_cast<char>(is_negative ? kNegativeTag : kPositiveTag);
  out[1] = static_cast<char>(0x80 + point);
  key.Commit(WriteDigits(spelling, out + 2));
  if (is_negative) InvertFrom(magnitude, key);
  return true;
}

void AppendNumber(absl::string_view spelling, Buffer& key) {
  if (AppendUsualNumber(spelling, key)) return;
  const Digits number = Digits::Parse(spelling);
  if (number.is_zero()) return Put(kZeroTag, key);
  Put(number.negative ? kNegativeTag : kPositiveTag, key);
  const size_t magnitude = key.size();

  if (std::abs(number.point) < kNearPoint) {
    Put(0x80 + number.point, key);
  } else {
    const size_t point = key.size();
    Put(0xFF, key);
    AppendWhole(number.is_huge() ? number.huge_point : absl::StrCat(std::abs(number.point)), key);
    if (number.point < 0) InvertFrom(point, key);
  }
  key.Commit(WriteDigits(number.digits, key.Reserve(number.digits.size() + 1)));
  if (number.negative) InvertFrom(magnitude, key);
}

// UTF-8 sorts by code point and never uses 0xFF, so adding two to each byte frees the two ends.
void AppendBytes(absl::string_view text, Buffer& key) {
  char* out = key.Reserve(text.size());
  const auto write_eight = [&](size_t at) {
    StoreAt(out + at, LoadAt<uint64_t>(text.data() + at) + 0x0202020202020202);
  };
  if (text.size() < 8) {
    for (size_t at = 0; at < text.size(); ++at) out[at] = static_cast<char>(text[at] + 2);
  } else {
    for (size_t at = 0; at + 8 < text.size(); at += 8) write_eight(at);
    write_eight(text.size() - 8);
  }
  key.Commit(out + text.size());
}

void AppendNatural(absl::string_view text, Buffer& key) {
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
void AppendTime(absl::string_view utc, absl::string_view text, const KeyOrder& order, Buffer& key) {
  AppendBytes(utc, key);
  if (order.ignores_ties) return;
  Put(kTieBreak, key);
  const bool is_start = absl::ConsumePrefix(&text, utc);
  Put(is_start ? 2 : (text < utc ? 1 : 3), key);
  AppendBytes(text, key);
}

void AppendText(absl::string_view text, const KeyOrder& order, Buffer& key) {
  Put(kTextTag, key);
  if (order.collation != nullptr) return order.collation->AppendKey(text, key);
  std::string storage;
  if (order.natural) {
    AppendNatural(ToNfc(text, storage), key);
  } else if (const absl::string_view utc = UtcSpelling(text, storage); !utc.empty()) {
    AppendTime(utc, text, order, key);
  } else {
    AppendBytes(IsAscii(text) ? text : ToNfc(text, storage), key);
  }
  Put(kEndTag, key);
}

[[gnu::noinline]] void AppendAscending(Value value, const KeyOrder& order, Buffer& key) {
  if (order.numbers_enums) value = Ordinal(value);
  switch (value.kind()) {
    case Kind::kBool:
      return Put(value.is_true() ? kTrueTag : kFalseTag, key);
    case Kind::kNumber: {
      std::array<char, kMaxBinarySpelling> spelling;
      return AppendNumber(value.is_binary() ? SpellBinary(value, spelling.data()) : value.text(),
                          key);
    }
    case Kind::kText:
      return AppendText(value.text(), order, key);
    case Kind::kArray:
      Put(kArrayTag, key);
      for (const Value item : value.items()) AppendAscending(item, order, key);
      return Put(kEndTag, key);
    case Kind::kObject: {
      FieldList fields(value.fields().begin(), value.fields().end());
      SortByName(fields);
      Put(kObjectTag, key);
      for (const Field& field : fields) {
        Put(kTextTag, key);
        AppendBytes(field.name.text(), key);
        Put(kEndTag, key);
        AppendAscending(field.value, order, key);
      }
      return Put(kEndTag, key);
    }
    default:
      return Put(kNullLast, key);
  }
}

int CompareKeys(Value a, Value b, const KeyOrder& order) {
  return KeyOf(a, order).compare(KeyOf(b, order));
}

bool IsAlias(Value text, Value of) {
  return of.is_enum() && !text.is_enum() && of.enumeration().Find(text.text()).Is(of);
}

}  // namespace

void AppendKey(Value value, Buffer& key, const KeyOrder& order) {
  if (value.is_number() && !value.is_binary() &&
      AppendShortNumber(value.text(), order.descending, key))
    return;
  // Text of up to eight bytes is too short to be a time.
  if (const absl::string_view text = value.text(); value.is_text() && text.size() - 1 < 8 &&
                                                   !value.is_enum() && !order.natural &&
                                                   order.collation == nullptr) {
    if (const uint64_t word = LoadShort(text); (word & kTopBits) == 0) {
      const uint64_t inverse = order.descending ? ~uint64_t{0} : 0;
      char* const out = key.Reserve(2 + sizeof word);
      out[0] = static_cast<char>(kTextTag ^ inverse);
      StoreAt(out + 1, (word + 0x0202020202020202) ^ inverse);
      out[1 + text.size()] = static_cast<char>(kEndTag ^ inverse);
      return key.Commit(out + 2 + text.size());
    }
  }
  if (value.is_nullish()) return Put(order.nulls_first ? kNullFirst : kNullLast, key);
  const size_t begin = key.size();
  AppendAscending(value, order, key);
  if (order.descending) InvertFrom(begin, key);
}

std::string KeyOf(Value value, const KeyOrder& order) {
  Buffer key;
  AppendKey(value, key, order);
  return std::string(key.view());
}

int CompareIgnoringTies(Value a, Value b) {
  a = Ordinal(a);
  b = Ordinal(b);
  if (a.is_number() && b.is_number()) return CompareNumbers(a, b);
  if (!a.is_text() || !b.is_text())
    return CompareKeys(a, b, {.ignores_ties = true, .numbers_enums = true});
  const auto ordered = [](absl::string_view text, std::string& storage) {
    const absl::string_view utc = UtcSpelling(text, storage);
    return utc.empty() ? ToNfc(text, storage) : utc;
  };
  std::string a_storage;
  std::string b_storage;
  return ordered(a.text(), a_storage).compare(ordered(b.text(), b_storage));
}

int Compare(Value a, Value b) {
  if (a.is_container() || b.is_container()) return CompareKeys(a, b, {.numbers_enums = true});
  const int order = CompareIgnoringTies(a, b);
  if (order != 0 || !Ordinal(a).is_text()) return order;
  return CompareNormalized(a.text(), b.text());
}

bool Equal(Value a, Value b) {
  if (a.kind() != b.kind()) return a.is_nullish() && b.is_nullish();
  if (a.is_number()) return CompareNumbers(a, b) == 0;
  if (a.is_container()) return CompareKeys(a, b, {}) == 0;
  return AreEquivalent(a.text(), b.text()) || IsAlias(a, b) || IsAlias(b, a);
}

}  // namespace sluice

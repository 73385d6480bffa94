#include <bit>
#include <charconv>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/messages/scalars.h"
#include "record/cell.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"
#include "record/numbers/digits.h"

namespace sluice {
namespace {

template <typename Number>
bool ParseAll(absl::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

// The conversion of one value. Each method is false if it has found a fault.
class Conversion {
 public:
  Conversion(Value value, WireValue& wire, std::string& fault)
      : value_(value), wire_(wire), fault_(fault) {}

  template <typename Integer>
  bool Whole(absl::string_view type, bool zigzags = false) {
    Integer number = 0;
    if (!SpellsNumber()) return RefuseAsNumber();
    if (!ParseAll(value_.text(), number) && !ParseUnusual(type, number)) return false;
    wire_.number = zigzags ? ZigZag(number) : static_cast<uint64_t>(number);
    return true;
  }

  template <typename Real, typename Bits>
  bool Floating(absl::string_view type) {
    Real number = 0;
    const absl::string_view text = value_.text();
    if (!SpellsNumber()) {
      if (!value_.is_text() || (text != "NaN" && text != "Infinity" && text != "-Infinity"))
        return RefuseAsNumber();
      ParseAll(text, number);
    } else if (!ParseAll(text, number)) {
      if (Digits::Parse(text).point > 0) return Refuse("is outside the range of ", type);
      number = text.front() == '-' ? -Real{0} : 0;
    }
    wire_.number = std::bit_cast<Bits>(number);
    return true;
  }

  bool Bool() {
    wire_.number = value_.is_true() ? 1 : 0;
    return value_.is_bool() || Refuse("is no boolean");
  }

  bool Enum(const FieldType& field) {
    const Enumeration& type = *field.enumeration;
    if (value_.is_null() && field.is_null) return true;
    if (value_.is_number()) {
      if (!Whole<int32_t>("an enum")) return false;
      if (!field.is_closed || !type.Find(static_cast<int32_t>(wire_.number)).is_missing())
        return true;
    } else if (value_.is_text()) {
      const Value named = type.Find(value_.text());
      if (named.is_missing()) return RefuseName(type);
      wire_.number = static_cast<int64_t>(named.enum_number());
      return true;
    }
    return Refuse("is no value of ", Code(type.name()));
  }

  bool String() {
    if (!value_.is_text()) return Refuse("is no text; convert it with `text(…)`");
    wire_.bytes = value_.text();
    return value_.is_plain_text() || IsValidUtf8(wire_.bytes) ||
           Refuse("has half a surrogate pair, which a string can't hold");
  }

  bool Bytes(Arena& arena) {
    std::string bytes;
    if (!value_.is_text() || (!absl::Base64Unescape(value_.text(), &bytes) &&
                              !absl::WebSafeBase64Unescape(value_.text(), &bytes)))
      return Refuse("is not Base64");
    wire_.bytes = arena.Copy(bytes);
    return true;
  }

 private:
  bool SpellsNumber() const {
    return value_.is_number() ||
           (value_.is_text() && !value_.is_cell() && IsJsonNumber(value_.text()));
  }

  // Such as 1.0, 1e3 and -0.
  template <typename Integer>
  [[gnu::noinline]] bool ParseUnusual(absl::string_view type, Integer& number) {
    constexpr int64_t kMaxDigits = 20;
    number = 0;
    const Digits parsed = Digits::Parse(value_.text());
    if (parsed.is_zero()) return true;
    if (!parsed.is_integer()) return Refuse("is not a whole number");
    return (parsed.point <= kMaxDigits &&
            ParseAll(absl::StrCat(parsed.negative ? "-" : "", parsed.digits,
                                  std::string(parsed.point - parsed.digits.size(), '0')),
                     number)) ||
           Refuse("is outside the range of ", type);
  }

  [[gnu::cold]] bool RefuseAsNumber() {
    return Refuse("is no number", value_.is_cell() ? HintOnDecimal(value_) : "");
  }

  [[gnu::cold]] bool RefuseName(const Enumeration& type) {
    return Refuse("is no value of ", Code(type.name()), Alternatives(value_.text(), type.Names()));
  }

  [[gnu::cold]] bool Refuse(const auto&... parts) {
    fault_ = absl::StrCat(Describe(value_), " ", parts...);
    return false;
  }

  const Value value_;
  WireValue& wire_;
  std::string& fault_;
};

}  // namespace

bool ToWire(const FieldType& field, Value value, Arena& arena, WireValue& wire,
            std::string& fault) {
  Conversion conversion(value, wire, fault);
  switch (field.kind) {
    case ElementKind::kInt32:
    case ElementKind::kSfixed32:
    case ElementKind::kSint32:
      return conversion.Whole<int32_t>("int32", field.kind == ElementKind::kSint32);
    case ElementKind::kInt64:
    case ElementKind::kSfixed64:
    case ElementKind::kSint64:
      return conversion.Whole<int64_t>("int64", field.kind == ElementKind::kSint64);
    case ElementKind::kUint32:
    case ElementKind::kFixed32:
      return conversion.Whole<uint32_t>("uint32");
    case ElementKind::kUint64:
    case ElementKind::kFixed64:
      return conversion.Whole<uint64_t>("uint64");
    case ElementKind::kBool:
      return conversion.Bool();
    case ElementKind::kEnum:
      return conversion.Enum(field);
    case ElementKind::kFloat:
      return conversion.Floating<float, uint32_t>("float");
    case ElementKind::kDouble:
      return conversion.Floating<double, uint64_t>("double");
    case ElementKind::kBytes:
      return conversion.Bytes(arena);
    default:
      return conversion.String();
  }
}

}  // namespace sluice

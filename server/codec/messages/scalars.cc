#include "codec/messages/scalars.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "absl/strings/escaping.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"
#include "record/numbers/digits.h"
#include "record/numbers/doubles.h"

namespace sluice {
namespace {

class ScalarFormat final : public Format {
 public:
  Value Expand(Value deferred, const FieldSet& /*reads*/, Arena& arena) const override {
    return ReadScalar(kind, WireValue::Of(kind, deferred.source().bytes), arena);
  }

  std::string WhyUnreadable(Value value) const override {
    return kind == ElementKind::kUncheckedString ? "a string that is not UTF-8"
                                                 : std::string(value.text());
  }

  ElementKind kind = ElementKind::kInt32;
};

Value Unsigned(uint64_t number, Arena& arena) {
  constexpr size_t kMaxSize = 20;
  char* begin = arena.Allocate(kMaxSize);
  const char* end = std::to_chars(begin, begin + kMaxSize, number).ptr;
  return Value::Number({begin, static_cast<size_t>(end - begin)});
}

int64_t UnZigZag(uint64_t number) { return static_cast<int64_t>(number >> 1 ^ -(number & 1)); }

Value Shortest(double number, Arena& arena) { return FromDouble(number, arena); }

Value Shortest(float number, Arena& arena) {
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr;
  return Digits::Parse({text.data(), static_cast<size_t>(end - text.data())}).ToValue(arena);
}

template <typename Real>
Value ReadReal(Real number, ElementKind kind, Arena& arena) {
  if (number == 0) return Value::Number(std::signbit(number) ? "-0" : "0");
  if (std::isfinite(number)) return Shortest(number, arena);
  return Value::Unreadable(std::isnan(number) ? "NaN"
                           : number > 0       ? "Infinity"
                                              : "-Infinity",
                           {arena.Copy(BytesOf(number)), &ScalarFormatOf(kind)}, arena);
}

}  // namespace

const Format& ScalarFormatOf(ElementKind kind) {
  using Formats = std::array<ScalarFormat, static_cast<size_t>(ElementKind::kMessage)>;
  static const Formats* const kFormats = [] {
    auto* formats = new Formats;
    for (size_t i = 0; i < formats->size(); ++i) (*formats)[i].kind = static_cast<ElementKind>(i);
    return formats;
  }();
  return (*kFormats)[static_cast<size_t>(kind)];
}

Value ReadScalar(ElementKind kind, WireValue wire, Arena& arena) {
  const auto low = static_cast<uint32_t>(wire.number);
  switch (kind) {
    case ElementKind::kInt32:
    case ElementKind::kSfixed32:
      return Value::Integer(static_cast<int32_t>(low), arena);
    case ElementKind::kInt64:
    case ElementKind::kSfixed64:
      return Value::Integer(static_cast<int64_t>(wire.number), arena);
    case ElementKind::kUint32:
    case ElementKind::kFixed32:
      return Value::Integer(low, arena);
    case ElementKind::kUint64:
    case ElementKind::kFixed64:
      return Unsigned(wire.number, arena);
    case ElementKind::kSint32:
      return Value::Integer(UnZigZag(low), arena);
    case ElementKind::kSint64:
      return Value::Integer(UnZigZag(wire.number), arena);
    case ElementKind::kBool:
      return Value::Bool(wire.number != 0);
    case ElementKind::kFloat:
      return ReadReal(std::bit_cast<float>(low), kind, arena);
    case ElementKind::kDouble:
      return ReadReal(std::bit_cast<double>(wire.number), kind, arena);
    case ElementKind::kBytes:
      return Value::PlainText(Base64(wire.bytes, arena));
    default:
      if (IsPlainAscii(wire.bytes)) return Value::PlainText(wire.bytes);
      return kind == ElementKind::kString || IsValidUtf8(wire.bytes)
                 ? Value::Text(wire.bytes, arena)
                 : UnreadableBytes({wire.bytes, &ScalarFormatOf(kind)}, arena);
  }
}

absl::string_view Base64(absl::string_view bytes, Arena& arena) {
  return arena.Copy(absl::Base64Escape(bytes));
}

}  // namespace sluice

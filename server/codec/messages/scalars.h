// One element that is no message, between the wire and a Value.
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "codec/messages/types.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// A varint's number or a fixed one's bits, or else bytes.
struct WireValue {
  // `source` has been validated, and has no tag and no length.
  static WireValue Of(ElementKind kind, absl::string_view source) {
    const char* at = source.data();
    switch (WireTypeOf(kind)) {
      case WireType::kVarint:
        return {ReadVarint(at)};
      case WireType::kFixed32:
        return {LoadAt<uint32_t>(at)};
      case WireType::kFixed64:
        return {LoadAt<uint64_t>(at)};
      default:
        return {.bytes = source};
    }
  }

  bool is_zero() const { return number == 0 && bytes.empty(); }

  uint64_t number = 0;
  absl::string_view bytes;
};

constexpr uint64_t ZigZag(int64_t number) {
  return static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
}

// For any kind but an enum, a message and a group.
const Format& ScalarFormatOf(ElementKind kind);
Value ReadScalar(ElementKind kind, WireValue wire, Arena& arena);

// The result may point into `wire.bytes`.
inline Value ReadScalar(const FieldType& field, WireValue wire, Arena& arena) {
  if (field.enumeration == nullptr) return ReadScalar(field.kind, wire, arena);
  return field.is_null ? Value::Null()
                       : field.enumeration->ValueOf(static_cast<int32_t>(wire.number), arena);
}

// False, with the reason in `fault`, if the field can't hold `value`, which is not deferred.
bool ToWire(const FieldType& field, Value value, Arena& arena, WireValue& wire, std::string& fault);

absl::string_view Base64(absl::string_view bytes, Arena& arena);

// For bytes that are no value, such as a string that isn't UTF-8.
inline Value UnreadableBytes(SourceBytes source, Arena& arena) {
  return Value::Unreadable(Base64(source.bytes, arena), source, arena);
}

}  // namespace sluice

// The two encodings are one design with other field numbers. A value is a message with one field
// for each kind. An array is a list of those, and an object a list of entries of a name and a
// value.
//
// The SourceBytes of an array or object is its list, and that of any other value its whole message.
#pragma once

#include <cstdint>

#include "codec/wire.h"
#include "record/value.h"

namespace sluice {

// Protobuf parsers stop at 100 nested messages. A level takes three, and the envelope a few.
inline constexpr size_t kMaxTypedDepth = 30;

// sluice.v1.Record.
struct RecordDialect {
  static const Format& format();

  static constexpr bool kIsStruct = false;
  static constexpr uint32_t kName = WireTag(2, WireType::kBytes);
  static constexpr uint32_t kValue = WireTag(1, WireType::kBytes);

  static constexpr uint32_t kNull = WireTag(1, WireType::kVarint);
  static constexpr uint32_t kBool = WireTag(2, WireType::kVarint);
  static constexpr uint32_t kInteger = WireTag(3, WireType::kVarint);
  static constexpr uint32_t kDouble = WireTag(4, WireType::kFixed64);
  static constexpr uint32_t kDecimal = WireTag(5, WireType::kBytes);
  static constexpr uint32_t kText = WireTag(6, WireType::kBytes);
  static constexpr uint32_t kArray = WireTag(7, WireType::kBytes);
  static constexpr uint32_t kObject = WireTag(8, WireType::kBytes);
};

// google.protobuf.Struct.
struct StructDialect {
  static const Format& format();

  static constexpr bool kIsStruct = true;
  static constexpr uint32_t kName = WireTag(1, WireType::kBytes);
  static constexpr uint32_t kValue = WireTag(2, WireType::kBytes);

  static constexpr uint32_t kNull = WireTag(1, WireType::kVarint);
  static constexpr uint32_t kDouble = WireTag(2, WireType::kFixed64);
  static constexpr uint32_t kText = WireTag(3, WireType::kBytes);
  static constexpr uint32_t kBool = WireTag(4, WireType::kVarint);
  static constexpr uint32_t kObject = WireTag(5, WireType::kBytes);
  static constexpr uint32_t kArray = WireTag(6, WireType::kBytes);
  // It has neither, and no byte is these.
  static constexpr uint32_t kInteger = 0x100;
  static constexpr uint32_t kDecimal = 0x101;
};

}  // namespace sluice

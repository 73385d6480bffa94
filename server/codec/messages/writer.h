#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "base/buffer.h"
#include "codec/chunk.h"
#include "codec/messages/scalars.h"
#include "codec/messages/types.h"

namespace sluice {

// The writing of one record as a message. What it remembers as bytes of the wanted type is copied.
class MessageWriter {
 public:
  MessageWriter(const CodecTools& tools, Buffer& out) : tools_(tools), out_(out) {}

  // As an Encoder.
  absl::Status Record(const MessageType& type, Value record);
  // The unknown fields that had no place in it.
  size_t lost_fields() const { return lost_fields_; }

 private:
  // Each of these appends, and is false if it has found a fault.

  // With a tag, and a length or an end tag.
  bool Nested(uint32_t tag, const MessageType& type, Value value);
  bool Message(const MessageType& type, Value value);
  // `fields` are all of the object's, or those of an Any but its `@type`.
  bool Object(const MessageType& type, Value object, std::span<const Field> fields);
  // For an unchanged message with more fields, if those can simply follow its bytes.
  static bool CanAppend(const MessageType& type, Value object);
  bool OfField(const FieldType& field, Value value);
  bool Repeated(const FieldType& field, Value value);
  bool Entry(const FieldType& field, const Field& entry);
  // One value with its tag.
  bool Element(const FieldType& field, Value value, bool omits_zero);
  bool Scalar(const FieldType& field, Value value, WireValue& wire);
  void Append(ElementKind kind, WireValue wire);

  // In well_known_writer.cc.
  bool WellKnown(const MessageType& type, Value value);
  bool Time(const MessageType& type, Value value);
  bool FieldMask(const MessageType& type, Value text);
  bool Any(const MessageType& type, Value object);

  // It is not deferred, though its parts may be.
  Value Opened(Value value) const;
  bool Refuse(std::string fault);
  bool RefuseValue(Value value, absl::string_view wanted);
  bool RefuseName(const MessageType& type, absl::string_view name);
  bool RefuseSecond(const FieldType& field, std::span<const Field> up_to_it);
  bool RefuseIncomplete(const MessageType& type, std::span<const Field> fields);
  // These add to the path of a fault.
  bool FailIn(absl::string_view name);
  bool FailAt(size_t index);

  const CodecTools& tools_;
  Buffer& out_;
  size_t lost_fields_ = 0;
  std::string fault_;
  std::string path_;
};

}  // namespace sluice

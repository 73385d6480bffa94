// The tables that reading and writing go by, built once from the descriptors. All are immutable,
// and belong to a TypeSet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "codec/messages/type_set.h"
#include "codec/wire.h"
#include "record/enumeration.h"
#include "record/value.h"

namespace sluice {

// What one element of a field is.
enum class ElementKind : uint8_t {
  kInt32,
  kInt64,
  kUint32,
  kUint64,
  kSint32,
  kSint64,
  kBool,
  kEnum,
  kFixed32,
  kSfixed32,
  kFloat,
  kFixed64,
  kSfixed64,
  kDouble,
  kString,
  kUncheckedString,  // Of proto2, which need not be UTF-8.
  kBytes,
  kMessage,
  kGroup,
};

constexpr WireType WireTypeOf(ElementKind kind) {
  if (kind <= ElementKind::kEnum) return WireType::kVarint;
  if (kind <= ElementKind::kFloat) return WireType::kFixed32;
  if (kind <= ElementKind::kDouble) return WireType::kFixed64;
  return kind == ElementKind::kGroup ? WireType::kStartGroup : WireType::kBytes;
}

// As a format it is that of a repeated field, whose source is its occurrences with their tags.
struct FieldType final : Format {
  FieldType() : Format(/*has_schema=*/true) {}

  Value Expand(Value deferred, const FieldSet& reads, Arena& arena) const override;
  std::string WhyUnreadable(Value value) const override;

  Value name;
  // What a record holds while it isn't on the wire: missing if it has presence.
  Value unset;
  // How it is deferred. The format is null if its kind depends on its content, or decoding is free.
  const Format* deferred_format = nullptr;
  Kind deferred_kind = Kind::kMissing;

  ElementKind kind = ElementKind::kInt32;
  bool is_repeated = false;
  bool is_packed = false;
  bool is_map = false;
  bool is_required = false;
  // An enum of proto2, which takes only the numbers that it declares.
  bool is_closed = false;
  // A google.protobuf.NullValue, which is read as null.
  bool is_null = false;
  // Of one element.
  uint32_t tag = 0;
  // Its place among its message's fields.
  uint32_t index = 0;
  // Its oneof's, which come after those. Its own if it is in none.
  uint32_t oneof_index = 0;
  // The format of one element, whose source has no tag and no length. Null for an enum.
  const Format* element_format = nullptr;
  const MessageType* message = nullptr;
  const Enumeration* enumeration = nullptr;
  const MessageType* owner = nullptr;
  // Missing unless it declares one.
  Value declared_default;
};

// What a walk does at one tag.
struct Action {
  enum Operation : uint8_t {
    kUnknown,
    kVarint,
    kFixed32,
    kFixed64,
    kBytes,
    kString,
    kMessage,
    kGroup,
    kClosedEnum,
    kClosedEnumEntry,
    kPackedVarints,
    kPackedFixed32,
    kPackedFixed64,
    kPackedClosedEnums,
  };

  Operation operation : 7 = kUnknown;
  // It is a single scalar outside any oneof, so that the last occurrence is all that counts.
  bool overwrites : 1 = false;
  uint32_t field : 24 = 0;
};

// As a format, its source is a message's bytes.
class MessageType final : public Format {
 public:
  // What it is as a value.
  enum class Form : uint8_t {
    kObject,
    kFieldMask,  // An object, which may also be written as text.
    kAny,
    kTimestamp,
    kDuration,
    kWrapper,  // That of its only field. Struct and ListValue are so too.
    kValue,
  };

  MessageType() : Format(/*has_schema=*/true) {}

  Value Expand(Value deferred, const FieldSet& reads, Arena& arena) const override;
  std::string WhyUnreadable(Value value) const override;
  bool Declares(absl::string_view field_name) const override;
  Value DefaultOf(absl::string_view field_name) const override;

  Action ActionAt(uint32_t tag) const {
    return tag < dense_actions.size() ? dense_actions[tag] : SparseActionAt(tag);
  }
  // By its own name or that in protobuf's JSON. Null if there is none.
  const FieldType* FindField(absl::string_view field_name) const {
    const auto found = fields_by_name.find(field_name);
    return found == fields_by_name.end() ? nullptr : found->second;
  }
  // The type that an Any's URL names, or null.
  const MessageType* FindByUrl(absl::string_view url) const;
  bool is_plain() const { return form <= Form::kFieldMask; }

  std::vector<Action> dense_actions;
  // As declared, and then the extensions.
  std::span<const FieldType> fields;
  // The fields and the oneofs.
  size_t slots = 0;
  // The bits of its required fields' indexes, which tell nothing if it has over 64 fields.
  uint64_t required_bits = 0;
  Form form = Form::kObject;
  // Missing for kValue.
  Kind kind = Kind::kObject;
  // The levels of nesting that it adds itself, and with its repeated fields.
  uint8_t levels = 1;
  uint8_t least_depth = 1;
  // Whether any of its fields is a message, a group or a map.
  bool has_messages = false;
  bool has_defaults = false;
  bool is_map_entry = false;
  size_t required_count = 0;
  absl::string_view name;
  const TypeSet* set = nullptr;
  absl::flat_hash_map<uint32_t, Action> sparse_actions;
  absl::flat_hash_map<absl::string_view, const FieldType*> fields_by_name;

 private:
  Action SparseActionAt(uint32_t tag) const;
};

}  // namespace sluice

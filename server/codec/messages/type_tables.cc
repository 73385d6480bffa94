#include "codec/messages/type_tables.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/str_cat.h"
#include "codec/messages/scalars.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;
using Form = MessageType::Form;

bool IsProto3(const pb::FieldDescriptor& field) {
  return field.file()->syntax() == pb::FileDescriptor::SYNTAX_PROTO3;
}

ElementKind KindOf(const pb::FieldDescriptor& field) {
  using enum ElementKind;
  // In the order of FieldDescriptor::Type, which starts at 1.
  constexpr std::array kKinds = {kDouble,  kFloat, kInt64,    kUint64,   kInt32,   kFixed64,
                                 kFixed32, kBool,  kString,   kGroup,    kMessage, kBytes,
                                 kUint32,  kEnum,  kSfixed32, kSfixed64, kSint32,  kSint64};
  const ElementKind kind = kKinds[field.type() - 1];
  return kind == kString && !IsProto3(field) ? kUncheckedString : kind;
}

Kind KindOfScalar(ElementKind kind) {
  if (kind == ElementKind::kBool) return Kind::kBool;
  return WireTypeOf(kind) == WireType::kBytes ? Kind::kText : Kind::kNumber;
}

void SetForm(const pb::Descriptor& descriptor, MessageType& type) {
  const auto set = [&](Form form, Kind kind, uint8_t levels) {
    type.form = form;
    type.kind = kind;
    type.levels = levels;
  };
  // It is no level of its own: its map is.
  type.is_map_entry = descriptor.options().map_entry() && descriptor.field_count() == 2;
  if (type.is_map_entry) type.levels = 0;
  if (descriptor.file()->package() != "google.protobuf") return;
  const absl::string_view name = descriptor.full_name();
  if (name == "google.protobuf.FieldMask") set(Form::kFieldMask, Kind::kObject, 1);
  if (name == "google.protobuf.Any") set(Form::kAny, Kind::kObject, 1);
  if (name == "google.protobuf.Timestamp") set(Form::kTimestamp, Kind::kText, 0);
  if (name == "google.protobuf.Duration") set(Form::kDuration, Kind::kNumber, 0);
  if (name == "google.protobuf.Struct") set(Form::kWrapper, Kind::kObject, 0);
  if (name == "google.protobuf.ListValue") set(Form::kWrapper, Kind::kArray, 0);
  if (name == "google.protobuf.Value") set(Form::kValue, Kind::kMissing, 0);
  if (descriptor.file()->name() == "google/protobuf/wrappers.proto")
    set(Form::kWrapper, KindOfScalar(KindOf(*descriptor.field(0))), 0);
}

// A scalar's default, whether or not it declares one.
WireValue DefaultOf(const pb::FieldDescriptor& field, ElementKind kind) {
  const auto integer = [&](int64_t number) {
    const bool zigzags = kind == ElementKind::kSint32 || kind == ElementKind::kSint64;
    return WireValue{zigzags ? ZigZag(number) : static_cast<uint64_t>(number)};
  };
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return integer(field.default_value_int32());
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return integer(field.default_value_int64());
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return {field.default_value_uint32()};
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return {field.default_value_uint64()};
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return {std::bit_cast<uint32_t>(field.default_value_float())};
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return {std::bit_cast<uint64_t>(field.default_value_double())};
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return integer(field.default_value_bool() ? 1 : 0);
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return integer(field.default_value_enum()->number());
    default:
      return {.bytes = field.default_value_string()};
  }
}

Action::Operation OperationOf(const pb::FieldDescriptor& descriptor, const FieldType& field) {
  if (field.is_closed) return Action::kClosedEnum;
  if (field.is_map && !IsProto3(descriptor) &&
      descriptor.message_type()->field(1)->enum_type() != nullptr)
    return Action::kClosedEnumEntry;
  if (field.kind == ElementKind::kString) return Action::kString;
  if (field.kind == ElementKind::kMessage) return Action::kMessage;
  constexpr std::array kByWireType = {Action::kVarint, Action::kFixed64, Action::kBytes,
                                      Action::kGroup,  Action::kUnknown, Action::kFixed32};
  return kByWireType[static_cast<size_t>(WireTypeOf(field.kind))];
}

Action::Operation PackedOperationOf(Action::Operation single) {
  if (single == Action::kClosedEnum) return Action::kPackedClosedEnums;
  if (single == Action::kVarint) return Action::kPackedVarints;
  return single == Action::kFixed32 ? Action::kPackedFixed32 : Action::kPackedFixed64;
}

void AddActions(const pb::FieldDescriptor& descriptor, const FieldType& field, MessageType& type) {
  const auto add = [&](uint32_t tag, Action action) {
    (tag < type.dense_actions.size() ? type.dense_actions[tag] : type.sparse_actions[tag]) = action;
  };
  const Action::Operation operation = OperationOf(descriptor, field);
  const bool overwrites =
      !field.is_repeated && field.message == nullptr && field.oneof_index == field.index;
  add(field.tag, {operation, overwrites, field.index});
  if (descriptor.is_packable()) {
    add(WireTag(descriptor.number(), WireType::kBytes),
        {PackedOperationOf(operation), false, field.index});
  }
}

std::vector<const pb::FieldDescriptor*> FieldsOf(const pb::Descriptor& descriptor) {
  std::vector<const pb::FieldDescriptor*> fields;
  // The extensions of a MessageSet have a wire format of their own, and stay unknown.
  if (descriptor.extension_range_count() > 0 && !descriptor.options().message_set_wire_format())
    descriptor.file()->pool()->FindAllExtensions(&descriptor, &fields);
  std::ranges::sort(fields, {}, [](const pb::FieldDescriptor* field) { return field->number(); });
  fields.insert(fields.begin(), descriptor.field_count(), nullptr);
  for (int i = 0; i < descriptor.field_count(); ++i) fields[i] = descriptor.field(i);
  return fields;
}

}  // namespace

TypeTables::TypeTables(std::span<const pb::Descriptor* const> descriptors, const TypeSet& set) {
  for (const pb::Descriptor* descriptor : descriptors) {
    MessageType& type = messages_[descriptor->full_name()];
    type.name = descriptor->full_name();
    type.set = &set;
    SetForm(*descriptor, type);
  }
  for (const pb::Descriptor* descriptor : descriptors)
    AddFields(*descriptor, messages_.at(descriptor->full_name()));
}

void TypeTables::AddFields(const pb::Descriptor& descriptor, MessageType& type) {
  const std::vector<const pb::FieldDescriptor*> declared = FieldsOf(descriptor);
  const size_t count = declared.size();
  std::vector<FieldType>& fields = fields_.emplace_back(count);
  type.fields = fields;
  type.slots = count + descriptor.real_oneof_decl_count();
  type.least_depth = type.levels;
  size_t last_dense = 0;
  for (const pb::FieldDescriptor* field : declared) {
    if (const size_t number = field->number(); number <= 2 * count + 16)
      last_dense = std::max(last_dense, number);
  }
  type.dense_actions.resize(WireTag(last_dense + 1, WireType::kVarint));

  for (uint32_t i = 0; i < count; ++i) {
    FieldType& field = fields[i];
    const pb::OneofDescriptor* oneof = declared[i]->real_containing_oneof();
    field.owner = &type;
    field.index = i;
    field.oneof_index = oneof == nullptr ? i : count + oneof->index();
    Describe(*declared[i], field);
    AddActions(*declared[i], field, type);
    type.fields_by_name[field.name.text()] = &field;
    if (!declared[i]->is_extension())
      type.fields_by_name.try_emplace(declared[i]->json_name(), &field);
    if (field.is_repeated) type.least_depth = type.levels + 1;
    if (!field.declared_default.is_missing()) type.has_defaults = true;
    if (declared[i]->message_type() != nullptr) type.has_messages = true;
    if (field.is_required) ++type.required_count;
    // An entry's message may have required fields of its own.
    if (field.is_required || (type.is_map_entry && field.message != nullptr))
      type.required_bits |= uint64_t{1} << i % 64;
  }
}

void TypeTables::Describe(const pb::FieldDescriptor& descriptor, FieldType& field) {
  field.name = Value::PlainText(descriptor.is_extension()
                                    ? arena_.Copy(absl::StrCat("[", descriptor.full_name(), "]"))
                                    : descriptor.name());
  field.kind = KindOf(descriptor);
  field.tag = WireTag(descriptor.number(), WireTypeOf(field.kind));
  field.is_repeated = descriptor.is_repeated();
  field.is_packed = descriptor.is_packed();
  field.is_map = descriptor.is_map();
  field.is_required = descriptor.is_required();
  if (const pb::Descriptor* message = descriptor.message_type()) {
    field.element_format = field.message = &messages_.at(message->full_name());
    field.deferred_kind = field.message->kind;
  } else if (const pb::EnumDescriptor* enumeration = descriptor.enum_type()) {
    field.enumeration = &EnumOf(*enumeration);
    field.is_null = enumeration->full_name() == "google.protobuf.NullValue";
    field.is_closed = !IsProto3(descriptor);
  } else {
    field.element_format = &ScalarFormatOf(field.kind);
    field.deferred_kind = KindOfScalar(field.kind);
  }
  if (field.deferred_kind > Kind::kBool) field.deferred_format = field.element_format;

  if (field.is_repeated) {
    field.unset = field.is_map ? empty_object_ : empty_array_;
    field.deferred_kind = field.unset.kind();
    field.deferred_format = &field;
  } else if (field.message == nullptr) {
    const auto initial = [&] {
      return ReadScalar(field, DefaultOf(descriptor, field.kind), arena_);
    };
    if (descriptor.has_default_value()) field.declared_default = initial();
    if (!descriptor.has_presence() || descriptor.containing_type()->options().map_entry())
      field.unset = initial();
  }
}

const Enumeration& TypeTables::EnumOf(const pb::EnumDescriptor& descriptor) {
  const auto [place, is_new] =
      enums_.try_emplace(descriptor.full_name(), descriptor.full_name(), descriptor.value_count());
  for (int i = 0; is_new && i < descriptor.value_count(); ++i)
    place->second.Add(descriptor.value(i)->name(), descriptor.value(i)->number(), arena_);
  return place->second;
}

}  // namespace sluice

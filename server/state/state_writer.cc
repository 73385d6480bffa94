#include "state/state_writer.h"

#include <array>

#include "base/status_macros.h"
#include "codec/messages/scalars.h"
#include "codec/messages/types.h"
#include "codec/messages/unknown_fields.h"
#include "record/numbers/decimal.h"

namespace sluice {

// Saved states hold these as numbers.
static_assert(Kind::kBool == Kind{2} && Kind::kNumber == Kind{3} && Kind::kText == Kind{4} &&
              Kind::kArray == Kind{5} && Kind::kObject == Kind{6});
static_assert(CellStyle::kPoint == CellStyle{1} && CellStyle::kPointOrComma == CellStyle{2} &&
              CellStyle::kGroupedPoint == CellStyle{3} && CellStyle::kGroupedComma == CellStyle{4});

void StateWriter::WriteNumber(uint64_t number) {
  std::array<char, kMaxVarintBytes> bytes{};
  WriteRaw({bytes.data(), static_cast<size_t>(WriteVarint(number, bytes.data()) - bytes.data())});
}

void StateWriter::WritePosition(int64_t position) { WriteNumber(ZigZag(position)); }

void StateWriter::WriteTime(Nanos time) {
  const Instant instant = Instant::Of(time);
  WriteNumber(ZigZag(instant.seconds));
  WriteNumber(instant.nanoseconds);
}

void StateWriter::WriteBytes(absl::string_view bytes) {
  WriteNumber(bytes.size());
  WriteRaw(bytes);
}

void StateWriter::WriteValue(Value value) {
  const Arena::Scope scope(evaluator().arena());
  const SourceBytes source = value.source();
  if (!value.is_deferred() && !value.is_unreadable() && source.bytes.empty())
    return WriteDecoded(value);
  if (source.format == nullptr && !value.is_cell()) {
    WriteTag(SavedTag::kJson);
    return WriteBytes(value.Json(evaluator().arena()));
  }
  if (TryWriteWire(SavedTag::kWire, source)) return;
  // The other formats have nothing to them but their values.
  WriteDecoded(value.is_deferred()
                   ? Expand(value, FieldSet::Whole(), evaluator().parser(), evaluator().arena())
                   : value);
}

bool StateWriter::TryWriteWire(SavedTag tag, SourceBytes source) {
  const auto* field = dynamic_cast<const FieldType*>(source.format);
  const auto* type =
      field != nullptr ? field->owner : dynamic_cast<const MessageType*>(source.format);
  if (type == nullptr) return false;
  WriteTag(tag);
  WriteBytes(type->name);
  WriteNumber(field == nullptr ? 0 : field->tag >> 3);
  WriteBytes(source.bytes);
  return true;
}

void StateWriter::WriteDecoded(Value value) {
  if (value.is_unreadable()) {
    const SourceBytes source = value.source();
    WriteTag(source.format == &ScalarFormatOf(ElementKind::kFloat)    ? SavedTag::kFloat
             : source.format == &ScalarFormatOf(ElementKind::kDouble) ? SavedTag::kDouble
                                                                      : SavedTag::kRawString);
    return WriteBytes(source.bytes);
  }
  if (value.is_enum()) {
    WriteTag(SavedTag::kEnum);
    WriteBytes(value.enumeration().name());
    return WriteNumber(static_cast<uint32_t>(value.enum_number()));
  }
  if (!value.is_container()) {
    WriteTag(value.is_cell() ? SavedTag::kCell : SavedTag::kJson);
    if (value.is_cell()) WriteNumber(static_cast<uint8_t>(value.cell_style()));
    Arena& arena = evaluator().arena();
    return WriteBytes(Spelled(value, arena).OrNull().Json(arena));
  }
  std::span<const Field> fields = value.fields();
  if (value.extends_origin()) {
    TryWriteWire(SavedTag::kExtendedWire, value.start());
    fields = fields.subspan(value.source_fields());
  } else if (value.has_origin()) {
    // The rest of the bytes that it came as may hold what a step has removed.
    TryWriteWire(SavedTag::kChangedWire,
                 {OnlyUnknownFields(value, evaluator().arena()), value.start().format});
    WriteFlag(value.has_unknown_fields());
  } else {
    WriteTag(value.is_array() ? SavedTag::kArray : SavedTag::kObject);
  }
  WriteNumber(value.items().size() + fields.size());
  for (const Value item : value.items()) WriteValue(item);
  for (const Field& field : fields) {
    WriteValue(field.name);
    WriteValue(field.value);
  }
}

void StateWriter::WritePacked(const char*& packed) {
  const Arena::Scope scope(evaluator().arena());
  WriteValue(evaluator().Unpack(packed, FieldSet::Empty()));
}

void StateWriter::WritePacked(absl::string_view packed) {
  const char* at = packed.data();
  WritePacked(at);
}

void StateWriter::WriteContent(const StateContent& content) {
  for (size_t number = 0; number < content.blocks() && status_.ok(); ++number) {
    const Arena::Scope scope(evaluator().arena());
    const absl::StatusOr<absl::string_view> block = content.ReadBlock(number, evaluator().arena());
    Fail(block.status());
    WriteRaw(block.value_or(""));
  }
}

void StateWriter::WriteRaw(absl::string_view bytes) {
  while (block_.size() + bytes.size() >= kStateBlockBytes) {
    const size_t room = kStateBlockBytes - block_.size();
    block_.Append(bytes.substr(0, room));
    bytes.remove_prefix(room);
    Drain();
  }
  block_.Append(bytes);
}

void StateWriter::Drain() {
  Fail(tools_.resources.cancellation.Check());
  if (status_.ok() && !block_.empty()) status_ = sink_(block_.view());
  block_.Clear();
}

absl::Status StateWriter::Finish() {
  Drain();
  return status_;
}

absl::Status WriteInto(StateContent& content, const StateTools& tools,
                       absl::FunctionRef<absl::Status(StateWriter&)> write) {
  StateWriter writer(tools, [&](absl::string_view bytes) { return content.Append(bytes); });
  RETURN_IF_ERROR(write(writer));
  RETURN_IF_ERROR(writer.Finish());
  return content.Seal();
}

}  // namespace sluice

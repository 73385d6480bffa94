#include "state/state_reader.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "codec/messages/reader.h"
#include "codec/messages/scalars.h"
#include "codec/messages/walker.h"
#include "record/fields.h"
#include "record/json/json_tokens.h"

namespace sluice {
namespace {

// A key, or a value with the names of its types, may take more than the JSON that it stands for.
size_t MostSavedBytes(const Limits& limits) { return 4 * limits.max_record + kMiB; }

constexpr absl::string_view kValueInState = "a value in the state";

}  // namespace

bool StateReader::Require(bool holds, absl::string_view fault) {
  if (!holds && ok()) {
    status_ = Failure(ProblemKind::kInput,
                      absl::StrCat("the state is corrupt: it has ", fault, " before byte ",
                                   content_.size() - left_ + 1, " of its content"));
  }
  return ok();
}

bool StateReader::FillBlock() {
  if (!Require(left_ > 0, "an early end")) return false;
  if (!block_.empty()) return true;
  block_arena_.Reset();
  const absl::StatusOr<absl::string_view> block = content_.ReadBlock(next_block_++, block_arena_);
  Fail(block.status());
  Fail(tools_.resources.cancellation.Check());
  block_ = block.value_or("");
  return ok();
}

uint64_t StateReader::ReadVarint() {
  uint64_t number = 0;
  for (int shift = 0; Require(shift < 63, "too long a number") && FillBlock(); shift += 7) {
    const auto byte = static_cast<uint8_t>(block_.front());
    block_.remove_prefix(1);
    --left_;
    number |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  return 0;
}

uint64_t StateReader::ReadNumber(uint64_t most) {
  const uint64_t number = ReadVarint();
  return Require(number <= most, "a number out of range") ? number : 0;
}

int64_t StateReader::ReadSigned(uint64_t most) {
  const uint64_t number = ReadNumber(2 * most);
  return static_cast<int64_t>(number >> 1 ^ -(number & 1));
}

int64_t StateReader::ReadPosition() { return ReadSigned(kMaxCount); }

Nanos StateReader::ReadTime() {
  const Instant instant{ReadSigned(kMaxCount),
                        static_cast<int32_t>(ReadNumber(kNanosInSecond - 1))};
  return Require(HasFourDigitYear(instant.seconds), "a time out of range") ? instant.nanos() : 0;
}

absl::string_view StateReader::ReadBytes() {
  const uint64_t size = ReadVarint();
  if (!Require(size <= left_, "an early end")) return "";
  if (size > MostSavedBytes(evaluator().limits())) {
    Fail(TooLarge(kValueInState, evaluator().limits()));
    return "";
  }
  char* const bytes = arena().Allocate(size);
  for (char* next = bytes; next != bytes + size && FillBlock();) {
    const absl::string_view some = block_.substr(0, bytes + size - next);
    next = CopyBytes(some, next);
    block_.remove_prefix(some.size());
    left_ -= some.size();
  }
  return {bytes, ok() ? size : 0};
}

std::string StateReader::ReadText() {
  const Arena::Scope scope(arena());
  const absl::string_view text = ReadBytes();
  return std::string(Require(IsValidUtf8(text), "text that is not UTF-8") ? text : "");
}

Value StateReader::ReadValue() {
  const uint64_t before = left_;
  const Value value = ReadNested(0);
  const Limits& limits = evaluator().limits();
  if (before - left_ > MostSavedBytes(limits)) Fail(TooLarge(kValueInState, limits));
  if (value.depth() > limits.max_depth) Fail(TooDeep(kValueInState, limits));
  return ok() ? value : Value::Null();
}

Value StateReader::ReadRecord() {
  const Value record = ReadValue();
  return Require(record.is_object(), "a record that is no object") ? record
                                                                   : Value::Object({}, arena());
}

Value StateReader::ReadNested(size_t depth) {
  if (depth > evaluator().limits().max_depth) Fail(TooDeep(kValueInState, evaluator().limits()));
  if (!evaluator().Fits(0, "the state")) Fail(evaluator().aborted());
  const auto tag = static_cast<SavedTag>(ReadNumber(static_cast<uint8_t>(SavedTag::kEnum)));
  switch (tag) {
    case SavedTag::kJson:
      return ReadJson();
    case SavedTag::kArray:
      return ReadArray(depth + 1);
    case SavedTag::kObject:
      return Value::ObjectInRoom(ReadFields(depth + 1));
    case SavedTag::kCell: {
      const uint64_t style = ReadNumber(static_cast<uint8_t>(CellStyle::kGroupedComma));
      const Value text = ReadJson();
      return Require(text.is_text(), "a cell that is no text")
                 ? text.AsCell(static_cast<CellStyle>(style))
                 : Value::Null();
    }
    case SavedTag::kWire:
      return ReadWire();
    case SavedTag::kChangedWire:
      return ReadChanged(depth + 1);
    case SavedTag::kExtendedWire:
      return ReadExtended(depth + 1);
    case SavedTag::kEnum:
      return ReadEnum();
    case SavedTag::kFloat:
    case SavedTag::kDouble:
    case SavedTag::kRawString:
      return ReadWireScalar(tag);
  }
  return Value::Null();
}

Value StateReader::ReadJson() {
  const absl::string_view json = ReadBytes();
  const Limits& limits = evaluator().limits();
  if (json.size() > limits.max_record) Fail(TooLarge(kValueInState, limits));
  if (!ok()) return Value::Null();
  const Value value = evaluator().parser().Parse(json, arena());
  if (value.failed() && evaluator().parser().error().too_deep) Fail(TooDeep(kValueInState, limits));
  return Require(!value.failed(), "malformed JSON") ? value : Value::Null();
}

Value StateReader::ReadWire() {
  const std::string name = ReadText();
  const uint64_t number = ReadNumber();
  const absl::string_view bytes = ReadBytes();
  const Limits& limits = evaluator().limits();
  if (bytes.size() > limits.max_record) Fail(TooLarge(kValueInState, limits));
  const auto misfit = [&](absl::string_view why) {
    Fail(Failure(ProblemKind::kInput,
                 absl::StrCat("the state holds a message of the type ", Code(name), ", ", why)));
    return Value::Null();
  };
  const MessageType* const type = ok() ? tools_.find_type(name) : nullptr;
  if (type == nullptr) return misfit("which the job's types don't define");

  Slots slots(*type, arena());
  Walker walker(arena(), limits.max_depth);
  if (!walker.Deep(*type, bytes, slots)) return misfit("but its bytes are not valid for that");
  MessageReader reader(arena());
  if (number == 0) return reader.Message(*type, bytes, FieldSet::Whole()).OrNull();
  const auto field =
      std::ranges::find(type->fields, number, [](const FieldType& own) { return own.tag >> 3; });
  if (field == type->fields.end() || !field->is_repeated)
    return misfit(absl::StrCat("which has no repeated field ", number));
  const Slot& slot = slots[field->index];
  return reader.Repeated(*field, slot.is_set() ? slot.bytes() : "", FieldSet::Whole());
}

Value StateReader::ReadChanged(size_t depth) {
  Value origin = ReadWire();
  // An Any is unreadable without the required fields of what it holds, which are saved apart.
  if (const auto* any = dynamic_cast<const MessageType*>(origin.start().format);
      origin.is_unreadable() && any != nullptr && any->form == MessageType::Form::kAny) {
    const AnyContent content(*any, origin.start().bytes, arena());
    if (Walker(arena()).Deep(*content.type, content.value))
      origin = Value::Object({}, arena(), origin.start());
  }
  if (!Require(origin.has_origin(), "a changed message that is no object")) return Value::Null();
  const bool has_unknown_fields = ReadFlag();
  return Value::WithOrigin(ReadFields(depth), origin.start(), has_unknown_fields);
}

Value StateReader::ReadExtended(size_t depth) {
  const Value origin = ReadWire();
  if (!Require(origin.has_origin(), "a changed message that is no object")) return Value::Null();
  const Value whole = origin.Extended(ReadFields(depth), arena());
  // A newer type may know a field that was unknown when one of its name was added.
  if (FindRepeatedName(whole.fields()) == nullptr) return whole;
  FieldList fields(whole.fields().begin(), whole.fields().end());
  return origin.Changed(MergeRepeatedNames(fields), arena());
}

Value StateReader::ReadEnum() {
  const std::string name = ReadText();
  const auto number = static_cast<int32_t>(ReadNumber(UINT32_MAX));
  const Enumeration* const type = ok() ? tools_.find_enum(name) : nullptr;
  if (type != nullptr) return type->ValueOf(number, arena());
  Fail(Failure(ProblemKind::kInput, absl::StrCat("the state holds a value of the enum ", Code(name),
                                                 ", which the job's types don't define")));
  return Value::Null();
}

Value StateReader::ReadWireScalar(SavedTag tag) {
  const absl::string_view bytes = ReadBytes();
  const auto [kind, size] = tag == SavedTag::kFloat ? std::pair(ElementKind::kFloat, sizeof(float))
                            : tag == SavedTag::kDouble
                                ? std::pair(ElementKind::kDouble, sizeof(double))
                                : std::pair(ElementKind::kUncheckedString, bytes.size());
  if (!Require(bytes.size() == size, "a number of the wrong size")) return Value::Null();
  return ReadScalar(kind, WireValue::Of(kind, bytes), arena());
}

Value StateReader::ReadArray(size_t depth) {
  ValueList items;
  for (uint64_t count = ReadNumber(); count > 0 && ok(); --count)
    items.push_back(ReadNested(depth));
  return Value::Array(items, arena());
}

std::span<Field> StateReader::ReadFields(size_t depth) {
  FieldList fields;
  for (uint64_t count = ReadNumber(); count > 0 && ok(); --count) {
    const Field field{ReadNested(depth), ReadNested(depth)};
    if (Require(field.name.is_text() && !field.name.is_unreadable(), "a name that is no text"))
      fields.push_back(field);
  }
  if (!Require(FindRepeatedName(fields) == nullptr, "a repeated name")) fields.clear();
  Field* const room = Value::RoomForFields(fields.size(), arena());
  return {room, std::uninitialized_copy(fields.begin(), fields.end(), room)};
}

absl::Status StateReader::Finish() {
  Require(left_ == 0, "an end, and then more,");
  return status_;
}

}  // namespace sluice

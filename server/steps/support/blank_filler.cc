#include "steps/support/blank_filler.h"

#include "codec/messages/unknown_fields.h"
#include "record/fields.h"
#include "record/key.h"

namespace sluice {

namespace {

std::string Packed(Value value, Evaluator& evaluator) {
  const Evaluator::Scratch packed(evaluator);
  Pack(value, *packed);
  return std::string(packed->view());
}

}  // namespace

size_t BlankFiller::Fill(Value value, bool is_first, Evaluator& evaluator) {
  if (!is_first && IsBlank(value)) return 0;
  const bool takes_whole = blank_;
  if (takes_whole) {
    blank_ = IsBlank(value);
    value_ = value.is_object() ? "" : Packed(value, evaluator);
  }
  if (!value_.empty()) return takes_whole ? value.json_size() : 0;
  if (value.has_origin()) TakeOrigin(value, evaluator);
  size_t added = 0;
  for (const Field& field : value.fields()) {
    if (!takes_whole && IsBlank(field.value)) continue;
    const auto [place, is_new] = places_.try_emplace(field.name.text(), fields_.size());
    if (is_new) {
      fields_.emplace_back().name_ = Packed(field.name, evaluator);
      added += field.name.json_size();
    }
    added += fields_[place->second].Fill(field.value, is_new, evaluator);
  }
  return added;
}

Value BlankFiller::Build(Evaluator& evaluator) const {
  const auto unpack = [&](const std::string& packed) {
    return evaluator.Unpack(evaluator.arena().Copy(packed));
  };
  if (!value_.empty()) return unpack(value_);
  FieldList fields;
  for (const BlankFiller& field : fields_)
    fields.push_back({unpack(field.name_), field.Build(evaluator)});
  return origin_.empty() ? Value::Object(fields, evaluator.arena())
                         : unpack(origin_).Changed(fields, evaluator.arena());
}

size_t BlankFiller::CountLostFields() const {
  size_t count = lost_fields_;
  for (const BlankFiller& field : fields_) count += field.CountLostFields();
  return count;
}

void BlankFiller::TakeOrigin(Value message, Evaluator& evaluator) {
  const size_t unknown = CountOwnUnknownFields(message, evaluator.arena());
  if (has_unknown_fields_) {
    lost_fields_ += unknown;
  } else if (origin_.empty() || unknown > 0) {
    has_unknown_fields_ = unknown > 0;
    const std::span<Field> none(Value::RoomForFields(0, evaluator.arena()), size_t{0});
    origin_ = Packed(Value::WithOrigin(none, message.start(), has_unknown_fields_), evaluator);
  }
}

}  // namespace sluice

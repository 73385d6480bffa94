#include "steps/support/blank_filler.h"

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
  return Value::Object(fields, evaluator.arena());
}

}  // namespace sluice

#include "steps/support/blank_filler.h"

#include "record/key.h"

namespace sluice {

size_t BlankFiller::Fill(Value value, bool is_first) {
  if (!is_first && IsBlank(value)) return 0;
  const bool takes_whole = blank_;
  if (takes_whole) {
    blank_ = IsBlank(value);
    json_ = value.is_object() ? "" : value.ToJson();
  }
  if (!json_.empty()) return takes_whole ? json_.size() : 0;
  size_t added = 0;
  for (const Field& field : value.fields()) {
    if (!takes_whole && IsBlank(field.value)) continue;
    const auto [place, is_new] = places_.try_emplace(field.name.text(), fields_.size());
    if (is_new) {
      fields_.emplace_back().name_ = field.name.ToJson();
      added += field.name.json_size();
    }
    added += fields_[place->second].Fill(field.value, is_new);
  }
  return added;
}

void BlankFiller::AppendJson(std::string& out) const {
  out += json_;
  if (!json_.empty()) return;
  out += '{';
  for (const BlankFiller& field : fields_) {
    if (&field != fields_.data()) out += ',';
    out.append(field.name_) += ':';
    field.AppendJson(out);
  }
  out += '}';
}

}  // namespace sluice

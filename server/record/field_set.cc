#include "record/field_set.h"

#include <algorithm>

#include "base/bytes.h"

namespace sluice {

const FieldSet& FieldSet::Whole() {
  static const FieldSet* const kWhole = [] {
    auto* whole = new FieldSet;
    whole->AddAll();
    return whole;
  }();
  return *kWhole;
}

const FieldSet& FieldSet::Empty() {
  static const FieldSet* const kEmpty = new FieldSet;
  return *kEmpty;
}

FieldSet& FieldSet::Field(absl::string_view name) {
  Open();
  if (is_whole_) return *this;
  const auto place = std::lower_bound(names_.begin(), names_.end(), name);
  const auto part = parts_.begin() + (place - names_.begin());
  if (place != names_.end() && *place == name) return *part;
  names_.emplace(place, name);
  return *parts_.emplace(part);
}

const FieldSet* FieldSet::FindField(absl::string_view name) const {
  constexpr size_t kFew = 8;
  const auto place = names_.size() > kFew
                         ? std::lower_bound(names_.begin(), names_.end(), name)
                         : std::ranges::find_if(names_, [&](const std::string& own) {
                             return SameBytes(own, name);
                           });
  return place != names_.end() && SameBytes(*place, name) ? &parts_[place - names_.begin()]
                                                          : nullptr;
}

void FieldSet::AddAll() {
  is_open_ = is_whole_ = true;
  names_.clear();
  parts_.clear();
  elements_.clear();
}

void FieldSet::Add(const FieldSet& other) {
  if (other.is_whole_) AddAll();
  if (other.is_open_) Open();
  if (!other.elements_.empty()) Elements().Add(other.elements_.front());
  for (size_t i = 0; i < other.names_.size(); ++i) Field(other.names_[i]).Add(other.parts_[i]);
}

bool FieldSet::Overlaps(const FieldSet& other) const {
  if (is_whole_ || other.is_whole_) return is_open_ && other.is_open_;
  return std::ranges::any_of(
      names_, [&](const std::string& name) { return other.FindField(name) != nullptr; });
}

}  // namespace sluice

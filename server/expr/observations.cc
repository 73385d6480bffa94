#include "expr/observations.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice {

Probe AbsenceProbe(absl::string_view code, absl::string_view noun, bool needs_hint) {
  return {.before = absl::StrCat(Code(code), " is in none of "),
          .noun = std::string(noun),
          .needs_hint = needs_hint,
          .before_one = absl::StrCat(Code(code), " is missing from ")};
}

Probe NumericTextProbe(absl::string_view code) {
  return {absl::StrCat(Code(code),
                       " orders text that spells numbers, and as text \"10\" comes before \"9\"; "
                       "convert it with `number(…)`")};
}

void Observations::WatchOrder(size_t probe, absl::string_view text) {
  entries_[probe].saw_usual = !watches_[probe].Add(text);
}

std::vector<absl::string_view> Observations::OrderedTexts(size_t probe) const {
  const auto found = watches_.find(probe);
  return found == watches_.end() ? std::vector<absl::string_view>() : found->second.Extremes();
}

void Observations::Merge(const Observations& other) {
  for (size_t probe = 0; probe < entries_.size(); ++probe) {
    Entry& entry = entries_[probe];
    const Entry& more = other.entries_[probe];
    const Entry sum{entry.saw_usual || more.saw_usual, entry.count + more.count};
    if (entry.count == 0 || (more.count > 0 && more.morsel < entry.morsel)) entry = more;
    entry.saw_usual = sum.saw_usual;
    entry.count = sum.count;
  }
  for (const auto& [probe, watch] : other.watches_) watches_[probe].Merge(watch);
}

void Observations::Conclude() {
  for (const auto& [probe, watch] : watches_) entries_[probe].count = watch.is_suspect() ? 1 : 0;
}

}  // namespace sluice

#include "store/number_selector.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "record/key.h"
#include "record/numbers/decimal.h"
#include "store/sorted_reader.h"

namespace sluice {

absl::Status NumberSelector::AddAny(Value number) {
  if (sorter_ != nullptr) return AddToSorter(number);
  bool has_room = true;
  if (scaled_.size() == scaled_.capacity()) {
    const Budget::Scope scope(resources_.budget);
    has_room = !resources_.budget.ShouldSpill(scaled_.size() * sizeof(Int128));
    if (has_room) scaled_.reserve(2 * scaled_.size());
  }
  if (has_room && number.is_binary() && TryAddScaled(number)) return absl::OkStatus();
  RETURN_IF_ERROR(MoveToSorter());
  return AddToSorter(number);
}

// With exponents in this range, no coefficient can overflow.
bool NumberSelector::TryAddScaled(Value binary) {
  if (binary.exponent() < -kMaxSmallDigits || binary.exponent() > 0) return false;
  if (binary.exponent() < exponent_) {
    for (Int128& earlier : scaled_) earlier *= kPowersOfTen[exponent_ - binary.exponent()];
    exponent_ = binary.exponent();
  }
  scaled_.push_back(Int128{binary.coefficient()} * kPowersOfTen[binary.exponent() - exponent_]);
  return true;
}

Value NumberSelector::Unscaled(Int128 coefficient, Arena& arena) const {
  if (const auto small = static_cast<int64_t>(coefficient); small == coefficient)
    return Value::Binary(small, exponent_);
  return Digits::Parse(absl::StrFormat("%de%d", absl::int128(coefficient), exponent_))
      .ToValue(arena);
}

absl::Status NumberSelector::AddToSorter(Value number) {
  std::array<char, kMaxBinarySpelling> room;
  const absl::string_view spelling =
      number.is_binary() ? SpellBinary(number, room.data()) : number.text();
  key_.Clear();
  AppendKey(Value::Number(spelling), key_);
  return sorter_->Add({key_.view(), spelling});
}

absl::Status NumberSelector::MoveToSorter() {
  sorter_ = std::make_unique<Sorter>(resources_);
  Arena arena;
  for (const Int128 coefficient : scaled_) {
    const Arena::Scope scope(arena);
    RETURN_IF_ERROR(AddToSorter(Unscaled(coefficient, arena)));
  }
  scaled_.clear();
  return absl::OkStatus();
}

// Comparing is mostly mispredicted, so numbers that can't be near are ruled out by counting.
uint64_t NumberSelector::KeepNear(uint64_t first, uint64_t last) {
  constexpr int kBits = 10;
  if (scaled_.size() < 1 << kBits) return 0;
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  for (const Int128 number : scaled_) {
    if (number < -(Int128{1} << 62) || number >= Int128{1} << 62) return 0;
    least = std::min(least, static_cast<int64_t>(number));
    most = std::max(most, static_cast<int64_t>(number));
  }
  const int shift =
      std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(most - least))) - kBits, 0);
  const auto bucket_of = [&](Int128 number) {
    return static_cast<uint64_t>(number - least) >> shift;
  };
  std::array<uint64_t, 1 << kBits> counts{};
  for (const Int128 number : scaled_) ++counts[bucket_of(number)];
  uint64_t below = 0;
  uint64_t low = 0;
  while (below + counts[low] <= first) below += counts[low++];
  uint64_t high = low;
  for (uint64_t seen = below + counts[low]; seen <= last;) seen += counts[++high];
  scaled_.erase(std::remove_if(scaled_.begin(), scaled_.end(),
                               [&](Int128 number) { return bucket_of(number) - low > high - low; }),
                scaled_.end());
  return below;
}

absl::StatusOr<std::pair<Value, Value>> NumberSelector::Select(uint64_t index, Arena& arena) {
  const uint64_t next = std::min(index + 1, size() - 1);
  if (sorter_ == nullptr) {
    const uint64_t below = KeepNear(index, next);
    Int128* const low = scaled_.begin() + (index - below);
    std::nth_element(scaled_.begin(), low, scaled_.end());
    return std::pair(Unscaled(*low, arena),
                     Unscaled(*std::min_element(low + (next - index), scaled_.end()), arena));
  }
  RETURN_IF_ERROR(sorter_->Seal());
  const Sorter* const sorter = sorter_.get();
  SortedReader reader(std::span(&sorter, 1));
  std::pair<Value, Value> found;
  for (uint64_t place = 0; place <= next; ++place) {
    RETURN_IF_ERROR(resources_.cancellation.Check());
    RETURN_IF_ERROR(reader.Next().status());
    if (place >= index) found.second = Value::Number(arena.Copy(reader.entry().payload));
    if (place == index) found.first = found.second;
  }
  return found;
}

}  // namespace sluice

#include "store/grouper.h"

#include <endian.h>

#include "base/status_macros.h"

namespace sluice {

std::optional<size_t> Grouper::Number(absl::string_view key) {
  if (full_) return numbers_.Find(key);
  const size_t known = numbers_.size();
  const size_t number = numbers_.Insert(key);
  if (number == known) {
    charge_.Set(numbers_.bytes());
    full_ = !budget_.HasRoomToPin();
  }
  return number;
}

absl::Status Grouper::Add(const Entry& entry) {
  if (const std::optional<size_t> number = Number(entry.key)) return AddToGroup(*number, entry);
  const uint64_t arrival = arrivals_++;
  scratch_.assign(BytesOf(arrival).data(), sizeof arrival);
  scratch_.append(entry.note.data(), entry.note.size());
  return by_key_.Add({entry.key, scratch_, entry.json, entry.position});
}

absl::Status Grouper::AddToGroup(uint64_t group, const Entry& entry) {
  const uint64_t key = htobe64(group);
  return by_group_.Add({BytesOf(key), entry.note, entry.json, entry.position});
}

absl::Status Grouper::Drain(
    absl::FunctionRef<absl::Status(const Entry&, bool starts_group)> visit) {
  const uint64_t numbered = numbers_.size();
  numbers_.Clear();
  charge_.Set(0);

  std::optional<std::string> current;
  const auto starts_group = [&](absl::string_view key) {
    if (current && *current == key) return false;
    current.emplace(key);
    return true;
  };
  uint64_t first_arrival = 0;
  RETURN_IF_ERROR(by_key_.Drain([&](const Entry& entry) {
    if (starts_group(entry.key)) first_arrival = NumberAt(entry.note);
    return AddToGroup(numbered + first_arrival,
                      {"", entry.note.substr(sizeof first_arrival), entry.json, entry.position});
  }));
  current.reset();
  return by_group_.Drain([&](const Entry& entry) {
    return visit({"", entry.note, entry.json, entry.position}, starts_group(entry.key));
  });
}

}  // namespace sluice

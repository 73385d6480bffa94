#include "store/tables/timelines.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>
#include <ranges>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "expr/cells.h"
#include "expr/time/iso_time.h"
#include "expr/unreadable.h"
#include "record/key.h"

namespace sluice {

KeyState ReadTimeKey(const Expr& time, Value record, Evaluator& evaluator, TimeKey& time_key) {
  Value value = ReadInFull(time.Compute(record, evaluator), time.code(), evaluator);
  if (value.is_cell() && LooksLikeNumber(value)) value = AsNumber(value, time.code(), evaluator);
  if (value.failed()) return KeyState::kFailed;
  if (IsBlank(value)) return KeyState::kBlank;
  const auto iso = value.is_text() ? IsoTime::Parse(value.text()) : std::nullopt;
  if (!iso && !value.is_number()) {
    evaluator.Fail(absl::StrCat("`as_of` needs a number or an ISO 8601 time, but ", time.Is(value),
                                "; read another spelling with `time(text, format)`"));
    return KeyState::kFailed;
  }
  // No key is a prefix of another, so zeros after it change no order.
  const Evaluator::Scratch key(evaluator);
  AppendKey(iso ? iso->ToSeconds(evaluator.arena()) : value, *key);
  std::array<uint64_t, 2> words{};
  if (key->size() > sizeof words) {
    evaluator.Fail(
        absl::StrCat("a time for `as_of` can have 26 digits at most, but ", time.Is(value)));
    return KeyState::kFailed;
  }
  CopyBytes(key->view(), reinterpret_cast<char*>(words.data()));
  time_key = {TimeKey::Order{be64toh(words[0])} << 64 | be64toh(words[1]), TimeForms::Of(value)};
  return KeyState::kFilled;
}

Timelines::Timelines(std::span<const Row> rows, size_t lines)
    : starts_(lines + 1), rows_(rows.size()), forms_(lines) {
  for (const Row& row : rows) {
    ++starts_[row.line];
    forms_[row.line] = forms_[row.line].With(row.form);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const Row& row : std::views::reverse(rows)) rows_[--starts_[row.line]] = row;
  const auto is_before = [](const Row& a, const Row& b) {
    return std::tie(a.time, a.number) < std::tie(b.time, b.number);
  };
  for (size_t line = 0; line < lines; ++line)
    boost::sort::pdqsort(rows_.data() + starts_[line], rows_.data() + starts_[line + 1], is_before);
}

std::optional<uint32_t> Timelines::Latest(uint32_t line, TimeKey::Order time) const {
  const Row* latest = &rows_[starts_[line]];
  if (latest->time > time) return std::nullopt;
  // Which way a step goes can't be predicted, so this is written to need no branch.
  for (size_t count = starts_[line + 1] - starts_[line]; count > 1; count -= count / 2)
    latest += latest[count / 2].time <= time ? count / 2 : 0;
  return latest->number;
}

}  // namespace sluice

#include "store/tables/table_index.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"
#include "store/row_keys.h"
#include "store/tables/table.h"

namespace sluice {
namespace {

// Near misses are looked for among this many rows, so that a large table is indexed only once.
constexpr size_t kLooseRows = 4096;

}  // namespace

// First works out the keys of a range of rows at a time, and sorts them into partitions. Then fills
// a partition at a time, which stays in a core's cache.
class TableIndex::Builder {
 public:
  Builder(const Table& table, const IndexSpec& spec, const Cancellation& cancellation,
          TableIndex& index)
      : table_(table),
        spec_(spec),
        cancellation_(cancellation),
        index_(index),
        rows_(std::min(table.size(), spec.is_loose ? kLooseRows : SIZE_MAX)),
        ranges_((rows_ + kRangeRows - 1) / kRangeRows) {
    index_.partitions_ = std::vector<KeyMap>(
        std::min<size_t>(std::bit_ceil(rows_ / kPartitionRows), kMostPartitions));
  }

  absl::Status Run() {
    const Parallel& parallel = table_.resources().parallel;
    if (has_times()) times_.resize(rows_);
    RETURN_IF_ERROR(
        parallel.ForEach(ranges_.size(), [this](size_t range) { return ReadRange(range); }));
    if (has_times()) {
      index_.timelines_.resize(index_.partitions_.size());
    } else {
      index_.next_.resize(rows_);
    }
    RETURN_IF_ERROR(parallel.ForEach(index_.partitions_.size(), [this](size_t partition) {
      has_times() ? FillTimelines(partition) : FillPartition(partition);
      return cancellation_.Check();
    }));
    for (const KeyMap& partition : index_.partitions_) index_.keys_ += partition.size();
    if (!has_repeats_) index_.next_ = Vector<uint32_t>();
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kRangeRows = 32768;
  static constexpr size_t kPartitionRows = 8192;
  // Those of a large table then lie in huge pages, which matters more than the cache.
  static constexpr size_t kMostPartitions = 32;

  // Each key is its row's number, its hash and its bytes.
  struct Keys {
    Buffer bytes;
    size_t count = 0;
  };

  bool has_times() const { return !spec_.time.codes.empty(); }

  absl::Status ReadRange(size_t range) {
    constexpr size_t kRowsAtOnce = 64;
    RowExpressions::Runner compiled(spec_.key, table_.resources().limits, cancellation_);
    Evaluator& evaluator = compiled.evaluator();
    RETURN_IF_ERROR(evaluator.aborted());
    std::optional<RowExpressions::Runner> time;
    if (has_times()) time.emplace(spec_.time, table_.resources().limits, cancellation_);
    if (time) RETURN_IF_ERROR(time->evaluator().aborted());
    std::vector<Keys>& partitions = ranges_[range];
    partitions.resize(index_.partitions_.size());
    Buffer key;
    KeyKinds kinds;
    const size_t end = std::min(rows_, (range + 1) * kRangeRows);
    for (size_t number = range * kRangeRows; number < end;) {
      RETURN_IF_ERROR(cancellation_.Check());
      const Arena::Scope scope(evaluator.arena());
      ASSIGN_OR_RETURN(
          const auto rows,
          table_.rows().Read(number, std::min(number + kRowsAtOnce, end), evaluator.arena()));
      for (const char* packed : rows) {
        const Arena::Scope row_scope(evaluator.arena());
        key.Clear();
        const Value row = evaluator.Unpack(packed);
        KeyState state = spec_.is_loose ? AppendLooseKeys(compiled.parts(), row, evaluator, key)
                                        : AppendKeysToMatch(compiled.parts(), spec_.numeric_parts,
                                                            row, evaluator, key, kinds);
        if (state == KeyState::kFailed) return table_.FailureOnRow(number, evaluator);
        if (state == KeyState::kFilled && time) {
          const Arena::Scope time_scope(time->evaluator().arena());
          state = ReadTimeKey(*time->parts()[0], row, time->evaluator(), times_[number]);
          if (state == KeyState::kFailed) return table_.FailureOnRow(number, time->evaluator());
        }
        if (state == KeyState::kFilled) {
          const uint32_t hash = KeyMap::Key(key.view()).short_hash();
          Keys& keys = partitions[NumberOfPartition(hash, partitions.size())];
          keys.bytes.Append(BytesOf(std::array{static_cast<uint32_t>(number), hash}));
          keys.bytes.AppendPart(key.view());
          ++keys.count;
        }
        ++number;
      }
    }
    const std::lock_guard lock(mutex_);
    index_.kinds_.Add(kinds);
    return absl::OkStatus();
  }

  // From the last row to the first, so that each is linked to the one after it.
  void FillPartition(size_t partition) {
    KeyMap& map = index_.partitions_[partition];
    size_t count = 0;
    for (const std::vector<Keys>& range : ranges_) count += range[partition].count;
    map.Reserve(count + 1);
    Vector<const char*> starts;
    for (std::vector<Keys>& range : std::views::reverse(ranges_)) {
      const Buffer keys = std::move(range[partition].bytes);
      starts.clear();
      for (const char* at = keys.data(); at != keys.view().end(); ReadPart(at))
        starts.push_back(std::exchange(at, at + 2 * sizeof(uint32_t)));
      for (const char* start : std::views::reverse(starts)) {
        const auto [number, hash] = LoadAt<std::array<uint32_t, 2>>(start);
        const char* key = start + 2 * sizeof(uint32_t);
        uint32_t& first = map.FindOrAdd({ReadPart(key), hash}, number);
        if (first != number) index_.next_[number] = std::exchange(first, number | kHasNext);
      }
    }
    if (map.size() < count) has_repeats_ = true;
  }

  void FillTimelines(size_t partition) {
    KeyMap& map = index_.partitions_[partition];
    Vector<Timelines::Row> rows;
    for (std::vector<Keys>& range : ranges_) {
      const Buffer keys = std::move(range[partition].bytes);
      for (const char* at = keys.data(); at != keys.view().end();) {
        const auto [number, hash] = LoadAt<std::array<uint32_t, 2>>(at);
        at += 2 * sizeof(uint32_t);
        rows.push_back({times_[number].order, map.FindOrAdd({ReadPart(at), hash}, map.size()),
                        number, times_[number].form});
      }
    }
    index_.timelines_[partition] = Timelines(rows, map.size());
  }

  const Table& table_;
  const IndexSpec& spec_;
  const Cancellation& cancellation_;
  TableIndex& index_;
  const size_t rows_;
  // By range, and then by partition.
  std::vector<std::vector<Keys>> ranges_;
  // By row, if it has times.
  Vector<TimeKey> times_;
  std::atomic<bool> has_repeats_ = false;
  // Guards the index's kinds.
  std::mutex mutex_;
};

absl::StatusOr<std::shared_ptr<const TableIndex>> TableIndex::Build(
    const Table& table, const IndexSpec& spec, const Cancellation& cancellation) {
  if (table.size() >= kHasNext) {
    return Failure(ProblemKind::kLimit,
                   absl::StrCat("the table ", Code(table.name()), " has over 2 billion rows"));
  }
  auto index = std::make_shared<TableIndex>();
  RETURN_IF_ERROR(Builder(table, spec, cancellation, *index).Run());
  return index;
}

bool TableIndex::FindAsOf(absl::string_view key, TimeKey time, Rows& rows) const {
  const KeyMap::Key wanted(key);
  const size_t partition = NumberOfPartition(wanted.short_hash(), partitions_.size());
  const uint32_t* line = partitions_[partition].Find(wanted);
  if (line == nullptr) return true;
  const Timelines& timelines = timelines_[partition];
  if (const auto latest = timelines.Latest(*line, time.order)) rows.push_back(*latest);
  return !timelines.FormsOf(*line).With(time.form).clash();
}

void TableIndex::Prefetch(std::span<uint32_t> short_hashes, const RecordStore& rows) const {
  for (const uint32_t hash : short_hashes) PartitionOf(hash).PrefetchSlot(hash);
  if (!timelines_.empty()) return;
  // Each hash gives way to its row's number.
  for (uint32_t& hash : short_hashes) {
    const uint32_t* first = PartitionOf(hash).PrefetchKey(hash);
    hash = first == nullptr ? 0 : *first & ~kHasNext;
    rows.PrefetchAddress(hash);
  }
  for (const uint32_t number : short_hashes) rows.PrefetchString(number);
}

absl::Status TableIndex::CheckAgreement(const Table& table, const IndexSpec& spec,
                                        const Cancellation& cancellation) const {
  RowExpressions::Runner agreed(spec.agreed, table.resources().limits, cancellation);
  Evaluator& evaluator = agreed.evaluator();
  RETURN_IF_ERROR(evaluator.aborted());
  const auto value_of = [&](uint32_t number) {
    const Value row = evaluator.Proceed() ? table.Row(number, evaluator) : Value::Error();
    return row.failed() ? row : agreed.parts()[0]->Eval(row, evaluator);
  };
  // A row that another links to is no key's first. Links go forward, so none is zero.
  std::vector<bool> is_later(next_.size());
  for (uint32_t row = 0; row < next_.size(); ++row) {
    if (is_later[row]) continue;
    for (uint32_t number = next_[row] & ~kHasNext; number != 0;
         number = next_[number] & ~kHasNext) {
      is_later[number] = true;
      const Arena::Scope scope(evaluator.arena());
      const Value first = value_of(row);
      if (first.failed()) return table.FailureOnRow(row, evaluator);
      const Value other = value_of(number);
      if (other.failed()) return table.FailureOnRow(number, evaluator);
      if (first.kind() == other.kind() && Equal(first, other)) continue;
      RowExpressions::Runner keys(spec.key, table.resources().limits, cancellation);
      const std::string start =
          absl::StrCat("the table ", Code(table.name()), " contradicts itself");
      return WithLoggable(
          Failure(ProblemKind::kInput,
                  absl::StrCat(
                      start, " where ",
                      DescribeKey(keys.parts(), table.Row(number, evaluator), keys.evaluator()),
                      ": row ", row + 1, " gives ", Excerpt(first), " and row ", number + 1,
                      " gives ", Excerpt(other))),
          absl::StrCat(start, ": rows ", row + 1, " and ", number + 1, " have one ",
                       Code(absl::StrJoin(spec.key.codes, ", ")), " and differ in ",
                       Code(spec.agreed.codes[0])));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice

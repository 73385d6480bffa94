#include "steps/operators/sort_operator.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "steps/support/key_columns.h"
#include "store/row_keys.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

// The values of one kind that a key gave.
struct alignas(kCacheLine) Sightings {
  bool operator<(const Sightings& other) const {
    return std::tie(morsel, serial) < std::tie(other.morsel, other.serial);
  }

  uint64_t count = 0;
  // Of the first.
  uint64_t morsel = UINT64_MAX;
  uint64_t serial = 0;
  int64_t position = 0;
};

using SightingsByKind = std::array<Sightings, static_cast<size_t>(Kind::kObject) + 1>;

class SortOperator final : public UnloadingOperator {
 public:
  SortOperator(std::span<const SortKey> keys, const StepContext& context)
      : keys_(keys),
        resources_(context.resources),
        later_reads_(context.later_reads),
        wanted_(context.results_wanted),
        lanes_(context.lanes) {}

  absl::Status Push(Record record, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const Evaluator::Scratch bytes(evaluator);
    ValueList values;
    for (const SortKey& key : keys_) {
      values.push_back(AppendKeyPart(*key.expr, record.value, evaluator, *bytes, key.order));
      // Only a key without a probe has asked for an order of text.
      const Value value =
          key.probe ? Unambiguous(values.back(), key.expr->code(), evaluator) : values.back();
      if (value.failed()) return out.Reject(record);
    }
    const bool is_wanted = Note(record.position, values, bytes->view(), out);
    return is_wanted ? Add(record, *bytes, out) : absl::OkStatus();
  }

  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    std::vector<const Expr*> parts;
    std::vector<KeyOrder> orders;
    for (const SortKey& key : keys_) {
      parts.push_back(key.expr.get());
      orders.push_back(key.order);
    }
    KeyColumns keys(parts, orders, batch);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (!keys_[i].probe) continue;
      batch.FlagWhere([&, values = keys.parts()[i]](Row row) {
        return Unambiguous(values[row], parts[i]->code(), out.evaluator()).failed();
      });
    }
    return
        [this, keys = std::move(keys), records = batch.RecordsToStore(), &batch, &out](Rows rows) {
          const Evaluator::Scratch bytes(out.evaluator());
          ValueList values(keys_.size());
          for (const Row row : rows) {
            for (size_t i = 0; i < values.size(); ++i) values[i] = keys.parts()[i][row];
            if (!Note(batch.PositionOf(row), values, keys[row], out)) continue;
            bytes->Clear();
            bytes->Append(keys[row]);
            RETURN_IF_ERROR(Add({records[row], batch.PositionOf(row)}, *bytes, out));
          }
          return absl::OkStatus();
        };
  }

  absl::Status Finish(Output& out) override {
    std::erase(lanes_, nullptr);
    for (size_t i = 0; i < keys_.size(); ++i) WarnOfMixedKinds(i, out);
    out.Count(Fate::kUsed, records());
    // As is usual inside an `each`, where sharing out the work would cost more than the work.
    constexpr size_t kFew = 64;
    // A saved state may have left out some of even a few records, which must count as omitted.
    is_few_ = lanes_.size() == 1 && lanes_[0]->records <= kFew &&
              lanes_[0]->sorter.runs().empty() && lanes_[0]->sorter.size() == lanes_[0]->records;
    if (is_few_) return lanes_[0]->sorter.Seal();
    RETURN_IF_ERROR(Seal());
    omitted_ = records();
    for (const Sorter* sorter : sorters_) omitted_ -= sorter->size();
    is_on_disk_ =
        std::ranges::any_of(sorters_, [](const Sorter* sorter) { return !sorter->runs().empty(); });
    if (!is_on_disk_) slices_ = SortedReader::Split(sorters_);
    return absl::OkStatus();
  }

  size_t parts() const override { return is_on_disk_ || is_few_ ? 1 : slices_.size(); }
  uint64_t omitted() const override { return omitted_; }

  absl::Status EmitPart(size_t part, Output& out) const override {
    const auto emit = [&](const SortEntry& entry) {
      const Arena::Scope scope(out.arena());
      return out.Emit({out.evaluator().Unpack(entry.payload, later_reads_), entry.position});
    };
    if (!is_few_)
      return (is_on_disk_ ? SortedReader(sorters_) : SortedReader(slices_[part])).ForEach(emit);
    for (const char* stored : lanes_[0]->sorter.in_memory())
      RETURN_IF_ERROR(emit(SortEntry::Load(stored)));
    return absl::OkStatus();
  }

  bool Restart() override {
    if (!std::exchange(is_few_, false)) return false;
    Lane& lane = *lanes_[0];
    lane.sorter.Clear();
    lane.records = 0;
    std::ranges::fill(lane.kinds, SightingsByKind());
    return true;
  }

  absl::Status Restore(StateReader& state, Output& out) override {
    RETURN_IF_ERROR(Replay(state, out));
    const uint64_t dropped = state.ReadNumber();
    if (dropped > 0 && restored_inputs() < wanted_) {
      return Failure(
          ProblemKind::kInput,
          absl::StrCat("the state has only its first ", Counted(restored_inputs(), "result"),
                       ", as a `limit` followed it, but now more are wanted"));
    }
    CountRestored(dropped);
    std::unique_ptr<Lane>& lane = lanes_[out.lane()];
    if (lane == nullptr) lane = std::make_unique<Lane>(*this);
    lane->records = restored_inputs();
    for (SightingsByKind& kinds : lane->kinds) {
      const SightingsByKind replayed = std::exchange(kinds, {});
      for (uint64_t serial = 0; state.NextItem(); ++serial) {
        Sightings& seen = kinds[state.ReadNumber(kinds.size() - 1)];
        seen = {state.ReadNumber(), /*morsel=*/0, serial, state.ReadPosition()};
      }
      // Version 1 counted enums as text.
      const auto text = static_cast<size_t>(Kind::kText);
      const auto number = static_cast<size_t>(Kind::kNumber);
      if (state.version() == 1 && replayed[number].count > kinds[number].count)
        kinds[number] = std::exchange(kinds[text], {});
    }
    return state.status();
  }

 private:
  // Counts a record whose `key` is that of those `values`, and returns whether it may be wanted.
  [[gnu::always_inline]] bool Note(int64_t position, std::span<const Value> values,
                                   absl::string_view key, Output& out) {
    std::unique_ptr<Lane>& lane = lanes_[out.lane()];
    if (lane == nullptr) lane = std::make_unique<Lane>(*this);
    ++lane->records;
    for (size_t i = 0; i < keys_.size(); ++i) {
      Sightings& seen = lane->kinds[i][static_cast<size_t>(values[i].kind())];
      if (seen.count++ == 0) seen = {1, out.morsel(), lane->records, position};
      if (keys_[i].probe && values[i].is_text())
        out.observations().SeeOrdered(*keys_[i].probe, values[i].text());
    }
    return !lane->sorter.IsUnwanted(key);
  }

  // `bytes` has its key.
  absl::Status Add(Record record, Buffer& bytes, Output& out) {
    Lane* const lane = lanes_[out.lane()].get();
    const size_t key_size = bytes.size();
    Pack(record.value, bytes);
    return lane->sorter.Add({bytes.view().substr(0, key_size), bytes.view().substr(key_size),
                             out.morsel(), record.position});
  }

  struct alignas(kCacheLine) Lane {
    explicit Lane(const SortOperator& sort)
        : sorter(sort.resources_, sort.wanted_), kinds(sort.keys_.size()) {}

    Sorter sorter;
    uint64_t records = 0;
    std::vector<SightingsByKind> kinds;  // By key.
  };

  absl::Status Seal() {
    std::erase(lanes_, nullptr);
    for (const auto& lane : lanes_) sorters_.push_back(&lane->sorter);
    return resources_.parallel.ForEach(lanes_.size(),
                                       [&](size_t lane) { return lanes_[lane]->sorter.Seal(); });
  }

  // The results that are wanted, how many were dropped, and each key's kinds as they first came.
  absl::Status Unload(StateWriter& state, Output& /*out*/) override {
    const size_t lanes = lanes_.size();
    RETURN_IF_ERROR(Seal());
    uint64_t kept = 0;
    RETURN_IF_ERROR(SortedReader(sorters_).ForEach([&](const SortEntry& entry) {
      if (kept == wanted_) return absl::OkStatus();
      ++kept;
      return WriteRecord(entry.position, entry.payload, state);
    }));
    state.EndList();
    state.WriteNumber(records() - kept);
    for (size_t key = 0; key < keys_.size(); ++key) {
      SightingsByKind all = SightingsOf(key);
      for (auto* first = all.begin(); (first = std::min_element(all.begin(), all.end()))->count > 0;
           *first = {}) {
        state.BeginItem();
        state.WriteNumber(first - all.begin());
        state.WriteNumber(first->count);
        state.WritePosition(first->position);
      }
      state.EndList();
    }
    sorters_.clear();
    lanes_ = std::vector<std::unique_ptr<Lane>>(lanes);
    return state.status();
  }

  // These three need the empty lanes to be gone.

  uint64_t records() const {
    uint64_t count = 0;
    for (const auto& lane : lanes_) count += lane->records;
    return count;
  }

  // Without null and missing.
  SightingsByKind SightingsOf(size_t key) const {
    SightingsByKind all;
    for (const auto& lane : lanes_) {
      for (auto kind = static_cast<size_t>(Kind::kBool); kind < all.size(); ++kind) {
        const uint64_t count = all[kind].count + lane->kinds[key][kind].count;
        all[kind] = std::min(all[kind], lane->kinds[key][kind]);
        all[kind].count = count;
      }
    }
    return all;
  }

  void WarnOfMixedKinds(size_t key, Output& out) const {
    if (lanes_.size() == 1 &&
        std::ranges::count(lanes_[0]->kinds[key], lanes_[0]->records, &Sightings::count) > 0)
      return;
    const SightingsByKind all = SightingsOf(key);
    const size_t usual = std::min_element(all.begin(), all.end()) - all.begin();
    for (size_t kind = 0; kind < all.size(); ++kind) {
      if (kind == usual || all[kind].count == 0) continue;
      out.Warn(
          absl::StrCat("the key ", Code(keys_[key].expr->code()),
                       " has mixed types, which sort apart: ", KindPhrase(static_cast<Kind>(usual)),
                       ", then ", KindPhrase(static_cast<Kind>(kind)),
                       "; convert with `number(…)` or `text(…)`"),
          all[kind].position, all[kind].count);
    }
  }

  const std::span<const SortKey> keys_;
  const Resources resources_;
  const FieldSet& later_reads_;
  const uint64_t wanted_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  // Once it has finished.
  std::vector<const Sorter*> sorters_;
  bool is_few_ = false;
  bool is_on_disk_ = false;
  std::vector<SortedReader::Slice> slices_;
  uint64_t omitted_ = 0;
};

}  // namespace

std::unique_ptr<Operator> NewSortOperator(std::span<const SortKey> keys,
                                          const StepContext& context) {
  return std::make_unique<SortOperator>(keys, context);
}

}  // namespace sluice

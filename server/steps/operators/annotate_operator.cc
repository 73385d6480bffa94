#include "steps/operators/annotate_operator.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/prefetch.h"
#include "base/status_macros.h"
#include "record/json/splice.h"
#include "record/key.h"
#include "steps/operators/side_pass.h"
#include "steps/support/key_columns.h"
#include "store/dictionary.h"
#include "store/row_keys.h"
#include "store/spool.h"

namespace sluice {
namespace {

// A record as it is held: its position, and four parts.
struct HeldRecord {
  // `inputs` are those of all the calls.
  static absl::Status Add(Record record, absl::string_view key, const Totals& totals,
                          const Value* inputs, Spool& records, Output& out,
                          std::span<const Value> view = {}) {
    const Evaluator::Scratch part(out.evaluator());
    for (const TotalCall& call : totals.calls()) {
      if (call.is_positional()) Pack(*inputs, *part);
      inputs += call.inputs.size();
    }
    const size_t inputs_end = part->size();
    for (const Value value : view) Pack(value, *part);
    const size_t view_end = part->size();
    Pack(record.value, *part);
    return records.Add(out.lane(), out.morsel(), [&](Buffer& entry) {
      entry.AppendVarint(record.position);
      entry.AppendPart(key);
      entry.AppendPart(part->view().substr(0, inputs_end));
      entry.AppendPart(part->view().substr(inputs_end, view_end - inputs_end));
      entry.AppendPart(part->view().substr(view_end));
    });
  }

  static Vector<HeldRecord> ReadAll(absl::string_view block) {
    Vector<HeldRecord> all;
    all.reserve(block.size() / 48);
    size_t fetched = 0;
    for (const char* at = block.begin(); at != block.end();) {
      // Each record's size leads to the next, so they would be fetched one by one.
      for (; fetched < std::min<size_t>(at - block.begin() + 2 * kKiB, block.size()); fetched += 64)
        Prefetch(block.data() + fetched);
      all.emplace_back(at);
    }
    return all;
  }

  // Reads one, and moves past it.
  explicit HeldRecord(const char*& at)
      : position(static_cast<int64_t>(ReadVarint(at))),
        key(ReadPart(at)),
        inputs(ReadPart(at)),
        view(ReadPart(at)),
        packed(ReadPart(at)) {}

  int64_t position;
  absl::string_view key;
  // Those of the positional calls, packed.
  absl::string_view inputs;
  // Empty unless it is JSON to which the step only adds. Then it has the values of the `viewed`
  // fields, or a null if there are no such, which spares decoding the record again.
  absl::string_view view;
  absl::string_view packed;
};

// The results of some positional calls for all the records. It follows them on one thread, from the
// first or from the last.
class PositionalResults {
 public:
  PositionalResults(const RunningPlan& plan, bool is_reversed, const Resources& resources)
      : plan_(plan), is_reversed_(is_reversed), resources_(resources), blocks_(resources) {}

  absl::Status Compute(const Totals& totals, const Spool& records, Output& out) {
    if (plan_.parts().empty()) return absl::OkStatus();
    RunningTotals running(plan_, resources_);
    for (size_t i = 0; i < records.blocks(); ++i) {
      RETURN_IF_ERROR(resources_.cancellation.Check());
      const Arena::Scope scope(out.arena());
      ASSIGN_OR_RETURN(const absl::string_view block,
                       records.ReadBlock(is_reversed_ ? records.blocks() - 1 - i : i, out.arena()));
      RETURN_IF_ERROR(AddBlock(HeldRecord::ReadAll(block), totals, running, out));
    }
    return blocks_.Seal();
  }

  // Where those for the first of that block's records are.
  absl::StatusOr<const char*> Find(size_t block, Arena& arena) const {
    if (plan_.parts().empty()) return nullptr;
    return blocks_.Read(is_reversed_ ? blocks_.size() - 1 - block : block, arena);
  }

  // Puts one record's into the evaluator's totals(), and moves on to the next.
  void Load(const char*& at, Evaluator& evaluator) const {
    for (const RunningPlan::Part& part : plan_.parts())
      evaluator.totals()[part.number] = evaluator.Unpack(at);
  }

 private:
  absl::Status AddBlock(std::span<const HeldRecord> records, const Totals& totals,
                        RunningTotals& running, Output& out) {
    Evaluator& evaluator = out.evaluator();
    evaluator.totals().resize(totals.calls().size());
    Buffer results;
    results.Reserve(16 * records.size());
    Vector<size_t> starts;
    starts.reserve(records.size());
    ValueList inputs;
    std::vector<size_t> places;
    for (const TotalCall& call : totals.calls()) {
      if (call.is_positional()) places.push_back(inputs.size());
      inputs.resize(inputs.size() + call.inputs.size());
    }
    for (size_t i = 0; i < records.size(); ++i) {
      const HeldRecord& record = records[is_reversed_ ? records.size() - 1 - i : i];
      const Arena::Scope scope(out.arena());
      const char* at = record.inputs.data();
      for (const size_t place : places) inputs[place] = evaluator.Unpack(at);
      out.observations().set_position(out.InInput(record.position));
      // No positional call has a record error.
      if (!running.Advance(record.key, inputs.data(), out)) return evaluator.aborted();
      if (is_reversed_) starts.push_back(results.size());
      for (const RunningPlan::Part& part : plan_.parts())
        Pack(evaluator.totals()[part.number], results);
    }
    if (!is_reversed_) return blocks_.Add(results.view());
    Buffer in_order;
    in_order.Reserve(results.size());
    for (; !starts.empty(); starts.pop_back()) {
      in_order.Append(results.view().substr(starts.back()));
      results.Truncate(starts.back());
    }
    return blocks_.Add(in_order.view());
  }

  const RunningPlan& plan_;
  const bool is_reversed_;
  const Resources& resources_;
  // For each block of records.
  RecordStore blocks_;
};

// Holds each record that joins a group. A group's results are its key and then, as one part, the
// cause of its failure as a part and its packed totals.
class HoldAndTotal final : public TotalsStep {
 public:
  HoldAndTotal(const Totals& totals, Spool& records, Spool& results, const StepContext& context)
      : TotalsStep(totals, context), totals_(totals), records_(records), results_(results) {}

  bool Read(Record record, std::span<const Value> key, Output& out,
            ValueList& inputs) const override {
    if (!TotalsStep::Read(record, key, out, inputs)) return false;
    const Evaluator::Scratch bytes(out.evaluator());
    for (const Value value : key) AppendKey(value, *bytes);
    absl::Status status =
        HeldRecord::Add(record, bytes->view(), totals_, inputs.data(), records_, out);
    if (status.ok()) return true;
    out.evaluator().Abort(std::move(status));
    return false;
  }

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const bool has_totals = Compute(group, members, evaluator);
    RETURN_IF_ERROR(evaluator.aborted());
    const Evaluator::Scratch part(evaluator);
    return results_.Add(out.lane(), out.morsel(), [&](Buffer& entry) {
      for (const Value value : key) AppendKey(value, *part);
      entry.AppendPart(part->view());
      part->Clear();
      part->AppendPart(has_totals ? absl::string_view() : evaluator.cause());
      for (const Totals::Part& total : has_totals ? totals_.parts() : decltype(totals_.parts())())
        Pack(evaluator.totals()[total.number], *part);
      entry.AppendPart(part->view());
    });
  }

 private:
  const Totals& totals_;
  Spool& records_;
  Spool& results_;
};

class AnnotateOperator final : public UnloadingOperator {
 public:
  AnnotateOperator(const Annotations& annotations, const StepContext& context)
      : annotations_(annotations),
        context_(context),
        results_(std::make_unique<Spool>(context.lanes, context.resources)),
        totals_by_key_(context.resources),
        back_(annotations.back, /*is_reversed=*/false, context_.resources),
        ahead_(annotations.ahead, /*is_reversed=*/true, context_.resources),
        reads_(annotations.reads) {
    reads_.Add(context.later_reads);
    Reset();
  }

  absl::Status Start(Output& out) override {
    return CheckDistances(annotations_.totals, out.evaluator());
  }
  absl::Status Push(Record record, Output& out) override {
    if (has_totals()) return groups_->Push(record, out);
    // Then no group is needed.
    const Evaluator::Scratch key(out.evaluator());
    ValueList inputs;
    const Totals& totals = annotations_.totals;
    if (AppendKeys(annotations_.keys.parts(), record.value, out.evaluator(), *key) ==
            KeyState::kFailed ||
        !totals.Read(record, out, inputs))
      return out.Reject(record);
    return HeldRecord::Add(record, key->view(), totals, inputs.data(), *records_, out);
  }
  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    KeyColumns keys(annotations_.key, {}, batch);
    std::vector<Column> ranks;
    std::vector<Column> columns = annotations_.totals.ReadAll(batch, ranks);
    const Column records = batch.RecordsToStore();
    RowBatch::Commit total = has_totals() ? groups_->Rehearse(batch, out) : nullptr;
    return [=, this, keys = std::move(keys), &batch, &out](Rows rows) {
      ValueList inputs(columns.size());
      ValueList view(std::max<size_t>(annotations_.viewed.size(), 1), Value::Null());
      for (const Row row : rows) {
        for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = columns[i][row];
        const bool has_view = ReadView(batch, records[row], row, view);
        RETURN_IF_ERROR(HeldRecord::Add({records[row], batch.PositionOf(row)}, keys[row],
                                        annotations_.totals, inputs.data(), *records_, out,
                                        has_view ? std::span(view) : std::span<Value>()));
      }
      return total == nullptr ? absl::OkStatus() : total(rows);
    };
  }

  void Prefetch(std::span<const Value> records, Output& out) override {
    groups_->Prefetch(records, out);
  }

  absl::Status Finish(Output& out) override {
    RETURN_IF_ERROR(records_->Seal());
    if (has_totals()) {
      RETURN_IF_ERROR(
          RunSidePass(*groups_, context_, out, [](Record, Output&) { return absl::OkStatus(); }));
    }
    groups_ = nullptr;
    const Budget::Scope scope(context_.resources.budget);
    RETURN_IF_ERROR(IndexResults(out.evaluator()));
    return RunSideBySide(2, context_, out, [this](size_t number, Output& side) {
      return (number == 0 ? back_ : ahead_).Compute(annotations_.totals, *records_, side);
    });
  }

  size_t parts() const override { return records_->blocks(); }

  absl::Status EmitPart(size_t part, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const Arena::Scope part_scope(out.arena());
    ASSIGN_OR_RETURN(const absl::string_view block, records_->ReadBlock(part, out.arena()));
    ASSIGN_OR_RETURN(const char* back, back_.Find(part, out.arena()));
    ASSIGN_OR_RETURN(const char* ahead, ahead_.Find(part, out.arena()));
    const Vector<HeldRecord> all = HeldRecord::ReadAll(block);
    Buffer buffer;
    for (size_t i = 0; i < all.size(); ++i) {
      if (totals_by_key_.is_large()) PrefetchTotals(std::span(all).subspan(i));
      const Arena::Scope scope(out.arena());
      const bool has_view = !all[i].view.empty();
      const Record record{evaluator.Unpack(all[i].packed, has_view ? FieldSet::Empty() : reads_),
                          all[i].position};
      out.observations().set_position(out.InInput(record.position));
      evaluator.totals().resize(annotations_.totals.calls().size());
      back_.Load(back, evaluator);
      ahead_.Load(ahead, evaluator);
      Value result = Value::Error();
      if (LoadTotals(all[i].key, buffer, evaluator)) {
        result = has_view ? WriteAfter(record.value, all[i].view, evaluator)
                          : annotations_.fields.WriteInto(record.value, evaluator);
      }
      RETURN_IF_ERROR(out.Replace(record, result));
    }
    return absl::OkStatus();
  }

  absl::Status Restore(StateReader& state, Output& out) override { return Replay(state, out); }

 private:
  void Reset() {
    records_ = std::make_unique<Spool>(context_.lanes, context_.resources);
    groups_ = NewKeyedOperator(
        std::make_unique<HoldAndTotal>(annotations_.totals, *records_, *results_, context_),
        annotations_.key, {.keeps_key = true}, context_);
  }

  absl::Status Unload(StateWriter& state, Output& out) override {
    groups_ = nullptr;
    RETURN_IF_ERROR(records_->Seal());
    for (size_t number = 0; number < records_->blocks(); ++number) {
      const Arena::Scope scope(out.arena());
      ASSIGN_OR_RETURN(const absl::string_view block, records_->ReadBlock(number, out.arena()));
      for (const HeldRecord& record : HeldRecord::ReadAll(block))
        RETURN_IF_ERROR(WriteRecord(record.position, record.packed, state));
    }
    state.EndList();
    Reset();
    return state.status();
  }

  // False if the record can't have one.
  bool ReadView(const RowBatch& batch, Value record, Row row, ValueList& view) const {
    const std::span<const FieldColumn> written = annotations_.fields.columns();
    const SourceBytes source = record.source();
    bool has_view = !written.empty() && context_.later_reads.is_empty() && !source.bytes.empty() &&
                    source.format == nullptr;
    for (const FieldColumn& field : written) has_view &= batch[field][row].is_missing();
    for (size_t i = 0; i < annotations_.viewed.size(); ++i)
      view[i] = batch[annotations_.viewed[i]][row];
    return has_view;
  }

  // The fields to add, if they read nothing but totals, and are scalars that fit the record.
  bool ReadFlatFields(Value record, Evaluator& evaluator, FieldList& fields) const {
    const std::span<const FieldColumn> columns = annotations_.fields.flat_columns();
    Observations& observations = evaluator.observations();
    observations.set_rehearsal(true);
    size_t bytes = record.json_size();
    for (const FieldColumn& column : columns) {
      const Value value =
          Spelled(annotations_.fields.FlatValue(fields.size(), evaluator), evaluator.arena());
      if (!value.is_number() && !value.is_null() && !value.is_plain_text()) break;
      fields.push_back({column.path.only_name(), value});
      bytes += column.json_prefix.size() + value.json_size();
    }
    observations.set_rehearsal(false);
    const bool is_usual = !columns.empty() && fields.size() == columns.size() &&
                          !observations.is_disturbed() && bytes <= evaluator.limits().max_record;
    observations.Calm();
    if (!is_usual) evaluator.ForgetAbort();
    return is_usual;
  }

  // As WriteInto() for a deferred record with that view.
  Value WriteAfter(Value record, absl::string_view view, Evaluator& evaluator) const {
    FieldList fields;
    if (ReadFlatFields(record, evaluator, fields))
      return WithMoreFields(record, fields, evaluator.arena());
    fields.clear();
    for (const char* at = view.data(); const FieldColumn& field : annotations_.viewed) {
      const Value name = field.path.only_name();
      const Value value = evaluator.Unpack(at, reads_.Find(name.text()));
      if (!value.is_missing()) fields.push_back({name, value});
    }
    // Only the whole record can explain a failure or a missing field.
    Observations& observations = evaluator.observations();
    observations.set_rehearsal(true);
    Value result =
        annotations_.fields.WriteInto(Value::Object(fields, evaluator.arena()), evaluator);
    observations.set_rehearsal(false);
    const bool is_usual = !observations.is_disturbed() && !result.failed() &&
                          !result.has_foreign() &&
                          record.json_size() + result.json_size() <= evaluator.limits().max_record;
    observations.Calm();
    if (is_usual)
      return WithMoreFields(record, result.fields().subspan(fields.size()), evaluator.arena());
    evaluator.ForgetAbort();
    return annotations_.fields.WriteInto(
        Expand(record, reads_, evaluator.parser(), evaluator.arena()), evaluator);
  }

  bool has_totals() const { return !annotations_.totals.parts().empty(); }

  absl::Status IndexResults(Evaluator& evaluator) {
    Arena& arena = evaluator.arena();
    const std::unique_ptr<Spool> results = std::move(results_);
    RETURN_IF_ERROR(results->Seal());
    for (size_t number = 0; number < results->blocks(); ++number) {
      RETURN_IF_ERROR(context_.resources.cancellation.Check());
      const Arena::Scope scope(arena);
      ASSIGN_OR_RETURN(const absl::string_view block, results->ReadBlock(number, arena));
      for (const char* at = block.begin(); at != block.end();) {
        const absl::string_view key = ReadPart(at);
        const absl::string_view own = ReadPart(at);
        if (!KeepDecoded(key, own, evaluator)) RETURN_IF_ERROR(totals_by_key_.Add(key, own));
      }
    }
    return totals_by_key_.Seal();
  }

  // Large results, such as lists, would take too long to unpack for each of their records. Returns
  // whether these are such.
  bool KeepDecoded(absl::string_view key, absl::string_view results, Evaluator& evaluator) {
    constexpr size_t kWorthKeeping = 128;
    constexpr size_t kAlwaysKept = 16 * kKiB;
    const bool has_failed = results.front() != 0;
    if (has_failed || results.size() < kWorthKeeping ||
        (results.size() < kAlwaysKept && !context_.resources.budget.HasRoomToPin()))
      return false;
    Vector<Value>& totals = decoded_by_key_[decoded_arena_.Copy(key)];
    const absl::string_view packed = decoded_arena_.Copy(results.substr(1));
    for (const char* at = packed.begin(); at != packed.end();)
      totals.push_back(Unpack(at, FieldSet::Whole(), evaluator.parser(), decoded_arena_));
    return true;
  }

  void PrefetchTotals(std::span<const HeldRecord> coming) const {
    constexpr size_t kTurnsAhead = 4;
    if (coming.size() <= 2 * kTurnsAhead) return;
    totals_by_key_.PrefetchSlot(coming[2 * kTurnsAhead].key);
    totals_by_key_.PrefetchEntry(coming[kTurnsAhead].key);
  }

  // Puts the key's into the evaluator's totals(). False if the evaluator failed.
  bool LoadTotals(absl::string_view key, Buffer& buffer, Evaluator& evaluator) const {
    if (!has_totals()) return true;
    if (!decoded_by_key_.empty() && decoded_by_key_.contains(key)) {
      const Value* decoded = decoded_by_key_.at(key).data();
      for (const Totals::Part& total : annotations_.totals.parts())
        evaluator.totals()[total.number] = *decoded++;
      return true;
    }
    const absl::StatusOr<absl::string_view> results = totals_by_key_.At(key, buffer);
    if (!results.ok()) {
      evaluator.Abort(results.status());
      return false;
    }
    const char* at = results->data();
    if (const absl::string_view cause = ReadPart(at); !cause.empty()) {
      evaluator.Fail(std::string(cause));
      return false;
    }
    for (const Totals::Part& total : annotations_.totals.parts())
      evaluator.totals()[total.number] = evaluator.Unpack(at);
    return true;
  }

  const Annotations& annotations_;
  const StepContext context_;
  std::unique_ptr<Spool> records_;
  // These two go once they have served.
  std::unique_ptr<Spool> results_;
  std::unique_ptr<Operator> groups_;
  // A key's results are in one of these two.
  Dictionary totals_by_key_;
  absl::flat_hash_map<absl::string_view, Vector<Value>> decoded_by_key_;
  Arena decoded_arena_;
  PositionalResults back_;
  PositionalResults ahead_;
  FieldSet reads_;
};

}  // namespace

std::unique_ptr<Operator> NewAnnotateOperator(const Annotations& annotations,
                                              const StepContext& context) {
  return std::make_unique<AnnotateOperator>(annotations, context);
}

}  // namespace sluice

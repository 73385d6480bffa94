#include "engine/shard/shard.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "codec/list_decoder.h"
#include "engine/shard/shard_steps.h"
#include "expr/enums.h"
#include "record/key.h"

namespace sluice {
namespace {

using Scope = StepTraits::Scope;

// Short bytes that compare as the number does, and are no prefix of another number's.
void AppendNumber(uint64_t number, std::string& order) {
  const size_t size = (std::bit_width(number) + 7) / 8;
  const uint64_t bytes = htobe64(number);
  order += static_cast<char>(size);
  absl::StrAppend(&order, BytesOf(bytes).substr(sizeof bytes - size));
}

// What an order starts with. A step's own is kFirstStep plus its index.
enum Era : uint8_t { kTables, kInput, kFirstStep };

}  // namespace

absl::Status Shard::Validate(const v1::Shard& settings, const Plan& plan) {
  const auto refuse = [](const auto&... parts) {
    return Failure(ProblemKind::kPipeline, absl::StrCat("the job's `shard` ", parts...));
  };
  if (settings.first_step() > settings.end_step() || settings.end_step() > plan.steps.size())
    return refuse("is not a range of the pipeline's ", plan.steps.size(), " steps");
  if (settings.of_table() &&
      (settings.first_step() != settings.end_step() || settings.end_step() == plan.steps.size()))
    return refuse("is of a table, so `first_step` and `end_step` must both be the table's step");
  const auto has_partials = [&](size_t step) {
    return !settings.of_table() && step < plan.steps.size() &&
           plan.steps[step].traits.partials != nullptr;
  };
  if (settings.gives_partials() && !has_partials(settings.end_step()))
    return refuse("has `gives_partials`, but `end_step` has no partial totals");
  if (settings.takes_partials() &&
      (settings.first_step() == settings.end_step() || !has_partials(settings.first_step())))
    return refuse("has `takes_partials`, but doesn't start with a step that has partial totals");
  for (size_t i = settings.first_step() + 1; i < settings.end_step(); ++i) {
    if (plan.steps[i].traits.scope != Scope::kRecord)
      return refuse("must end before ", plan.steps[i].phrase, ", which needs other records");
  }
  return absl::OkStatus();
}

Shard::Shard(const v1::Shard& settings, const Plan& plan, const Resources& resources)
    : settings_(settings),
      plan_(plan),
      steps_(StepsOfShard(settings, plan,
                          [this](int64_t position) -> size_t {
                            return has_stretches()
                                       ? std::ranges::upper_bound(stretch_starts_, position) -
                                             stretch_starts_.begin()
                                       : 0;
                          },
                          {[this](int64_t position) { return Position(position); }})),
      input_(resources),
      table_(resources),
      places_(plan.outputs.size()) {}

bool Shard::has_stretches() const {
  return !has_orders_ && steps_.front().traits.scope == Scope::kRecord;
}

absl::Status Shard::TakePlaces(const Batch& batch) {
  const auto is_named = [&](const std::string* table) { return *table == batch.name; };
  const bool is_input = batch.name.empty();
  const v1::Places& given = batch.places;
  const int size = given.positions_size();
  if (!is_input && (size == 0 || steps().empty() ||
                    std::ranges::none_of(steps().front().traits.tables, is_named)))
    return absl::OkStatus();
  if ((batch.encoding != v1::ENCODING_DOCUMENTS && batch.encoding != v1::ENCODING_UNSPECIFIED) ||
      CountElements(batch.WholeContent().view) != static_cast<size_t>(size) ||
      (given.orders_size() != size && !given.orders().empty())) {
    return Failure(ProblemKind::kInput,
                   "a shard's batch must have `documents`, and `places` for each of them");
  }
  InputPlaces& places = is_input ? input_ : table_;
  Buffer part;
  has_orders_ = has_orders_ || (is_input && !given.orders().empty());
  for (int i = 0; i < size; ++i) {
    if (is_input && settings_.gives_partials() && has_stretches() && !places.positions.empty() &&
        static_cast<uint64_t>(places.positions.back()) + 1 !=
            static_cast<uint64_t>(given.positions(i)))
      stretch_starts_.push_back(std::ssize(places.positions) + 1);
    places.positions.push_back(given.positions(i));
    std::string order;
    if (given.orders().empty()) {
      AppendNumber(kInput, order);
      AppendNumber(given.positions(i), order);
    }
    part.Clear();
    part.AppendPart(given.orders().empty() ? order : given.orders(i));
    RETURN_IF_ERROR(places.orders.Add(part.view()));
  }
  return places.orders.Seal();
}

void Shard::GivePlaces(Batch& batch, uint64_t records) {
  std::deque<Place>& places =
      places_[std::ranges::find(plan_.outputs, batch.name) - plan_.outputs.begin()];
  for (; records > 0; --records, places.pop_front()) {
    batch.places.add_positions(places.front().position);
    batch.places.add_orders(std::move(places.front().order));
    batch.places.add_keys(std::move(places.front().key));
  }
}

void Shard::EndTables(v1::Report& report, Findings& findings) {
  if (is_muted()) {
    report.clear_warnings();
    report.clear_logs();
    for (v1::TableReport& table : *report.mutable_tables()) table.clear_steps();
    findings = {};
  }
  table_warnings_ = report.warnings_size();
  table_logs_ = report.logs_size();
  phase_ = Phase::kStreaming;
}

void Shard::CountPartials(Counts& counts) const {
  if (!settings_.takes_partials()) return;
  StepCounts& taker = counts.steps.front();
  taker.in = std::accumulate(taker.fates.begin(), taker.fates.end(), uint64_t{0});
}

void Shard::SplitLedger(v1::Report& report) const {
  if (settings_.takes_partials()) report.mutable_steps(0)->clear_records_in();
  if (!settings_.gives_partials()) return;
  v1::StepReport& giver = *report.mutable_steps()->rbegin();
  giver.clear_used();
  giver.clear_records_out();
  giver.clear_trace();
}

int64_t Shard::Position(int64_t position) const {
  const Vector<int64_t>& positions = (position < 0 ? table_ : input_).positions;
  const size_t number = std::abs(position);
  if (phase_ == Phase::kTables || number == 0 || number > positions.size()) return position;
  return position < 0 ? -positions[number - 1] : positions[number - 1];
}

void Shard::TranslatePositions(v1::Report& report) const {
  const auto translate = [this](auto& entries, int first) {
    for (int i = first; i < entries.size(); ++i)
      entries[i].set_position(std::max<int64_t>(Position(entries[i].position()), 0));
  };
  translate(*report.mutable_warnings(), table_warnings_);
  translate(*report.mutable_logs(), table_logs_);
  translate(*report.mutable_sightings(), 0);
}

absl::Status Shard::TranslatePosition(const absl::Status& failure) const {
  Problem problem = ProblemOf(failure);
  if (problem.kind == ProblemKind::kNone || problem.step.empty()) return failure;
  problem.position = Position(problem.position);
  return Failure(problem);
}

absl::Status Shard::Add(OutputId output, Record record, Evaluator& evaluator) {
  if (is_muted()) return absl::OkStatus();
  const Evaluator::Scratch key(evaluator);
  if (output == OutputId::kNone) RETURN_IF_ERROR(AppendNextKey(record, evaluator, *key));
  RETURN_IF_ERROR(AddPlace(output, record.position, key->view(), evaluator));
  return results_->writer().Add(output, record, evaluator);
}

// A failure keeps the call's own position, for TranslatePosition().

absl::Status Shard::Reject(const std::string& step, Record record, const RecordError& error,
                           Evaluator& evaluator) {
  if (sets_aside()) {
    if (is_muted()) return absl::OkStatus();
    RETURN_IF_ERROR(AddPlace(plan_.rejects, record.position, "", evaluator));
    record.position = Position(record.position);
  }
  return results_->writer().Reject(step, record, error, evaluator);
}

absl::Status Shard::RejectInput(const BadRecord& bad, int64_t position, Evaluator& evaluator) {
  if (sets_aside() && bad.resumable) {
    RETURN_IF_ERROR(AddPlace(plan_.rejects, position, "", evaluator));
    position = Position(position);
  }
  return results_->writer().RejectInput(bad, position, evaluator);
}

absl::Status Shard::AddPlace(OutputId output, int64_t position, absl::string_view key,
                             Evaluator& evaluator) {
  // Places count toward a batch's size too.
  if (place_bytes_ > ResultWriter::kPieceBytes) {
    RETURN_IF_ERROR(results_->SendAll());
    place_bytes_ = 0;
  }
  const Scope scope = steps().empty() ? Scope::kRecord : steps().front().traits.scope;
  std::string order;
  if (phase_ == Phase::kTables) {
    AppendNumber(kTables, order);
  } else if (output == OutputId::kNone && settings_.gives_partials()) {
    AppendNumber(kInput, order);
    AppendNumber(has_stretches() ? Position(position) : settings_.number(), order);
  } else if (phase_ == Phase::kStreaming) {
    // A step may emit a run of records once it sees the next.
    furthest_ = std::max(furthest_, position);
    RETURN_IF_ERROR(
        AppendOrderOf(scope == Scope::kGlobal ? furthest_ : position, evaluator.arena(), order));
  } else {
    AppendNumber(kFirstStep + uint64_t{settings_.first_step()}, order);
    if (scope == Scope::kKeyed) {
      const auto [group, rank] = evaluator.group();
      absl::StrAppend(&order, rank);
      RETURN_IF_ERROR(AppendOrderOf(group != 0 ? group : position, evaluator.arena(), order));
    } else {
      AppendNumber(settings_.number(), order);
    }
  }
  AppendNumber(serial_++, order);
  place_bytes_ += sizeof(int64_t) + order.size() + key.size();
  places_[static_cast<size_t>(output)].push_back(
      {Position(position), std::move(order), std::string(key)});
  return absl::OkStatus();
}

absl::Status Shard::AppendOrderOf(int64_t position, Arena& arena, std::string& order) const {
  const RecordStore& orders = (position < 0 ? table_ : input_).orders;
  const size_t number = std::abs(position);
  if (number == 0 || number > orders.size()) return absl::OkStatus();
  const Arena::Scope scope(arena);
  ASSIGN_OR_RETURN(const char* part, orders.Read(number - 1, arena));
  absl::StrAppend(&order, ReadPart(part));
  return absl::OkStatus();
}

absl::Status Shard::AppendNextKey(Record record, Evaluator& evaluator, Buffer& key) const {
  if (settings_.end_step() == plan_.steps.size()) return absl::OkStatus();
  const PlannedStep& next = plan_.steps[settings_.end_step()];
  const StepTraits::Key& input_key =
      settings_.gives_partials() ? next.traits.partials->key : next.traits.key;
  const StepTraits::Key& parts = settings_.of_table() ? next.traits.table_key : input_key;
  const Observations::Pause pause(evaluator.observations());
  const Arena::Scope scope(evaluator.arena());
  bool is_alone = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const KeyOrder order = next.traits.key_orders.empty() ? KeyOrder() : next.traits.key_orders[i];
    Value value = parts[i]->Eval(record.value, evaluator);
    if (order.numbers_enums) value = Orderable(value, parts[i]->code(), evaluator);
    if (value.failed() && settings_.of_table())
      return Failure({ProblemKind::kRecord, evaluator.cause(), next.label, record.position});
    // The step will meet the same failure, in whichever shard.
    is_alone = is_alone || value.failed() || (next.traits.blanks_differ && IsBlank(value));
    if (!is_alone) AppendKey(value, key, order);
    is_alone = is_alone || !evaluator.Fits(key.size() / 2, parts[i]->code());
    RETURN_IF_ERROR(evaluator.aborted());
  }
  if (is_alone) key.Clear();
  return absl::OkStatus();
}

}  // namespace sluice

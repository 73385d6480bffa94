#include "engine/shard.h"

#include <endian.h>

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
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
  for (size_t i = settings.first_step() + 1; i < settings.end_step(); ++i) {
    if (plan.steps[i].traits.scope != Scope::kRecord)
      return refuse("must end before ", plan.steps[i].phrase, ", which needs other records");
  }
  return absl::OkStatus();
}

Shard::Shard(const v1::Shard& settings, const Plan& plan, const Resources& resources)
    : settings_(settings),
      plan_(plan),
      budget_(resources.budget),
      input_(resources),
      table_(resources) {}

std::span<const PlannedStep> Shard::steps() const {
  return std::span(plan_.steps).first(settings_.end_step()).subspan(settings_.first_step());
}

absl::Status Shard::TakePlaces(const v1::Batch& batch) {
  const auto is_named = [&](const std::string* table) { return *table == batch.name(); };
  const bool is_input = batch.name().empty();
  if (!is_input && (!batch.has_places() || steps().empty() ||
                    std::ranges::none_of(steps().front().traits.tables, is_named))) {
    return absl::OkStatus();
  }
  const v1::Places& given = batch.places();
  const int size = batch.documents().documents_size();
  if ((!batch.has_documents() && batch.content_case() != v1::Batch::CONTENT_NOT_SET) ||
      given.positions_size() != size || (given.orders_size() != size && !given.orders().empty())) {
    return Failure(ProblemKind::kInput,
                   "a shard's batch must have `documents`, and `places` for each of them");
  }
  Places& places = is_input ? input_ : table_;
  for (int i = 0; i < size; ++i) {
    places.positions.push_back(given.positions(i));
    order_.clear();
    if (given.orders().empty()) {
      AppendNumber(kInput, order_);
      AppendNumber(given.positions(i), order_);
    }
    RETURN_IF_ERROR(places.orders.Add(given.orders().empty() ? order_ : given.orders(i)));
  }
  places.charge.Set(places.positions.capacity() * sizeof(int64_t));
  RETURN_IF_ERROR(budget_.Check());
  return places.orders.Seal();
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

int64_t Shard::Position(int64_t position) const {
  const std::vector<int64_t>& positions = (position < 0 ? table_ : input_).positions;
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

absl::StatusOr<absl::string_view> Shard::NextOrder(int64_t position) {
  const Scope scope = steps().empty() ? Scope::kRecord : steps().front().traits.scope;
  order_.clear();
  if (phase_ == Phase::kTables) {
    AppendNumber(kTables, order_);
  } else if (phase_ == Phase::kStreaming) {
    // A step may emit a run of records once it sees the next.
    furthest_ = std::max(furthest_, position);
    RETURN_IF_ERROR(AppendOrderOf(scope == Scope::kGlobal ? furthest_ : position));
  } else {
    AppendNumber(kFirstStep + uint64_t{settings_.first_step()}, order_);
    if (scope == Scope::kKeyed) {
      RETURN_IF_ERROR(AppendOrderOf(stands_at_ != 0 ? stands_at_ : position));
    } else {
      AppendNumber(settings_.number(), order_);
    }
  }
  AppendNumber(results_++, order_);
  return order_;
}

absl::Status Shard::AppendOrderOf(int64_t position) {
  const RecordStore& orders = (position < 0 ? table_ : input_).orders;
  const size_t number = std::abs(position);
  if (number == 0 || number > orders.size()) return absl::OkStatus();
  const Arena::Scope scope(arena_);
  ASSIGN_OR_RETURN(const absl::string_view order, orders.Read(number - 1, arena_));
  absl::StrAppend(&order_, order);
  return absl::OkStatus();
}

std::span<const StepTraits::KeyPart> Shard::next_key() const {
  if (settings_.end_step() == plan_.steps.size()) return {};
  const StepTraits& next = plan_.steps[settings_.end_step()].traits;
  return settings_.of_table() ? next.table_key : next.key;
}

absl::StatusOr<absl::string_view> Shard::NextKey(Row row, Evaluator& evaluator) {
  const Observations::Pause pause(evaluator.observations());
  const Arena::Scope scope(evaluator.arena());
  key_.clear();
  bool is_alone = false;
  for (const StepTraits::KeyPart& part : next_key()) {
    const PlannedStep& next = plan_.steps[settings_.end_step()];
    const Value value = part.expr->Eval(row.record, evaluator);
    if (value.failed() && settings_.of_table())
      return Failure({ProblemKind::kRecord, evaluator.cause(), next.label, row.position});
    // The step will meet the same failure, in whichever shard.
    is_alone = is_alone || value.failed() || (next.traits.blanks_differ && IsBlank(value));
    if (!is_alone) AppendKey(value, key_, part.order);
    is_alone = is_alone || !evaluator.Fits(key_.size() / 2, part.expr->code());
    RETURN_IF_ERROR(evaluator.aborted());
  }
  return is_alone ? absl::string_view() : key_;
}

}  // namespace sluice

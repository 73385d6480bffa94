#include <endian.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/time/iso_time.h"
#include "expr/time/time_forms.h"
#include "record/key.h"
#include "steps/step_builder.h"
#include "steps/support/blank_filler.h"
#include "steps/support/lost_fields.h"
#include "steps/support/streaming_dedupe.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

struct DedupeSettings {
  bool needs_all() const { return merge || audit != OutputId::kNone; }

  ExprList by;
  v1::KeepRule keep;
  ExprPtr time;
  bool merge;
  bool match_any;
  std::optional<Path> count_into;
  OutputId audit;
};

// A record as a group keeps it.
struct Candidate {
  static Candidate Read(absl::string_view bytes) {
    const char* at = bytes.data();
    const absl::string_view rank = ReadPart(at);
    return {rank, LoadAt<int64_t>(at), bytes.substr(at + sizeof(int64_t) - bytes.data())};
  }

  // A key, of which the lowest wins.
  absl::string_view rank;
  int64_t position;
  absl::string_view packed;
};

// The inputs are the parts of a record's rank, and with a `time` then their forms. The cell is the
// best candidate so far. For a merge or an audit, each candidate is a member instead.
class Dedupe final : public KeyedStep {
 public:
  Dedupe(const DedupeSettings& settings, const StepContext& context)
      : settings_(settings),
        needs_all_(settings.needs_all()),
        prefers_later_(settings.keep == v1::KEEP_RULE_LAST ||
                       settings.keep == v1::KEEP_RULE_NEWEST),
        reads_(settings.count_into ? FieldSet::Whole() : context.later_reads),
        resources_(context.resources) {}

  GroupShape shape() const override {
    const size_t state_bytes = sizeof(uint64_t) * (settings_.time == nullptr ? 1 : 2);
    return {.state_bytes = state_bytes, .cells = needs_all_ ? 0U : 1U, .has_members = needs_all_};
  }

  bool Read(Record record, std::span<const Value> key, Output& out,
            ValueList& rank) const override {
    if (settings_.keep == v1::KEEP_RULE_MOST_COMPLETE) {
      rank.push_back(Value::Binary(std::ranges::count_if(
          record.value.fields(), [](const Field& field) { return !IsBlank(field.value); })));
    } else if (settings_.time != nullptr) {
      const Value time = settings_.time->Compute(record.value, out.evaluator());
      int64_t forms = 0;
      for (const Value part : time.is_array() ? time.items() : std::span(&time, 1)) {
        const Value seconds = SecondsOf(part, key, out.evaluator());
        if (seconds.failed()) return false;
        if (seconds.is_number() && rank.size() < kCheckedParts) {
          const bool is_iso = part.is_text() && !(part.is_cell() && LooksLikeNumber(part));
          forms |= int64_t{TimeForms::Of(is_iso ? part : seconds).bits()}
                   << TimeForms::kBits * rank.size();
        }
        rank.push_back(seconds);
      }
      rank.push_back(Value::Binary(forms));
    }
    if (settings_.match_any ? std::ranges::all_of(key, IsBlank) : std::ranges::any_of(key, IsBlank))
      out.Warn("a record with a blank key was kept as it is", record.position);
    return true;
  }

  void Add(Group group, Record record, std::span<const Value> inputs, Output& out) const override {
    if (settings_.time != nullptr) {
      AddNote(group, inputs.back().coefficient());
      inputs = inputs.first(inputs.size() - 1);
    }
    const Evaluator::Scratch rank(out.evaluator());
    for (const Value part : inputs)
      AppendKey(part, *rank, {.descending = settings_.keep != v1::KEEP_RULE_OLDEST});
    // A shorter list of times ends as if with a blank one.
    if (!inputs.empty()) AppendKey({}, *rank);
    if (!needs_all_ && group.size() > 1 &&
        !LaterWins(Candidate::Read(group.cell(0)).rank, rank->view()))
      return;
    const Evaluator::Scratch candidate(out.evaluator());
    candidate->AppendPart(rank->view());
    candidate->Append(BytesOf(record.position));
    Pack(record.value, *candidate);
    if (needs_all_) return group.AddMember(candidate->view(), out.morsel());
    group.SetCell(0, candidate->view());
    MorselOf(group) = out.morsel();
  }

  bool has_kernel() const override { return true; }

  void Merge(Group into, Group other) const override {
    AddNote(into, NoteOn(other));
    if (needs_all_) return;
    const absl::string_view mine = Candidate::Read(into.cell(0)).rank;
    const absl::string_view theirs = Candidate::Read(other.cell(0)).rank;
    const bool is_later = MorselOf(other) >= MorselOf(into);
    if (is_later ? !LaterWins(mine, theirs) : LaterWins(theirs, mine)) return;
    into.TakeCell(0, other);
    MorselOf(into) = MorselOf(other);
  }

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    RETURN_IF_ERROR(CheckForms(group, out));
    Record winner{};
    if (needs_all_) {
      ASSIGN_OR_RETURN(winner, Judge(group, key, members, out));
    } else {
      const Candidate best = Candidate::Read(group.cell(0));
      winner = {evaluator.Unpack(best.packed, reads_), best.position};
    }
    out.Count(Fate::kDuplicate, group.size() - 1);
    if (!settings_.count_into) return out.Replace(winner, winner.value);
    const Value count = Value::Integer(static_cast<int64_t>(group.size()), out.arena());
    return out.Replace(winner, settings_.count_into->Write(winner.value, count, evaluator));
  }

  absl::Status VisitKept(Group group, Members members, Evaluator& /*evaluator*/,
                         KeptRecord::Visitor visit) const override {
    const auto visit_candidate = [&](absl::string_view bytes, uint64_t morsel) {
      const Candidate candidate = Candidate::Read(bytes);
      return visit({candidate.packed, morsel, candidate.position});
    };
    return needs_all_ ? members(visit_candidate) : visit_candidate(group.cell(0), MorselOf(group));
  }

  // The TimeForms of each part of its records' times.
  uint64_t NoteOn(Group group) const override {
    return settings_.time == nullptr ? 0 : group.state<uint64_t>(sizeof(uint64_t));
  }
  void AddNote(Group group, uint64_t note) const override {
    if (settings_.time != nullptr) group.state<uint64_t>(sizeof(uint64_t)) |= note;
  }

 private:
  static constexpr size_t kCheckedParts = 24;

  // That of the best candidate.
  static uint64_t& MorselOf(Group group) { return group.state<uint64_t>(); }

  // The record that should have won may be gone, so this is no mere record error.
  absl::Status CheckForms(Group group, const Output& out) const {
    for (uint64_t forms = NoteOn(group); forms != 0; forms >>= TimeForms::kBits) {
      if (!TimeForms(forms).clash()) continue;
      return Failure(
          {.kind = ProblemKind::kRecord,
           .message = absl::StrCat(
               "for this record's key, ", Code(settings_.time->code()),
               " gives both an ISO 8601 time and a number that is too large to be seconds; ",
               TimeForms::kAdvice),
           .position = out.InInput(group.position())});
    }
    return absl::OkStatus();
  }

  bool LaterWins(absl::string_view earlier_rank, absl::string_view later_rank) const {
    const int order = later_rank.compare(earlier_rank);
    return order < 0 || (order == 0 && prefers_later_);
  }

  Value SecondsOf(Value time, std::span<const Value> key, Evaluator& evaluator) const {
    if (time.failed() || time.is_number()) return time;
    if (const auto iso = time.is_text() ? IsoTime::Parse(time.text()) : std::nullopt)
      return iso->ToSeconds(evaluator.arena());
    if (IsBlank(time)) return {};
    if (time.is_cell() && LooksLikeNumber(time))
      return AsNumber(time, settings_.time->code(), evaluator);
    ValueList parts;
    for (const Value part : key) parts.push_back(Spelled(part, evaluator.arena()));
    return evaluator.Fail(absl::StrCat("`time` must be a number or an ISO 8601 time, but ",
                                       settings_.time->Is(time), ", for the key ",
                                       Excerpt(Value::Array(parts, evaluator.arena())),
                                       "; read another spelling with `time(text, format)`"));
  }

  // Finds the winner among the members, merges the others into it, and emits the audit.
  absl::StatusOr<Record> Judge(Group group, std::span<const Value> key, Members members,
                               Output& out) const {
    Evaluator& evaluator = out.evaluator();
    const bool merges = settings_.merge && group.size() > 1;
    const bool audits = settings_.audit != OutputId::kNone && group.size() > 1;
    const Evaluator::Scratch best(evaluator);
    const Evaluator::Scratch order(evaluator);
    uint64_t count = 0;
    uint64_t best_index = 0;
    Sorter by_rank(resources_);
    ValueList all;
    size_t audit_bytes = 0;
    RETURN_IF_ERROR(members([&](absl::string_view bytes, uint64_t /*morsel*/) {
      const Candidate candidate = Candidate::Read(bytes);
      if (count++ == 0 || LaterWins(Candidate::Read(best->view()).rank, candidate.rank)) {
        best->Clear();
        best->Append(bytes);
        best_index = count - 1;
      }
      if (audits) {
        audit_bytes += all.emplace_back(evaluator.Unpack(out.arena().Copy(candidate.packed),
                                                         FieldSet::Empty()))
                           .json_size();
        if (audit_bytes > evaluator.limits().max_record)
          return TooLarge("the audit of one key", evaluator.limits());
      }
      if (!merges) return absl::OkStatus();
      order->Clear();
      order->Append(candidate.rank);
      order->Append(BytesOf(htobe64(prefers_later_ ? ~count : count)));
      return by_rank.Add({order->view(), candidate.packed});
    }));
    const Candidate chosen = Candidate::Read(out.arena().Copy(best->view()));
    ASSIGN_OR_RETURN(const Value winner, merges ? Merged(by_rank, chosen.position, out)
                                                : evaluator.Unpack(chosen.packed, reads_));
    if (audits) {
      const Value kept = all[best_index];
      all.erase(all.begin() + best_index);
      const FieldList fields = {{Value::PlainText("key"), Value::Array(key, out.arena())},
                                {Value::PlainText("kept"), kept},
                                {Value::PlainText("dropped"), Value::Array(all, out.arena())}};
      const Value audit = Value::Object(fields, out.arena());
      if (audit.depth() > evaluator.limits().max_depth)
        return TooDeep("the record", evaluator.limits());
      RETURN_IF_ERROR(out.EmitTo(settings_.audit, {audit, chosen.position}));
    }
    return Record{winner, chosen.position};
  }

  static absl::StatusOr<Value> Merged(Sorter& by_rank, int64_t position, Output& out) {
    Evaluator& evaluator = out.evaluator();
    BlankFiller merged;
    size_t bytes = 0;
    RETURN_IF_ERROR(Drain(by_rank, [&](const SortEntry& entry) {
      const Arena::Scope scope(evaluator.arena());
      bytes += merged.Fill(evaluator.Unpack(entry.payload), /*is_first=*/false, evaluator);
      evaluator.Fits(bytes, "merge");
      return evaluator.aborted();
    }));
    WarnOfLostFields("the duplicates that were merged", merged.CountLostFields(), 0, position, out);
    return merged.Build(evaluator);
  }

  const DedupeSettings& settings_;
  const bool needs_all_;
  const bool prefers_later_;
  const FieldSet& reads_;
  const Resources resources_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildDedupe(const v1::DedupeStep& step, StepBuilder& builder) {
  static const auto* const kWholeRecord = new std::string("$");
  ExprList by = builder.Expressions(step.by());
  if (by.empty() && step.changes().empty()) by.push_back(builder.Key(*kWholeRecord, "by"));
  const bool ranks_by_time =
      step.keep() == v1::KEEP_RULE_NEWEST || step.keep() == v1::KEEP_RULE_OLDEST;
  if (!step.time().empty() && !ranks_by_time && step.within().empty()) {
    builder.Refuse(&step.time(),
                   "`time` has an effect only with `within`, `keep: newest` or `keep: oldest`");
  }
  for (const std::string* option : {&step.lateness(), &step.late(), &step.max_ahead()}) {
    if (!option->empty() && step.within().empty())
      builder.Refuse(option,
                     "`lateness`, `late` and `max_ahead` have an effect only with `within`");
  }
  if (CanStream(step)) return PlanStreamingDedupe(step, std::move(by), builder);
  if (!step.within().empty() || !step.changes().empty()) {
    builder.Refuse(
        "`within` and `changes` pass each record on at once, so they need `keep: first`, and no "
        "`merge`, `count_into`, `audit` or `match: any`");
  }

  DedupeSettings settings{.by = std::move(by),
                          .keep = step.keep(),
                          .time = ranks_by_time ? builder.Expression(step.time(), "time") : nullptr,
                          .merge = step.merge(),
                          .match_any = step.match() == v1::MATCH_RULE_ANY,
                          .count_into = builder.OptionalField(step.count_into()),
                          .audit = builder.NamedOutput(step.audit())};
  if (step.keep() == v1::KEEP_RULE_MOST_COMPLETE) builder.traits().reads.AddAll();
  if (step.merge()) builder.traits().writes.AddAll();
  builder.ChangeRecords([&step](Flow& flow) {
    for (const std::string& key : step.by()) flow.Read(key);
    flow.Read(step.time());
    flow.Write(step.count_into(), Shape::Sure(Kind::kNumber));
  });
  builder.GroupBy(settings.by,
                  {.keeps_key = settings.audit != OutputId::kNone,
                   .blanks_differ = true,
                   .matches_any_part = settings.match_any},
                  settings.needs_all());
  return builder.Plan<Dedupe>(std::move(settings));
}

}  // namespace sluice

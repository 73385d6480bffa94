#include <endian.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/prefetch.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/iso_time.h"
#include "record/fields.h"
#include "record/key.h"
#include "steps/step_builder.h"
#include "steps/support/blank_filler.h"
#include "store/grouper.h"
#include "store/key_linker.h"

namespace sluice {
namespace {

struct Settings {
  ExprList by;
  v1::KeepRule keep;
  ExprPtr time;
  bool merge;
  bool match_any;
  std::optional<Path> count_into;
  OutputId audit;
};

// The best record of a group so far.
struct Winner {
  std::span<char> room;  // For its entry's note, then its JSON.
  uint32_t note_size = 0;
  uint32_t json_size = 0;
  int64_t position = 0;
  int64_t first_position = 0;  // The first member's.
  uint64_t index = 0;          // Among the members.
  uint64_t members = 0;

  absl::string_view note() const { return {room.data(), note_size}; }
  absl::string_view json() const { return {room.data() + note_size, json_size}; }

  // Room that is outgrown is not used again, so it at least doubles.
  void Keep(const Entry& entry, Arena& arena) {
    if (const size_t size = entry.note.size() + entry.json.size(); size > room.size()) {
      const size_t enough = std::max(size, 2 * room.size());
      room = {arena.Allocate(enough), enough};
    }
    CopyBytes(entry.json, CopyBytes(entry.note, room.data()));
    note_size = entry.note.size();
    json_size = entry.json.size();
    position = entry.position;
  }
};

// An entry's key is empty if the record's is blank. Under `match: any` it is a list of the filled
// parts. Its note has two parts: a rank, of which the lowest wins, and for an audit the key's JSON.
class Dedupe final : public Step {
 public:
  Dedupe(const Settings& settings, const StepContext& context)
      : settings_(settings),
        folds_(!settings.merge && settings.audit == OutputId::kNone),
        budget_(context.resources.budget),
        charge_(budget_),
        grouper_(context.resources),
        unlinked_(context.resources),
        by_rank_(context.resources) {}

  absl::Status Push(Row row, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    ValueList parts;
    for (const ExprPtr& part : settings_.by) {
      parts.push_back(part->Eval(row.record, evaluator).OrNull());
      if (parts.back().failed()) return out.Reject(row);
    }

    const Value list = evaluator.Checked(Value::Array(parts, out.arena()), "by");
    const Value rank = list.failed() ? list : RankOf(row.record, list, evaluator);
    if (rank.failed()) return out.Reject(row);

    std::string& key = out.NewKey();
    std::string& note = out.NewNote();
    for (const Value part : rank.is_array() ? rank.items() : std::span(&rank, 1))
      AppendKey(part, key, {.descending = settings_.keep != v1::KEEP_RULE_OLDEST});
    // A shorter list of times ends as if with a blank one.
    AppendKey({}, key);
    PutPart(key, note);
    PutPart(settings_.audit == OutputId::kNone ? "" : list.Json(out.arena()), note);
    key.clear();
    AppendParts(parts, key);
    return out.Hold({key, note, row.record.Json(out.arena()), row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    if (entry.key.empty()) out.Warn("a record with a blank key was kept as it is", entry.position);
    if (!settings_.match_any || entry.key.empty())
      return settings_.match_any ? unlinked_.Add(entry) : Add(entry);
    absl::string_view parts = entry.key;
    const uint64_t first = linker_.Add(TakePart(parts));
    while (!parts.empty()) linker_.Link(first, linker_.Add(TakePart(parts)));
    RETURN_IF_ERROR(Account());
    // Without a key, so that the sorter keeps the order.
    return unlinked_.Add(
        {"", absl::StrCat(entry.note, BytesOf(first)), entry.json, entry.position});
  }

  void Foresee(absl::string_view key) override {
    // A winner leads to its text, which can be fetched once the winner itself has come.
    const size_t number = grouper_.Foresee(key).value_or(SIZE_MAX);
    if (number < winners_.size()) Prefetch(&winners_[number]);
    const size_t earlier = std::exchange(foreseen_[turn_++ % foreseen_.size()], number);
    if (earlier < winners_.size()) Prefetch(winners_[earlier].room.data());
  }

  absl::Status Finish(Output& out) override {
    RETURN_IF_ERROR(unlinked_.Drain([&](Entry entry) {
      absl::string_view rest = entry.note;
      TakePart(rest);
      TakePart(rest);
      entry.note.remove_suffix(rest.size());
      const std::string key =
          rest.empty() ? "" : absl::StrCat("\1", BytesOf(linker_.SetOf(NumberAt(rest))));
      entry.key = key;
      return Add(entry);
    }));
    for (const Winner& winner : winners_) RETURN_IF_ERROR(Emit(winner, out));
    std::vector<Winner>().swap(winners_);
    texts_.Release();
    RETURN_IF_ERROR(Account());

    Winner winner;
    RETURN_IF_ERROR(grouper_.Drain([&](const Entry& entry, bool starts_group) {
      if (starts_group) RETURN_IF_ERROR(Emit(std::exchange(winner, {.room = winner.room}), out));
      return Collect(entry, winner, out.evaluator().limits());
    }));
    return Emit(winner, out);
  }

 private:
  Value RankOf(Value record, Value key, Evaluator& evaluator) const {
    if (settings_.keep == v1::KEEP_RULE_MOST_COMPLETE) {
      return Value::Integer(
          std::ranges::count_if(record.fields(),
                                [](const Field& field) { return !IsBlank(field.value); }),
          evaluator.arena());
    }
    const Value time =
        settings_.time == nullptr ? Value() : settings_.time->Eval(record, evaluator);
    if (!time.is_array()) return SecondsOf(time, key, evaluator);
    ValueList parts;
    for (const Value part : time.items()) {
      parts.push_back(SecondsOf(part, key, evaluator).OrNull());
      if (parts.back().failed()) return Value::Error();
    }
    return Value::Array(parts, evaluator.arena());
  }

  bool PrefersLater() const {
    return settings_.keep == v1::KEEP_RULE_LAST || settings_.keep == v1::KEEP_RULE_NEWEST;
  }

  Value SecondsOf(Value time, Value key, Evaluator& evaluator) const {
    if (time.failed() || time.is_number()) return time;
    if (const auto iso = time.is_text() ? IsoTime::Parse(time.text()) : std::nullopt)
      return iso->ToSeconds(evaluator.arena());
    if (IsBlank(time)) return {};
    return evaluator.Fail(absl::StrCat("`time` must be a number or an ISO 8601 time, but ",
                                       settings_.time->Is(time), ", for the key ", Excerpt(key),
                                       "; read another spelling with `time(text, format)`"));
  }

  void AppendParts(const ValueList& parts, std::string& key) const {
    if (!settings_.match_any) {
      if (std::ranges::any_of(parts, IsBlank)) return;
      for (const Value part : parts) AppendKey(part, key);
      return;
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!IsBlank(parts[i])) PutPart(absl::StrCat(KeyOf(parts[i]), i), key);
    }
  }

  absl::Status Add(Entry entry) {
    std::string own_key;
    if (entry.key.empty()) {
      // No value's key starts with a zero.
      own_key = absl::StrCat(absl::string_view("", 1), BytesOf(++blanks_));
      entry.key = own_key;
    }
    const std::optional<size_t> number = folds_ ? grouper_.Number(entry.key) : std::nullopt;
    if (!number) return grouper_.Add(entry);
    if (*number == winners_.size()) winners_.emplace_back();
    Challenge(entry, winners_[*number]);
    return Account();
  }

  absl::Status Account() {
    constexpr size_t kGrain = 16 * kKiB;
    const size_t bytes = texts_.bytes() + winners_.capacity() * sizeof(Winner) + linker_.bytes();
    return charge_.Set(bytes / kGrain * kGrain) ? budget_.Check() : absl::OkStatus();
  }

  void Challenge(const Entry& entry, Winner& winner) {
    absl::string_view mine = entry.note;
    absl::string_view theirs = winner.note();
    if (winner.members == 0) winner.first_position = entry.position;
    const int order = winner.members++ == 0 ? -1 : TakePart(mine).compare(TakePart(theirs));
    if (order > 0 || (order == 0 && !PrefersLater())) return;
    winner.Keep(entry, texts_);
    winner.index = winner.members - 1;
  }

  // For a group whose members come one after another.
  absl::Status Collect(const Entry& entry, Winner& winner, const Limits& limits) {
    Challenge(entry, winner);
    absl::string_view note = entry.note;
    const absl::string_view rank = TakePart(note);
    if (settings_.audit != OutputId::kNone) {
      if (members_.empty()) first_key_ = std::string(TakePart(note));
      member_bytes_ += members_.emplace_back(entry.json).size();
      if (member_bytes_ > limits.max_record) return TooLarge("the audit of one key", limits);
    }
    if (!settings_.merge) return absl::OkStatus();
    const uint64_t later_first = htobe64(~winner.members);
    return by_rank_.Add(
        {absl::StrCat(rank, PrefersLater() ? BytesOf(later_first) : ""), "", entry.json});
  }

  absl::StatusOr<std::string> Merge(const Winner& winner, Evaluator& evaluator) {
    BlankFiller merged;
    size_t bytes = 0;
    RETURN_IF_ERROR(by_rank_.Drain([&](const Entry& entry) {
      const Arena::Scope scope(evaluator.arena());
      if (winner.members > 1)
        bytes += merged.Fill(evaluator.Reparse(entry.json), /*is_first=*/false);
      evaluator.Fits(bytes, "merge");
      return evaluator.aborted();
    }));
    if (winner.members == 1) return std::string(winner.json());
    std::string json;
    merged.AppendJson(json);
    return json;
  }

  absl::Status Emit(const Winner& winner, Output& out) {
    if (winner.members == 0) return absl::OkStatus();
    const Arena::Scope scope(out.arena());
    Evaluator& evaluator = out.evaluator();
    std::string merged;
    if (settings_.merge) {
      ASSIGN_OR_RETURN(merged, Merge(winner, evaluator));
    }
    const absl::string_view json = settings_.merge ? merged : winner.json();
    out.StandAt(winner.first_position);
    RETURN_IF_ERROR(EmitAudit(winner, out));
    out.Count(Fate::kDuplicate, winner.members - 1);
    if (!settings_.count_into) {
      out.Count(Fate::kUsed);
      return out.EmitJson(json, winner.position);
    }
    const Value record = evaluator.Reparse(json);
    const Value count = Value::Integer(static_cast<int64_t>(winner.members), out.arena());
    return out.Replace(
        {record, winner.position},
        record.failed() ? record : settings_.count_into->Write(record, count, evaluator));
  }

  absl::Status EmitAudit(const Winner& winner, Output& out) {
    std::vector<std::string> dropped = std::exchange(members_, {});
    member_bytes_ = 0;
    if (dropped.size() < 2) return absl::OkStatus();
    dropped.erase(dropped.begin() + static_cast<ptrdiff_t>(winner.index));
    const std::string json = absl::StrCat(R"({"key":)", first_key_, R"(,"kept":)", winner.json(),
                                          R"(,"dropped":[)", absl::StrJoin(dropped, ","), "]}");
    const Value audit = out.evaluator().Reparse(json);
    RETURN_IF_ERROR(out.evaluator().aborted());
    return out.EmitTo(settings_.audit, {audit, winner.position});
  }

  const Settings& settings_;
  // Whether a group needs only its winner.
  const bool folds_;
  Budget& budget_;
  Charge charge_;
  Grouper grouper_;
  uint64_t blanks_ = 0;
  // By group number, if it folds.
  std::vector<Winner> winners_;
  Arena texts_;  // The winners' room.
  std::array<size_t, 4> foreseen_{};
  size_t turn_ = 0;
  // Under `match: any`, a record's group is known only at the end. Until then it waits here, with
  // the number of one of its parts after its note.
  KeyLinker linker_;
  Sorter unlinked_;
  // The group at hand: its members from the best for a merge, and in order for an audit.
  Sorter by_rank_;
  std::vector<std::string> members_;
  size_t member_bytes_ = 0;
  std::string first_key_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildDedupe(const v1::DedupeStep& step, StepBuilder& builder) {
  Settings settings{.by = builder.Expressions(step.by()),
                    .keep = step.keep(),
                    .merge = step.merge(),
                    .match_any = step.match() == v1::MATCH_RULE_ANY,
                    .count_into = builder.OptionalField(step.count_into()),
                    .audit = builder.NamedOutput(step.audit())};
  if (step.keep() == v1::KEEP_RULE_NEWEST || step.keep() == v1::KEEP_RULE_OLDEST) {
    settings.time = builder.Expression(step.time(), "time");
  } else if (!step.time().empty()) {
    builder.Refuse(&step.time(), "`time` has an effect only with `keep: newest` or `keep: oldest`");
  }
  static const auto* const kWholeRecord = new std::string("$");
  if (settings.by.empty()) settings.by.push_back(builder.Key(*kWholeRecord, "by"));
  builder.Sequential(settings.match_any ? StepTraits::Key() : PartsOf(settings.by),
                     /*gathers=*/true);
  builder.traits().blanks_differ = true;
  return PlanOf<Dedupe>(std::move(settings));
}

}  // namespace sluice

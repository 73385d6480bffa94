#include "engine/exec/saved_steps.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/plan/step_match.h"

namespace sluice {
namespace {

// So that a state can't make the server hold much that no budget counts.
constexpr uint64_t kMostSavedEntries = 10'000;
constexpr size_t kMostSavedWordBytes = 32 * kMiB;

class Sha256 {
 public:
  Sha256() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  void Add(absl::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  }
  std::string Finish() {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    EVP_DigestFinal(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
    return digest;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

// What it does, whatever it is called and wherever it stands. A step that keeps state is saved
// whole: protobuf doesn't promise the same bytes in every release, and a later one may accept more
// changes. For any other, a digest is enough, since only its counts depend on that.
std::string IdentityOf(const PlannedStep& step) {
  v1::Step operation = *step.message;
  operation.clear_name();
  if (step.traits.keeps_state()) return operation.SerializeAsString();
  Sha256 hash;
  hash.Add(operation.SerializeAsString());
  return hash.Finish();
}

// A probe is known by its warning, since another release may have other probes.
struct SavedProbe {
  std::string warning;
  Observations::Entry entry;
  std::vector<std::string> ordered_texts;
};

struct SavedStep {
  std::string label;
  std::string identity;
  bool keeps_state = false;
  StepCounts counts;
  std::vector<SavedProbe> probes;
};

static_assert(std::tuple_size_v<Fates> == 5, "saved states have a count for each fate, in order");

void SaveCounts(const StepCounts& counts, StateWriter& state) {
  state.WriteNumber(counts.in);
  state.WriteNumber(counts.out);
  for (const uint64_t count : counts.fates) state.WriteNumber(count);
  state.WriteNumber(counts.warnings.entries().size());
  for (const auto& [summary, entry] : counts.warnings.entries()) {
    state.WriteBytes(summary);
    state.WriteNumber(entry.count);
    state.WritePosition(entry.position);
    state.WriteBytes(entry.detail);
  }
  state.WriteNumber(counts.trace.size());
  for (const StepCounts::Traced& result : counts.trace) state.WriteBytes(result.json);
  state.WriteNumber(counts.logs.size());
  for (const Findings::Log& log : counts.logs) {
    state.WritePosition(log.position);
    state.WriteBytes(log.text);
  }
}

void SaveProbes(const Plan& plan, const PlannedStep& step, const Observations& observations,
                StateWriter& state) {
  state.WriteNumber(step.end_probe - step.first_probe);
  for (size_t probe = step.first_probe; probe < step.end_probe; ++probe) {
    // What was seen before the usual depends on the threads, and no longer matters.
    const bool saw_usual = observations.is_retired(probe);
    state.WriteBytes(plan.probes[probe].before);
    state.WriteFlag(saw_usual);
    if (saw_usual) continue;
    const Observations::Entry& entry = observations.entries()[probe];
    state.WriteNumber(entry.count);
    state.WritePosition(entry.position);
    state.WriteBytes(entry.hint);
    const std::vector<absl::string_view> texts = observations.OrderedTexts(probe);
    state.WriteNumber(texts.size());
    for (const absl::string_view text : texts) state.WriteBytes(text);
  }
}

class SavedStepReader {
 public:
  explicit SavedStepReader(StateReader& state) : state_(state) {}

  SavedStep Read() {
    SavedStep step{Text(), Identity(), state_.ReadFlag(), ReadCounts()};
    Repeat([&] { step.probes.push_back(ReadProbe()); });
    state_.Require(step.keeps_state || step.counts.held() == 0, "a ledger that doesn't balance");
    return step;
  }

 private:
  std::string Identity() {
    const Arena::Scope scope(state_.arena());
    const absl::string_view identity = state_.ReadBytes();
    identity_bytes_ += identity.size();
    const size_t most = kMostSavedWordBytes + state_.evaluator().limits().max_pipeline;
    return std::string(state_.Require(identity_bytes_ <= most, "too large steps") ? identity : "");
  }

  std::string Text() {
    std::string text = state_.ReadText();
    bytes_ += sizeof(SavedProbe) + text.size();
    state_.Require(bytes_ <= kMostSavedWordBytes, "too many warnings and logs");
    return text;
  }

  void Repeat(auto read) {
    for (uint64_t left = state_.ReadNumber(kMostSavedEntries); left > 0 && state_.ok(); --left)
      read();
  }

  StepCounts ReadCounts() {
    StepCounts counts{.in = state_.ReadNumber(), .out = state_.ReadNumber()};
    uint64_t open = counts.in;
    for (uint64_t& count : counts.fates) open -= count = state_.ReadNumber(open);
    Repeat([&] {
      const std::string summary = Text();
      counts.warnings.Add(summary, {state_.ReadNumber(), state_.ReadPosition(), Text()});
    });
    Repeat([&] { counts.trace.push_back({0, Text()}); });
    Repeat([&] { counts.logs.push_back({state_.ReadPosition(), Text()}); });
    return counts;
  }

  SavedProbe ReadProbe() {
    SavedProbe probe{Text(), {.saw_usual = state_.ReadFlag()}};
    if (probe.entry.saw_usual) return probe;
    probe.entry = {.count = state_.ReadNumber(), .position = state_.ReadPosition(), .hint = Text()};
    Repeat([&] { probe.ordered_texts.push_back(Text()); });
    return probe;
  }

  StateReader& state_;
  size_t bytes_ = 0;
  size_t identity_bytes_ = 0;
};

void RestoreProbes(const Plan& plan, const PlannedStep& step, std::vector<SavedProbe> saved,
                   Observations& observations) {
  for (size_t probe = step.first_probe; probe < step.end_probe; ++probe) {
    const auto found = std::ranges::find(saved, plan.probes[probe].before, &SavedProbe::warning);
    if (found == saved.end()) continue;
    observations.entries()[probe] = found->entry;
    for (const std::string& text : found->ordered_texts) observations.SeeOrdered(probe, text);
    saved.erase(found);
  }
}

absl::Status OtherPipeline(const PlannedStep* step, const SavedStep* saved,
                           absl::string_view option = "") {
  const std::string where = option.empty() ? "" : absl::StrCat(", in ", Code(option));
  const std::string how =
      step == nullptr
          ? absl::StrCat("it has the step ", Code(saved->label), ", which this one lacks")
      : saved == nullptr ? absl::StrCat("it has nothing for ", step->phrase)
                         : absl::StrCat(step->phrase, " differs from the step ", Code(saved->label),
                                        " that it has", where);
  return Failure({.kind = ProblemKind::kInput,
                  .message = absl::StrCat("the state is from another pipeline: ", how,
                                          "; steps that keep state must stay as they were"),
                  .step = step == nullptr ? "" : step->label});
}

absl::Status CheckMatches(const PlannedStep& step, const SavedStep& saved, StateReader& state) {
  v1::Step message;
  if (!state.Require(message.ParseFromString(saved.identity), "a step that can't be read"))
    return state.status();
  const std::optional<std::string> option = FindMismatch(message, *step.message);
  return option ? OtherPipeline(&step, &saved, *option) : absl::OkStatus();
}

}  // namespace

absl::Status CheckCanBeSaved(const Plan& plan) {
  for (const PlannedStep& step : plan.steps) {
    if (step.traits.state != StepTraits::State::kOpaque) continue;
    return Failure({.kind = ProblemKind::kPipeline,
                    .message = absl::StrCat(step.phrase,
                                            ": the script may keep state of its own, which can't "
                                            "be saved; write it so that it only reads its record"),
                    .step = step.label});
  }
  return absl::OkStatus();
}

void SaveSteps(const Plan& plan, const Counts& counts, StateWriter& state) {
  const std::vector<const PlannedStep*> steps = WithInnerSteps(plan.steps);
  const std::vector<const StepCounts*> ledgers = WithInner(std::span(counts.steps));
  state.WriteNumber(counts.records);
  state.WriteNumber(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    state.WriteBytes(steps[i]->label);
    state.WriteBytes(IdentityOf(*steps[i]));
    state.WriteFlag(steps[i]->traits.keeps_state());
    SaveCounts(*ledgers[i], state);
    SaveProbes(plan, *steps[i], counts.observations, state);
  }
}

absl::StatusOr<Counts> RestoreSteps(const Plan& plan, StateReader& state) {
  const Arena::Scope scope(state.arena());
  Counts counts = NoCounts(plan, plan.steps);
  counts.records = static_cast<int64_t>(state.ReadNumber());
  std::vector<SavedStep> saved;
  SavedStepReader reader(state);
  for (uint64_t left = state.ReadNumber(); left > 0 && state.ok(); --left)
    saved.push_back(reader.Read());
  RETURN_IF_ERROR(state.status());

  const std::vector<const PlannedStep*> steps = WithInnerSteps(plan.steps);
  const std::vector<StepCounts*> ledgers = WithInner(std::span(counts.steps));
  auto next = saved.begin();
  const auto next_with_state = [&] {
    return std::ranges::find(next, saved.end(), true, &SavedStep::keeps_state);
  };
  for (size_t i = 0; i < steps.size(); ++i) {
    auto match = next_with_state();
    if (!steps[i]->traits.keeps_state()) {
      const auto end = std::exchange(
          match, std::ranges::find(next, match, IdentityOf(*steps[i]), &SavedStep::identity));
      if (match == end) continue;
    } else if (match == saved.end()) {
      return OtherPipeline(steps[i], nullptr);
    } else {
      RETURN_IF_ERROR(CheckMatches(*steps[i], *match, state));
    }
    match->counts.inner.swap(ledgers[i]->inner);
    *ledgers[i] = std::move(match->counts);
    RestoreProbes(plan, *steps[i], std::move(match->probes), counts.observations);
    next = match + 1;
  }
  if (const auto extra = next_with_state(); extra != saved.end())
    return OtherPipeline(nullptr, &*extra);
  return counts;
}

absl::StatusOr<std::string> DigestOf(const Table& table, Evaluator& evaluator) {
  Sha256 hash;
  Table::Cursor rows(table);
  for (size_t number = 0; number < table.size() && evaluator.Proceed(); ++number) {
    const Arena::Scope scope(evaluator.arena());
    const Value row = rows.Row(number, evaluator);
    if (row.failed()) break;
    hash.Add(row.Json(evaluator.arena()));
    hash.Add("\n");
  }
  RETURN_IF_ERROR(evaluator.aborted());
  return hash.Finish();
}

absl::StatusOr<std::string> DigestOfDerivation(const Plan& plan, const Tables& tables,
                                               Evaluator& evaluator) {
  const auto has_steps = [](const PlannedTable& table) { return !table.steps.empty(); };
  if (plan.outputs.size() == 1 || std::ranges::none_of(plan.tables, has_steps)) return "";
  Sha256 hash;
  hash.Add(plan.rejects == OutputId::kNone ? "fail" : "reject");
  for (const v1::NamedTable& table : plan.pipeline.tables()) hash.Add(table.SerializeAsString());
  for (const std::string& name : plan.outside_tables) {
    if (!IsTableSource(plan, name)) continue;
    ASSIGN_OR_RETURN(const std::string digest, DigestOf(*tables.at(name), evaluator));
    hash.Add(digest);
  }
  return hash.Finish();
}

}  // namespace sluice

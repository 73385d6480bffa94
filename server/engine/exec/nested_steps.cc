#include "engine/exec/nested_steps.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/exec/link.h"

namespace sluice {
namespace {

// While the arena is smaller, what is computed on the way to a result is left there with it.
constexpr size_t kRoomyArena = kMiB;

bool ServesAllArrays(const StepTraits& traits) {
  return traits.outlasts_arrays ||
         (traits.scope == StepTraits::Scope::kRecord && !traits.is_ordered && !traits.gathers);
}

}  // namespace

// One lane's way through the steps, for one array at a time. Elements have their numbers from 1 as
// positions. After a record error the steps' results go nowhere, so they end in good order.
class NestedSteps::Chain {
 public:
  Chain(const NestedSteps& owner, const Output& out)
      : owner_(owner), steps_(owner.steps_), evaluator_(out.evaluator()) {
    links_.reserve(steps_.size());
    for (size_t step = 0; step < steps_.size(); ++step) {
      Operator* const for_all = owner.shared_[step].for_all.get();
      links_.emplace_back(*this, step, for_all, for_all == nullptr ? 0 : out.lane());
      all_emit_in_place_ = all_emit_in_place_ && steps_[step].traits.emits_in_place;
      has_own_operators_ = has_own_operators_ || for_all == nullptr;
    }
  }

  // Also starts an operator for each of the others, so that what is wrong with it shows at once.
  absl::Status Start() {
    for (ElementLink& link : links_) {
      if (link.is_shared) RETURN_IF_ERROR(As(link, 0, [&] { return link.op->Start(link); }));
    }
    return Open();
  }

  absl::Status Finish() {
    for (ElementLink& link : links_) {
      link.Enclose(0);
      if (link.is_shared) RETURN_IF_ERROR(As(link, 0, [&] { return link.op->Finish(link); }));
    }
    return absl::OkStatus();
  }

  Value Run(Record parent, int64_t position, Value array, absl::string_view code) {
    const absl::Cleanup restore = [this, outer = evaluator_.parent(), group = evaluator_.group()] {
      evaluator_.set_parent(outer);
      evaluator_.set_group(group);
    };
    evaluator_.set_parent(parent.value);
    code_ = code;
    culprit_.clear();
    for (ElementLink& link : links_) link.Enclose(position);
    stopwatch_.NextRecord();

    absl::Status status = Feed(array.items());
    const Value results = status.ok() && !error_ ? Results(array) : Value::Error();
    ForgetResults();
    if (!status.ok()) {
      evaluator_.ForgetAbort();
      return evaluator_.Abort(std::move(status));
    }
    if (!error_) return results;
    RecordError error = *std::exchange(error_, std::nullopt);
    return evaluator_.Fail(std::move(error.cause), std::move(error.reasons));
  }

  // Passes on what the steps have sent to named outputs, or drops it.
  absl::Status Release(bool has_succeeded, int64_t position, Output& out) {
    for (const char* at = named_.data(); has_succeeded && at != named_.view().end();) {
      const Arena::Scope scope(evaluator_.arena());
      const auto output = static_cast<OutputId>(ReadVarint(at));
      RETURN_IF_ERROR(out.EmitTo(output, {evaluator_.Unpack(at, FieldSet::Empty()), position}));
    }
    named_.Clear();
    return absl::OkStatus();
  }

  absl::Status Account(bool has_succeeded) {
    for (ElementLink& link : links_) {
      link.Account(has_succeeded);
      if (steps_[link.step].traits.outlasts_arrays)
        RETURN_IF_ERROR(link.op->Settle(has_succeeded, link));
    }
    return absl::OkStatus();
  }

  void AddCountsTo(std::span<StepCounts> counts) const {
    for (const ElementLink& link : links_) {
      StepCounts& own = counts[link.step];
      link.AddCountsTo(own);
      own.in += link.inputs;
      own.logs.insert(own.logs.end(), link.logs.begin(), link.logs.end());
    }
  }

 private:
  // A step as it stands in this chain, and what it sees of that.
  struct ElementLink final : Link {
    ElementLink(Chain& chain, size_t step, Operator* for_all, size_t lane)
        : Link(chain.evaluator_, lane, chain.owner_.context_.resources.cancellation,
               chain.owner_.trace_),
          chain(chain),
          step(step),
          is_shared(for_all != nullptr),
          op(for_all) {}

    void Enclose(int64_t position) { set_enclosing_position(position); }

    void Account(bool has_succeeded) {
      if (!has_succeeded) {
        settled[static_cast<size_t>(Fate::kRejected)] +=
            inputs - std::accumulate(settled.begin(), settled.end(), uint64_t{0});
        fates() = settled;
      }
      settled = fates();
    }

    absl::Status Emit(Record record) override {
      if (chain.error_) return absl::OkStatus();
      if (!CountResult(record.value)) [[unlikely]]
        RETURN_IF_ERROR(Inspect(record.value));
      return chain.Enter(step + 1, record);
    }

    absl::Status RejectAll(Record record, uint64_t /*inputs*/) override {
      return chain.Reject(step, record.position);
    }

    absl::Status EmitNamed(OutputId output, Record record) override {
      chain.named_.AppendVarint(static_cast<uint32_t>(output));
      Pack(record.value, chain.named_);
      return absl::OkStatus();
    }

    Chain& chain;
    const size_t step;
    const bool is_shared;
    // Null while it needs a new one of its own.
    Operator* op;
    std::unique_ptr<Operator> own;
    uint64_t inputs = 0;
    // Its fates as they were before the record at hand.
    Fates settled{};
    std::vector<Findings::Log> logs;
  };

  absl::Status Open() {
    for (ElementLink& link : links_) {
      if (link.op != nullptr) continue;
      const Budget::Scope scope(owner_.shared_[link.step].budget);
      StepContext context = owner_.ContextOf(link.step, findings_, 1);
      context.locator.blame_element = [this](int64_t position) {
        return culprit_ = NameOf(position);
      };
      link.own = steps_[link.step].plan->NewOperator(context);
      link.op = link.own.get();
      RETURN_IF_ERROR(As(link, 0, [&] { return link.op->Start(link); }));
    }
    return absl::OkStatus();
  }

  absl::Status Feed(std::span<const Value> elements) {
    if (has_own_operators_) RETURN_IF_ERROR(Open());
    for (size_t i = 0; i < elements.size() && !error_; ++i) {
      const Record element{elements[i], static_cast<int64_t>(i + 1)};
      packs_results_ = !all_emit_in_place_ || evaluator_.arena().bytes() > kRoomyArena;
      std::optional<Arena::Scope> scope;
      if (packs_results_) scope.emplace(evaluator_.arena());
      RETURN_IF_ERROR(Enter(0, element));
    }
    packs_results_ = true;
    for (size_t step = 0; step < links_.size() && has_own_operators_; ++step) {
      ElementLink& link = links_[step];
      if (!link.is_shared) RETURN_IF_ERROR(As(link, 0, [&] { return Close(link); }));
    }
    return absl::OkStatus();
  }

  // Ends the step's input, and lets its operator go unless that can serve the next array.
  absl::Status Close(ElementLink& link) {
    RETURN_IF_ERROR(link.op->FlushPending(link));
    // A script's logs are most wanted when something has failed.
    if (!error_ || steps_[link.step].traits.has_script) RETURN_IF_ERROR(link.op->Finish(link));
    for (size_t part = 0; !error_ && part < link.op->parts(); ++part)
      RETURN_IF_ERROR(link.op->EmitPart(part, link));
    for (Findings::Log& log : std::exchange(findings_.logs, {})) {
      if (link.logs.size() < Findings::kMaxLogs) link.logs.push_back(std::move(log));
    }
    if (!link.op->Restart()) {
      link.own = nullptr;
      link.op = nullptr;
    }
    return absl::OkStatus();
  }

  [[gnu::always_inline]] absl::Status Enter(size_t step, Record element) {
    if (step == links_.size()) return Keep(element.value);
    ElementLink& link = links_[step];
    ++link.inputs;
    evaluator_.observations().set_own_position(element.position);
    return As(link, element.position, [&] { return link.op->Push(element, link); });
  }

  // Runs `work` on the step's account. The innermost step to meet a failure puts its name to it.
  template <typename Work>
  [[gnu::always_inline]] absl::Status As(ElementLink& link, int64_t position, Work work) {
    auto* const before = stopwatch_.Switch(link.time());
    absl::Status status = work();
    stopwatch_.Switch(before);
    if (!status.ok()) [[unlikely]]
      status = Blame(status, link.step, position);
    return status;
  }

  [[gnu::cold]] absl::Status Blame(const absl::Status& status, size_t step, int64_t position) {
    Problem problem = ProblemOf(status);
    if (problem.kind == ProblemKind::kNone || std::exchange(has_blamed_, true)) return status;
    // A position that the step gave is an element's, and the record's is added later.
    if (problem.position > 0) position = std::exchange(problem.position, 0);
    problem.message = Placed(problem.message, step, position);
    return Failure(problem);
  }

  absl::Status Reject(size_t step, int64_t position) {
    if (!evaluator_.aborted().ok()) return Blame(evaluator_.aborted(), step, position);
    if (error_) return absl::OkStatus();
    RecordError error{Placed(evaluator_.cause(), step, position), evaluator_.error().reasons};
    // Later steps may still hold earlier elements, whose errors come first.
    for (ElementLink& later : std::span(links_).subspan(step + 1))
      RETURN_IF_ERROR(As(later, 0, [&] { return later.op->FlushPending(later); }));
    if (!error_) error_ = std::move(error);
    return absl::OkStatus();
  }

  std::string NameOf(int64_t position) const {
    return Code(absl::StrCat(code_, "[", position - 1, "]"));
  }

  std::string Placed(absl::string_view cause, size_t step, int64_t position) const {
    // A group has the position of its first element, which may be a good one.
    const bool names_culprit = !culprit_.empty() && absl::EndsWith(cause, culprit_);
    const std::string element = position > 0 && !names_culprit ? NameOf(position) + ", " : "";
    return absl::StrCat(element, steps_[step].phrase,
                        position < 0 ? absl::StrCat(", table row ", -position) : "", ": ", cause);
  }

  absl::Status Keep(Value result) {
    results_size_ += result.json_size() + 1;
    if (!evaluator_.Fits(results_size_, code_)) return evaluator_.aborted();
    if (packs_results_) Pack(result, packed_);
    results_.push_back(packs_results_ ? Value() : result);
    return absl::OkStatus();
  }

  // `input` itself, if no step has changed it.
  Value Results(Value input) {
    if (std::ranges::equal(results_, input.items(), &Value::Is)) return input;
    const char* at = evaluator_.arena().Copy(packed_.view()).data();
    for (Value& result : results_) {
      if (result.is_missing()) result = evaluator_.Unpack(at, steps_.back().later_reads);
    }
    return Value::Array(results_, evaluator_.arena());
  }

  void ForgetResults() {
    constexpr size_t kMostKept = 4096;
    if (results_.capacity() > kMostKept) results_ = Vector<Value>();
    results_.clear();
    packed_.Clear();
    results_size_ = 0;
  }

  const NestedSteps& owner_;
  const std::span<const PlannedStep> steps_;
  Evaluator& evaluator_;
  Findings findings_;
  std::vector<ElementLink> links_;
  bool all_emit_in_place_ = true;
  bool has_own_operators_ = false;
  Stopwatch stopwatch_;

  // The rest is about the array at hand.
  absl::string_view code_;
  std::optional<RecordError> error_;
  // The element that a group's total last blamed.
  std::string culprit_;
  bool has_blamed_ = false;
  bool packs_results_ = true;
  // A missing one is the next in `packed_`.
  Vector<Value> results_;
  Buffer packed_;
  size_t results_size_ = 0;
  // For each record that went to a named output, its OutputId and its packed form.
  Buffer named_;
};

NestedSteps::NestedSteps(std::span<const PlannedStep> steps, const StepContext& context,
                         size_t trace, bool is_outermost)
    : steps_(steps),
      context_(context),
      trace_(trace),
      is_outermost_(is_outermost),
      shared_(steps.size()),
      chains_(context.lanes) {
  for (size_t step = 0; step < steps.size(); ++step) {
    Shared& shared = shared_[step];
    shared.budget = context.resources.budget.NewChild();
    if (!ServesAllArrays(steps[step].traits)) continue;
    const Budget::Scope scope(shared.budget);
    StepContext own = ContextOf(step, context.findings, context.lanes);
    if (!steps[step].inner.empty())
      shared.inner = std::make_unique<NestedSteps>(steps[step].inner, own, trace, false);
    own.inner = shared.inner.get();
    shared.for_all = steps[step].plan->NewOperator(own);
  }
}

NestedSteps::~NestedSteps() = default;

StepContext NestedSteps::ContextOf(size_t step, Findings& findings, size_t lanes) const {
  StepContext context{context_.resources,       context_.tables, findings, context_.scripts,
                      steps_[step].later_reads, UINT64_MAX,      0,        lanes};
  context.resources.budget = shared_[step].budget;
  context.resources.parallel = {};
  context.log_tail = context_.log_tail;
  context.label = steps_[step].label;
  // An error names the enclosing record already.
  context.locator.translate = [](int64_t /*position*/) { return 0; };
  return context;
}

NestedSteps::Chain& NestedSteps::ChainOf(const Output& out) {
  std::unique_ptr<Chain>& chain = chains_[out.lane()];
  if (chain == nullptr) [[unlikely]]
    chain = std::make_unique<Chain>(*this, out);
  return *chain;
}

absl::Status NestedSteps::Start(Output& out) { return ChainOf(out).Start(); }

Value NestedSteps::Run(Record parent, Value array, absl::string_view code, Output& out) {
  return ChainOf(out).Run(parent, out.InInput(parent.position), array, code);
}

absl::Status NestedSteps::Settle(Record parent, bool has_succeeded, Output& out) {
  if (is_outermost_) RETURN_IF_ERROR(Account(has_succeeded, out.lane()));
  return ChainOf(out).Release(has_succeeded, parent.position, out);
}

absl::Status NestedSteps::Account(bool has_succeeded, size_t lane) {
  if (chains_[lane] == nullptr) return absl::OkStatus();
  for (const Shared& shared : shared_) {
    if (shared.inner != nullptr) RETURN_IF_ERROR(shared.inner->Account(has_succeeded, lane));
  }
  return chains_[lane]->Account(has_succeeded);
}

absl::Status NestedSteps::Finish(Output& out) { return ChainOf(out).Finish(); }

std::vector<StepCounts> NestedSteps::TakeCounts() const {
  std::vector<StepCounts> counts(steps_.size());
  for (const auto& chain : chains_) {
    if (chain != nullptr) chain->AddCountsTo(counts);
  }
  for (size_t step = 0; step < counts.size(); ++step) {
    StepCounts& own = counts[step];
    std::ranges::stable_sort(own.trace, {}, &StepCounts::Traced::morsel);
    own.trace.resize(std::min(own.trace.size(), trace_));
    own.peak_memory = shared_[step].budget.peak();
    own.spilled = shared_[step].budget.spilled();
    if (shared_[step].inner != nullptr) own.inner = shared_[step].inner->TakeCounts();
  }
  return counts;
}

void NestedSteps::ListOperators(std::vector<Operator*>& operators) const {
  for (const Shared& shared : shared_) {
    operators.push_back(shared.for_all.get());
    if (shared.inner != nullptr) shared.inner->ListOperators(operators);
  }
}

}  // namespace sluice

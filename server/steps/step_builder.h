#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/problem.h"
#include "expr/compiler.h"
#include "expr/jsonpath/json_path.h"
#include "record/key.h"
#include "sluice/v1/steps.pb.h"
#include "steps/operators/operator.h"
#include "steps/step.h"
#include "steps/windows/window_settings.h"
#include "typing/flow.h"

namespace sluice {

using typing::Flow;
using typing::Shape;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

// What the steps of one pipeline share while they are compiled.
struct PipelineParts {
  const Limits& limits;
  Arena& arena;
  Trees& trees;
  script::Pool& scripts;
  std::vector<std::string> params;
  // By OutputId. The first, which is kNone, has no name.
  std::vector<std::string> outputs = {""};
  std::vector<std::string> totals;
  std::vector<Probe> probes;
  ColumnNumbers columns;
  // Each with the string or the message at fault, in the Pipeline. Its column is as in FaultAt().
  std::vector<std::pair<const void*, Problem>> problems;
  // The bytes of regular expressions and the like, which their text says little about.
  size_t footprint = 0;
  KeySources hmac_keys;
  // Those of the sorts so far.
  std::vector<const Collation*> collations;
};

// What the engine needs to know of a step. It knows no step by name.
struct StepTraits {
  // As in v1::Scope.
  enum class Scope : uint8_t { kRecord, kKeyed, kGlobal, kCounted, kRanged };

  // As in v1::StepState.
  enum class State : uint8_t { kNone, kBounded, kPerKey, kPerRecord, kOpaque };

  // Whether its operator has something to save.
  bool keeps_state() const { return state != State::kNone && state != State::kOpaque; }

  // It points into the step's plan.
  using Key = std::vector<const Expr*>;

  // An index that it needs of a table.
  struct Index {
    IndexSpec Bind(std::span<const Value> values) const;

    std::string table;
    std::vector<std::string> key;
    // As in IndexSpec.
    std::vector<std::string> agreed;
    std::vector<std::string> time;
    // The names of the pipeline's parameters.
    std::vector<std::string> params;
  };

  // The step in two halves, so that it can run in many places.
  struct Partials {
    // It emits a record for each key of the records that it gets.
    std::shared_ptr<const StepPlan> giver;
    // It gets those, for ranges of the input in order, and emits the step's results.
    std::shared_ptr<const StepPlan> taker;
    // The step's key, as read from those.
    Key key;
  };

  // Which records it must see together.
  Scope scope = Scope::kRecord;
  Key key;
  // For each part, unless it is the one order.
  std::vector<KeyOrder> key_orders;
  // If set, what its Prefetch() reads. Otherwise that is `key`, and an ordered step has none.
  Key prefetch_key;
  // That of its table's rows.
  Key table_key;
  // A key with a blank part equals no other.
  bool blanks_differ = false;
  // It must get the records one after another.
  bool is_ordered = false;
  // It holds its results until the data set ends, so a stage ends with it.
  bool gathers = false;
  // Its results stand for groups that it has held, and so come from no one source.
  bool regroups = false;
  // What it keeps between records.
  State state = State::kNone;
  // Null unless it has them.
  std::shared_ptr<const Partials> partials;

  // What it looks at in a record, and what it may change.
  FieldSet reads;
  FieldSet writes;
  // The shape of its results, and what it needs of its input's.
  typing::Effect effect;
  // Its results have nothing of its input but what it reads, or has stored whole.
  bool makes_new_records = false;
  // They have nothing of it but the fields that it reads or writes.
  bool drops_other_fields = false;
  // It drops no record because of what that holds.
  bool keeps_every_record = false;
  // Its results stay valid after it has emitted them, for as long as its input does.
  bool emits_in_place = false;
  // Inside an `each`, one operator serves all arrays, whatever its scope.
  bool outlasts_arrays = false;
  // What it emits when its input ends stands for records that didn't come. If any was rejected on
  // the way, that would be wrong.
  bool needs_every_record = false;
  // It drops all but so many of its first inputs, without looking at them.
  uint64_t inputs_wanted = UINT64_MAX;
  // It can heed StepContext::results_wanted.
  bool can_omit_results = false;
  // The parts of its expressions that were worked out while they were compiled.
  std::vector<absl::string_view> folded;

  // It takes a script worker.
  bool has_script = false;
  std::vector<const std::string*> tables;
  // It mostly passes their rows on or over, without looking into them.
  bool skims_tables = false;
  std::optional<Index> index;
  std::vector<OutputId> outputs;
};

// Compiles the fields of a step's message. Arguments must be that message's own strings, not
// copies: their addresses place the mistakes. After a mistake, results are stand-ins that are safe
// to look at, so a factory goes on without checking; its plan is never run.
class StepBuilder {
 public:
  // For a step inside another, `parent_reads` gets what it reads of the enclosing record.
  StepBuilder(PipelineParts& parts, const void* message, FieldSet* parent_reads = nullptr)
      : parts_(parts), message_(message), parent_reads_(parent_reads) {}

  bool is_inner() const { return parent_reads_ != nullptr; }

  StepTraits& traits() { return traits_; }
  // Says what the step does to a record's fields. Without either, its expressions read the record
  // as it comes, that is what its named outputs get, and its results are unknown if it writes.
  void ChangeRecords(typing::Effect effect) { traits_.effect = std::move(effect); }
  // The same for a step whose results have only what it has read.
  void MakeRecords(typing::Effect effect = nullptr);
  // Gives up the traits, once the step is built.
  StepTraits Finish();

  // Declares that the step must see together the records with an equal `key`, or else all.
  void ScopeBy(const ExprList& key);
  // The same for a KeyedStep, which must keep nothing but its groups. Unless those `have_members`,
  // they don't grow.
  void GroupBy(const ExprList& key, const Grouping& grouping, bool have_members);
  // After either: it forgets as its clock moves, which all its records do.
  void FollowClock();
  // For Grouping::window, if the step's `message` has one.
  template <typename Message>
  std::shared_ptr<const WindowSettings> Window(const Message& message) {
    if (!message.has_window()) return nullptr;
    if (message.sorted()) Refuse("give `sorted` or `window`, not both");
    return std::make_shared<WindowSettings>(message.window(), *this);
  }

  // The plan for a step of one of the three kinds. Call it last.
  template <typename Step, typename Settings>
  std::unique_ptr<StepPlan> Plan(Settings settings);

  // About the step as a whole, or one of its strings.
  void Refuse(std::string message) { Refuse(message_, std::move(message)); }
  void Refuse(const void* where, std::string message, size_t offset = 0);
  // `fault` is a FaultAt(), or a limit that was met.
  void Refuse(const std::string& source, const absl::Status& fault);
  // Returns `present`.
  bool Require(bool present, absl::string_view field);

  // For expressions on the record, and for those on something else, which is a `noun`. Only
  // the first has `$parent`.
  CompileContext Context();
  CompileContext ContextOn(absl::string_view noun);
  const absl::StatusOr<Syntax>& Parse(const std::string& source);
  // `advice` follows the message of a mistake.
  ExprPtr Compile(const std::string& source, const CompileContext& context,
                  absl::string_view advice = "");
  // The same for a field's value, where users may write a text and forget that YAML takes its
  // quotes.
  ExprPtr CompileValue(const std::string& source, absl::string_view advice_for_text);
  // These require the `field`.
  ExprPtr Lambda(const std::string& source, absl::string_view field);
  ExprPtr Expression(const std::string& source, absl::string_view field);
  std::unique_ptr<const JsonPath> Query(const std::string& source, absl::string_view field);
  std::string Table(const std::string& name);
  void Script(const std::string& code);

  // Keys.
  ExprList Expressions(const Strings& sources);
  ExprPtr Key(const std::string& source, absl::string_view field);

  // A path that is not `$`.
  Path ParsePath(const std::string& source);
  // The same for a field of the record that the step writes or moves, but doesn't look into.
  Path Field(const std::string& source);
  // For a kernel. Nothing unless the path is just a name.
  std::optional<FieldColumn> ColumnOf(const Path& path);
  FieldColumn ColumnNamed(absl::string_view name);
  // Nothing if `source` is empty.
  std::optional<Path> OptionalField(const std::string& source);
  // Refuses `path` unless it can be written into a new record that has `others`.
  void CheckFits(const Path& path, const std::vector<Path>& others, const void* where);

  Value Constant(const v1::Value& message);
  // kNone if `name` is empty.
  OutputId NamedOutput(const std::string& name);
  // Makes a total known to the pipeline's checks.
  void DeclareTotal(const std::string& name);
  size_t AddProbe(Probe probe);
  std::vector<const Collation*>& collations() { return parts_.collations; }

 private:
  PipelineParts& parts_;
  const void* message_;
  FieldSet* parent_reads_;
  StepTraits traits_;
  StepTraits::Key group_key_;
  Grouping grouping_;
  // Its expressions on the record, and the names of its outputs.
  std::vector<const std::string*> expressions_;
  std::vector<const std::string*> outputs_;
};

template <typename Step, typename Settings>
std::unique_ptr<StepPlan> StepBuilder::Plan(Settings settings) {
  if constexpr (std::is_base_of_v<KeyedStep, Step>) {
    return PlanOf(std::move(settings), [key = group_key_, grouping = grouping_](
                                           const Settings& own, const StepContext& context) {
      return NewKeyedOperator(MakeStep<Step>(own, context), key, grouping, context);
    });
  } else {
    constexpr bool kIsOrdered = std::is_base_of_v<OrderedStep, Step>;
    traits_.is_ordered = kIsOrdered;
    return PlanOf(std::move(settings),
                  MakeStep<std::conditional_t<kIsOrdered, Charged<Step>, Step>, Settings>);
  }
}

std::vector<absl::string_view> CodesOf(const ExprList& expressions);
StepTraits::Key PartsOf(const ExprList& expressions);

// Calls the factory of the step's operation. Null if it has none.
std::unique_ptr<StepPlan> BuildStep(const v1::Step& step, StepBuilder& builder);

}  // namespace sluice

#pragma once

#include <memory>
#include <span>

#include "steps/operators/group_archive.h"
#include "steps/operators/operator.h"
#include "store/groups/grouper.h"

namespace sluice {

// A record, and what has been worked out from it.
struct KeyedInput {
  // Fills in the rest from the record, and appends its key to `bytes`. False if the evaluator
  // failed.
  bool Read(const KeyedStep& step, std::span<const Expr* const> parts, Buffer& bytes, Output& out);

  Record record;
  ValueList key;
  ValueList inputs;
};

// Runs a KeyedStep on a Grouper. Its subclasses are for the groupings that need more.
class KeyedOperator : public UnloadingOperator {
 public:
  KeyedOperator(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
                Grouping grouping, const StepContext& context);

  absl::Status Push(Record record, Output& out) override;
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override;
  void Prefetch(std::span<const Value> records, Output& out) override;
  absl::Status Finish(Output& out) override;
  size_t parts() const override { return grouper_.parts(); }
  absl::Status EmitPart(size_t part, Output& out) const override;
  absl::Status PreviewTotals(const StateTools& tools, Output& out) override;
  absl::Status Restore(StateReader& state, Output& out) override;

 protected:
  using Input = KeyedInput;

  absl::Status Unload(StateWriter& state, Output& out) override;

  bool Read(Input& input, Buffer& key, Output& out) const {
    return input.Read(*step_, key_, key, out);
  }
  // If `key` is empty although there are parts, the record has a group of its own.
  absl::Status Add(const Input& input, absl::string_view key, Output& out);
  // Emits all the groups in this lane, and forgets them.
  absl::Status EmitAll(Output& out);

  const KeyedStep& step() const { return *step_; }
  const Grouping& grouping() const { return grouping_; }
  void ForgetGroups() { grouper_.Clear(); }

  std::span<const Expr* const> key_parts() const { return key_; }
  const Resources& resources() const { return resources_; }

 private:
  Group GroupOf(std::span<const Value> parts, absl::string_view key, int64_t position, Output& out);
  // These fill in the rows' groups. The first returns the rows whose groups it doesn't know.
  static Rows RecallGroups(std::span<const Column> key, Rows rows, GroupTable& table, Group* groups,
                           Arena& arena);
  void FindGroups(std::span<const Column> key, Rows rows, const RowBatch& batch, Group* groups,
                  Output& out);
  absl::Status Emit(Group group, Grouper::Members members, Output& out) const;
  GroupArchive archive() const { return {*step_, key_, {.keeps_key = grouping_.keeps_key}}; }

  const std::unique_ptr<const KeyedStep> step_;
  const std::span<const Expr* const> key_;
  const Grouping grouping_;
  const Resources resources_;
  Grouper grouper_;
};

// Each is in the file of its name.
std::unique_ptr<Operator> NewProvisionalGroups(std::unique_ptr<const KeyedStep> step,
                                               std::span<const Expr* const> key,
                                               const Grouping& grouping,
                                               const StepContext& context);
std::unique_ptr<Operator> NewWindowOperator(std::unique_ptr<const KeyedStep> step,
                                            std::span<const Expr* const> key,
                                            const Grouping& grouping, const StepContext& context);
std::unique_ptr<Operator> NewSortedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context);
std::unique_ptr<Operator> NewLinkedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context);

}  // namespace sluice

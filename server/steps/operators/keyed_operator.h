#pragma once

#include <memory>
#include <span>

#include "steps/operators/operator.h"
#include "store/grouper.h"

namespace sluice {

// Runs a KeyedStep on a Grouper. Its subclasses are for the groupings that need more.
class KeyedOperator : public Operator {
 public:
  KeyedOperator(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
                const Grouping& grouping, const StepContext& context);

  absl::Status Push(Record record, Output& out) override;
  void Prefetch(std::span<const Value> records, Output& out) override;
  absl::Status Finish(Output& out) override;
  size_t parts() const override { return grouper_.parts(); }
  absl::Status EmitPart(size_t part, Output& out) const override;

 protected:
  // A record, and what has been worked out from it.
  struct Input {
    Record record;
    ValueList key;
    ValueList inputs;
  };

  // Fills in `input`, and appends its key to `key`. False if the evaluator failed.
  bool Read(Input& input, Buffer& key, Output& out) const;
  // If `key` is empty although there are parts, the record has a group of its own.
  absl::Status Add(const Input& input, absl::string_view key, Output& out);
  // Emits all the groups in this lane, and forgets them.
  absl::Status EmitAll(Output& out);

  void ForgetGroups() { grouper_.Clear(); }

  std::span<const Expr* const> key_parts() const { return key_; }
  const Resources& resources() const { return resources_; }

 private:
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
std::unique_ptr<Operator> NewSortedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context);
std::unique_ptr<Operator> NewLinkedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context);

}  // namespace sluice

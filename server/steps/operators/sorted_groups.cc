#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/enums.h"
#include "record/key.h"
#include "steps/operators/keyed_operator.h"

namespace sluice {
namespace {

// For input that was declared to be sorted. It is ordered, and holds one group at a time.
class SortedGroups final : public KeyedOperator {
 public:
  using KeyedOperator::KeyedOperator;

  absl::Status Push(Record record, Output& out) override {
    Input input;
    input.record = record;
    const Evaluator::Scratch key(out.evaluator());
    if (!Read(input, *key, out)) return out.Reject(record);
    if (key->view() != key_.view()) {
      if (!key_.empty()) RETURN_IF_ERROR(CheckOrder(input.key, out.evaluator()));
      RETURN_IF_ERROR(EmitAll(out));
      std::swap(key_, *key);
      parts_.Clear();
      for (const Value part : input.key) Pack(part, parts_);
    }
    return Add(input, key_.view(), out);
  }

  absl::Status Restore(StateReader& state, Output& out) override {
    key_.Clear();
    parts_.Clear();
    if (!state.ReadFlag()) return state.status();
    for (Way& way : ways_) {
      const Arena::Scope scope(out.arena());
      const Value part = state.ReadValue();
      AppendKey(part, key_);
      Pack(part, parts_);
      for (std::optional<bool>* known : {&way.ascending, &way.nulls_last}) {
        if (state.ReadFlag()) *known = state.ReadFlag();
      }
      // In version 1, enums ran by their names.
      if (state.version() == 1 && out.evaluator().bindings().enums != nullptr)
        way.ascending.reset();
    }
    return KeyedOperator::Restore(state, out);
  }

 private:
  // The way that one part of the key runs, once that has shown.
  struct Way {
    std::optional<bool> ascending;
    std::optional<bool> nulls_last;
  };

  absl::Status Unload(StateWriter& state, Output& out) override {
    state.WriteFlag(!key_.empty());
    if (key_.empty()) return state.status();
    for (const char* packed = parts_.data(); const Way& way : ways_) {
      state.WritePacked(packed);
      for (const std::optional<bool> known : {way.ascending, way.nulls_last}) {
        state.WriteFlag(known.has_value());
        if (known) state.WriteFlag(*known);
      }
    }
    return KeyedOperator::Unload(state, out);
  }

  absl::Status CheckOrder(std::span<const Value> key, Evaluator& evaluator) {
    const char* packed = parts_.data();
    for (size_t i = 0; i < key.size(); ++i) {
      Value before = Spelled(evaluator.Unpack(packed), evaluator.arena());
      Value now = Spelled(key[i], evaluator.arena());
      const absl::string_view code = key_parts()[i]->code();
      if (!ReadEnumsAlike(before, code, now, code, evaluator))
        return Failure(ProblemKind::kRecord, evaluator.cause());
      const int order = Compare(before, now);
      if (order == 0) continue;
      std::optional<bool>& way =
          before.is_null() || now.is_null() ? ways_[i].nulls_last : ways_[i].ascending;
      if (!way) way = order < 0;
      if (*way == (order < 0)) break;
      return Failure(ProblemKind::kRecord,
                     absl::StrCat("the input stopped being sorted here: ", Code(code),
                                  " turned round, from ", Excerpt(before), " to ", Excerpt(now),
                                  "; sort it first, or leave out `sorted`"));
    }
    return absl::OkStatus();
  }

  std::vector<Way> ways_ = std::vector<Way>(key_parts().size());
  // The key of the group at hand, and its parts, packed.
  Buffer key_;
  Buffer parts_;
};

}  // namespace

std::unique_ptr<Operator> NewSortedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context) {
  return std::make_unique<SortedGroups>(std::move(step), key, grouping, context);
}

}  // namespace sluice

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "expr/expr.h"
#include "expr/observations.h"
#include "expr/path.h"
#include "expr/secrets.h"
#include "expr/syntax/trees.h"
#include "expr/total_calls.h"
#include "record/arena.h"

namespace sluice {

// What an expression is compiled for. The text, and all this refers to, must outlive the result.
struct CompileContext {
  const Limits& limits;
  Arena& arena;  // For constants.
  const std::vector<std::string>& params;
  size_t& footprint;  // Gets the bytes of what is prepared for it.
  // If set, keeps the expression's tree.
  Trees* trees = nullptr;
  // The totals that there are.
  std::span<const Total> known_totals;
  // If set, gets probes for likely mistakes. `noun` is what the expression is evaluated on.
  std::vector<Probe>* probes = nullptr;
  absl::string_view noun = "record";
  // If set, the expression is a total. The first gets its calls over the group.
  std::vector<TotalCall>* totals = nullptr;
  const TotalScope* total_scope = nullptr;
  // If set, the only fields there are, outside calls over the group.
  const std::vector<std::string>* fields = nullptr;
  // If set, gets the parts of the record that it reads.
  FieldSet* reads = nullptr;
  // If set, gets the record's names that it reads, so that it can be rehearsed on a batch.
  ColumnNumbers* columns = nullptr;
  // If set, there is a `$parent`, and this gets the parts of that which it reads.
  FieldSet* parent_reads = nullptr;
  // If set, gets what its HMACs' keys are made of.
  KeySources* hmac_keys = nullptr;
  // If set, gets the code of each largest part that is worked out once, from constants.
  std::vector<absl::string_view>* folded = nullptr;
  // Users may write a text for it, and forget that YAML takes their quotes.
  bool may_be_text = false;
};

// Errors are a FaultAt().
absl::StatusOr<ExprPtr> CompileExpression(absl::string_view source, const CompileContext& context);
// Gives the body, for RunLambda().
absl::StatusOr<ExprPtr> CompileLambda(absl::string_view source, const CompileContext& context);
absl::StatusOr<Path> CompilePath(absl::string_view source, const CompileContext& context);

}  // namespace sluice

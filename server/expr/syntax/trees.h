#pragma once

#include <cstddef>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "expr/syntax/parser.h"

namespace sluice {

struct Total;
namespace jsonpath {
struct Query;
}

// The trees of one pipeline's expressions and queries. Each is parsed once, and is what is folded,
// compiled, and checked against any types that a job brings.
class Trees {
 public:
  // As ParseExpression() or ParseLambda().
  const absl::StatusOr<Syntax>& Parse(absl::string_view source, size_t max_depth,
                                      bool is_lambda = false) {
    const auto [place, is_new] = (is_lambda ? lambdas_ : expressions_).try_emplace(source);
    if (is_new) place->second = (is_lambda ? ParseLambda : ParseExpression)(source, max_depth);
    return place->second;
  }
  // Null unless that has succeeded.
  const Syntax* Find(absl::string_view source, bool is_lambda = false) const {
    const Parsed& parsed = is_lambda ? lambdas_ : expressions_;
    const auto found = parsed.find(source);
    return found == parsed.end() || !found->second.ok() ? nullptr : &*found->second;
  }

  // These two are known by where their code lies in the pipeline. The query must outlive this.
  void NoteQuery(absl::string_view code, const jsonpath::Query& query) {
    queries_[code.data()] = &query;
  }
  void NoteTotal(absl::string_view call, const Total& total) { totals_[call.data()] = &total; }
  // Null for other code.
  const jsonpath::Query* QueryAt(absl::string_view code) const { return At(queries_, code); }
  const Total* TotalAt(absl::string_view call) const { return At(totals_, call); }

 private:
  using Parsed = absl::node_hash_map<std::string, absl::StatusOr<Syntax>>;
  template <typename T>
  using ByPlace = absl::flat_hash_map<const void*, const T*>;

  template <typename T>
  static const T* At(const ByPlace<T>& noted, absl::string_view code) {
    const auto found = noted.find(code.data());
    return found == noted.end() ? nullptr : found->second;
  }

  Parsed expressions_;
  Parsed lambdas_;
  ByPlace<jsonpath::Query> queries_;
  ByPlace<Total> totals_;
};

}  // namespace sluice

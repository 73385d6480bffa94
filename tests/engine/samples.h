// Random records and pipelines, for property tests.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice::samples {

using Texts = std::vector<std::string>;

// Seeded, unless RC_PARAMS says otherwise.
template <typename Property>
void Check(Property property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread runs yet.
  setenv("RC_PARAMS", "seed=1 max_success=100", /*replace=*/0);
  EXPECT_TRUE(rc::check(property));
}

inline size_t Below(size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, bound));
}
inline std::string OneOf(const Texts& texts) { return texts[Below(texts.size())]; }

inline std::string AnyJson(int depth = 0) {
  const size_t kind = Below(depth < 2 ? 6 : 4);
  if (kind == 0)
    return OneOf({"null", "true", "false", R"("")", R"(" ")", R"("a")", R"("\u00e9")",
                  R"("e\u0301")", R"("\"\n")", R"("7")"});
  if (kind == 1)
    return absl::StrCat(OneOf({"", "-"}), Below(1000),
                        OneOf({"", ".0", ".25", "e2", "E-30", "e400"}));
  if (kind < 4) return absl::StrCat(Below(8));
  Texts parts(Below(3));
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i] = (kind == 4 ? "" : absl::StrCat("\"f", i, "\":")) + AnyJson(depth + 1);
  return absl::StrCat(kind == 4 ? "[" : "{", absl::StrJoin(parts, ","), kind == 4 ? "]" : "}");
}

// Records {"k": key, "v": value, …}, with the key's JSON. Padding makes them fill chunks and spill.
struct Sample {
  explicit Sample(size_t most = 200, size_t padding = 0) {
    for (size_t i = Below(most); i > 0; --i) {
      keys.push_back(AnyJson(1));
      const std::string value = Below(12) == 0 ? AnyJson() : absl::StrCat(Below(50));
      Texts elements(Below(4));
      for (std::string& element : elements)
        element =
            absl::StrCat("{\"k\":", Below(3),
                         ",\"v\":", Below(30) == 0 ? AnyJson() : absl::StrCat(Below(20)), "}");
      records.push_back(absl::StrCat("{\"k\":", keys.back(), ",\"v\":", value, ",\"i\":", i,
                                     ",\"l\":[", absl::StrJoin(elements, ","), "]", ",\"p\":\"",
                                     std::string(padding, 'x'), "\"}"));
    }
  }

  std::string Lines() const { return records.empty() ? "" : absl::StrJoin(records, "\n") + "\n"; }

  Texts keys;
  Texts records;
};

// For a Sample, with another as the table `t`.
inline std::string AnyPipeline() {
  std::string pipeline = absl::StrCat(
      OneOf({"on_error: reject\n", "on_error: reject\n", ""}),
      OneOf({"tables: {u: [{v: 1, w: 2}, {v: 99}]}", "tables: {u: [{v: 1, w: 2}, {v: 99}]}",
             "tables: {u: {from: t, steps: [filter: {where: v != 3, otherwise: rest}, dedupe: v, "
             "map: {set: {w: 1}, keep: 'v, w'}]}}"}),
      "\nsteps:\n");
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long steps take several lines.
  for (size_t steps = 1 + Below(3); steps > 0; --steps) {
    absl::StrAppend(
        &pipeline, "- ",
        OneOf({"filter: {where: v > 10, otherwise: rest}",
               "filter: absent == 1 || k != 'a'",
               "map: {set: {v: v + 1}}",
               "sort: k",
               "sort: [{key: v, descending: true}, k]",
               "group: k",
               "group: {by: k, method: top_one, count_into: v}",
               "group: {by: v, sorted: true}",
               "aggregate: {by: k, totals: {v: sum(v), i: max(i), p: last(p)}}",
               "aggregate: {by: k, totals: {v: count_distinct(i), p: list(p)}}",
               "aggregate: {totals: {v: count_distinct(i)}}",
               "dedupe: {by: k, keep: newest, time: v}",
               "dedupe: {by: k, keep: last, merge: true, audit: rest}",
               "dedupe: {by: 'k, v', match: any, count_into: n}",
               "aggregate: {by: k, totals: {v: median(v), d: stddev(i), p: 'max_by(p, v)'}}",
               "annotate: {by: k, set: {v: sum(v) / v, m: max(k), q: 'percentile(i, 9)'}}",
               "annotate: {by: v, set: {k: next(k), q: 'previous(p, 2)', r: rank(v)}}",
               "sort: k desc, annotate: {by: v, over: so_far, set: {r: rank(k)}}",
               "annotate: {by: k, over: so_far, last: 3, skip_missing: true, set: {q: first(v), p: "
               "last(v)}}",
               "aggregate: {by: k, skip_missing: true, totals: {v: first(v), p: last(v)}}",
               "annotate: {set: {m: 'min_by(i, v)', n: 'next(i, 3)'}}",
               "annotate: {by: k, over: so_far, set: {v: sum(v), m: median(i), d: "
               "count_distinct(v), q: previous(p)}}",
               "annotate: {by: i % 3, over: so_far, last: 4, set: {k: max(k), d: stddev(v), m: "
               "median(v), q: first(p)}}",
               "spread: {by: k, name: v, value: max(i), fill: 0}",
               "spread: {by: v, name: k, value: p}",
               "unpivot: {keep: 'k, i', name_into: p, value_into: v}",
               "diff: {table: t, key: i, ignore: v}",
               "diff: {table: u, key: v}",
               "join: {table: t, key: k, as_of: i, kind: full, into: row}",
               "lookup: {table: t, as_of: {time: v, table_time: i}, value: k, into: k}",
               "limit: {count: 2, by: k}",
               "explode: k",
               "none",
               "flatten: {arrays: true}",
               "redirect: l",
               "pivot: {select_paths: l}",
               "replace: {mapping: k, fields: v}",
               "join_array: {value: v, array: l, into: k}",
               "join_array: {value: k, separator: '-', into: k, across_records: true}",
               absl::StrCat("tally: {totals: {a", steps, ": sum(v), b", steps, ": first(k)}}"),
               absl::StrCat("tally: {totals: {c", steps, ": count_distinct(k)}}"),
               "join: {table: t, key: k, kind: full, into: row}",
               "join: {table: t, key: k, unmatched: rest, on_clash: table}",
               "stack: {table: t, into: row}",
               "dedupe",
               "dedupe: {by: k, time: v, within: 5s}",
               "dedupe: {by: k, changes: v}",
               "dedupe: {by: k, changes: 'len(l)', time: 200 - i, within: 20s}",
               "aggregate: {by: k, window: {time: v, size: 10s}, totals: {v: sum(v), i: max(i), p: "
               "last(p)}}",
               "aggregate: {window: {time: 200 - i + v, size: 30s, every: 10s, lateness: 20s, "
               "late: rest}, totals: {v: median(v), k: count_distinct(k), p: list(p)}}",
               "aggregate: {by: k, window: {time: 200 - i + v, size: 50s, every: 20s, lateness: "
               "20s, late: rest}, totals: {v: sum(v), i: 'max_by(i, k)', p: last(p), q: first(p)}}",
               "aggregate: {by: k, window: {time: 600 - 3 * i + v, gap: 20s, lateness: 25s}, "
               "totals: {v: list(v), i: 'min_by(i, len(l))', p: last(p)}}",
               "group: {by: k, window: {time: v, gap: 4s}}",
               "group: {by: k, method: top_one, count_into: v, window: {time: 200 - i, size: 1m, "
               "lateness: 0s}}",
               "each: {array: l, index: j, steps: [route: {rest: v < 5}, map: {set: "
               "{v: v + $parent.v}}]}",
               "each: {array: l, steps: [lookup: {table: u, key: v, into: w, "
               "on_missing: keep}, sort: v desc, dedupe: k]}",
               absl::StrCat("each: {array: l, into: m, steps: [tally: {totals: {t", steps,
                            ": sum(v), u", steps,
                            ": last(k)}}, join: {table: t, key: k, into: row}, "
                            "aggregate: {by: k, totals: {v: sum(v)}}]}"),
               "each: {array: l, steps: [annotate: {by: k, set: {s: sum(v), n: next(v)}}, "
               "annotate: {over: so_far, last: 2, set: {m: max(s)}}]}",
               "each: {array: l, steps: [spread: {name: k, value: median(v)}, unpivot: {}]}",
               "each: {array: l, steps: [diff: {table: u, key: v}]}",
               "select: {k: v, v: i, o: {l: l}}",
               "validate: {small: v < 40, keyed: k != 3}",
               "route: {rest: v > 40, low: i < 3}",
               "rewrite: {path: $..v, with: v => v * 2}",
               "map: {remove: ['$..f0', 'l[0]']}",
               "append: t",
               "join: {table: t, key: k, expect: one, into: row}",
               "lookup: {table: u, key: v, value: w, into: w}",
               "join: {table: u, key: v, kind: full}",
               "map: {set: {k: 'k ?? v'}, remove: p}",
               "limit: {count: 9, offset: 1}"}),
        "\n");
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)
  return pipeline;
}

}  // namespace sluice::samples

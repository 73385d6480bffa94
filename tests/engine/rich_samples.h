// Records of many shapes, and pipelines of every native step that read some parts of them.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/random.h"

namespace sluice::samples {

// Fills the template: each `#` and a letter becomes a random part of that kind.
inline std::string Filled(absl::string_view pattern, Random& random);

// A path to something that records have, that some have, or that a step may have made.
inline std::string AnyPath(Random& random) {
  return random.OneOf({"k",      "n",     "s",          "at",      "o",       "o.in",   "o.in.n",
                       "o.in.s", "o.s",   "o.l",        "o.l[0]",  "l",       "l[0]",   "l[-1].n",
                       "ns",     "any",   "any.a",      "any.a.b", "names",   "x",      "x.in",
                       "x.n",    "items", "items[0].o", "row.o",   "nowhere", "o.in.nn"});
}

inline std::string AnyPart(char kind, Random& random) {
  switch (kind) {
    case 'p':
      return AnyPath(random);
    case 'w':  // A place to write.
      return random.OneOf({"x", "x", "x.n", "k", "n", "o", "o.s", "o.in.n", "o.new.in", "any.a",
                           "l[0].n", "s", "ns"});
    case 'k':  // A key.
      return random.OneIn(3)
                 ? Filled("#e", random)
                 : random.OneOf({"k", "k", "o.in.n", "o.s", "o.in", "s", "l[0].n", "n"});
    case 'n':
      return Filled(
          random.OneOf({"n", "n", "k", "o.in.n", "ns[0]", "2", "0.10", "(#n + #n)", "(#n * #n)",
                        "(#n / 3)", "(1 / 3 - 2 % 1.5)", "-(#n)", "round(#n, 1)", "length(#t)",
                        "sum(l, e => e.n * k)", "max(ns)", "time(at)", "(#p ?? 0)", "abs(-1.50)"}),
          random);
    case 't':
      return Filled(random.OneOf({"s", "o.s", "o.in.s", "text(#p)", "to_json(#p)", "upper(#t)",
                                  "(#t + #t)", "type(#p)", R"(lower("É" + "\n"))", "text(#n)",
                                  R"(join(keys(o), "-"))", R"(regex_replace(#t, "a+", "b"))"}),
                    random);
    case 'b':
      return Filled(random.OneOf({"#n > #n", "#n <= 3", "#t < #t", "#p == #p", "#p != null",
                                  "has(#p)", "!is_blank(#p)", "k in ns", "(#b || #b)", "1 + 1 == 2",
                                  "any(l, e => e.n > o.in.n)", R"(contains(#t, "a"))", "k != 1",
                                  R"(k == "1")", "try(1 / 0, 1) > 0", "(#b && #b)"}),
                    random);
    case 'e':
      return Filled(random.OneOf({"#p",
                                  "#p",
                                  "#n",
                                  "#n",
                                  "#t",
                                  "#b",
                                  "[#p, #n]",
                                  "{a: #p, in: #e}",
                                  "(#b ? #p : #p)",
                                  "(#p ?? #p)",
                                  "try(#n, #p)",
                                  "(#p ?? o).in",
                                  "$[pick]",
                                  "o[pick]",
                                  "values(o)",
                                  "entries(o.in)",
                                  "keys($)",
                                  "map(l, e => [e.s, #p])",
                                  "distinct(ns)",
                                  "first(l)",
                                  "{...o, n, [s]: #p}",
                                  "[...ns, ...map(l, (e, i) => {...e, i})]",
                                  "sort_by(l, e => e.s)",
                                  "reduce(l, #n, (a, e) => a + e.n)",
                                  R"(merge(omit(o, "l"), pick($, "s", "o")))",
                                  R"(query(o, "$..n"))",
                                  "parse_json(to_json(#p))",
                                  "1 / 0"}),
                    random);
    case 'a':  // A total.
      return Filled(random.OneOf({"count()",
                                  "count(#p)",
                                  "sum(#n)",
                                  "avg(#n)",
                                  "min(#n)",
                                  "max(#t)",
                                  "max(#p)",
                                  "first(#p)",
                                  "last(#e)",
                                  "list(#p)",
                                  "count_distinct(#e)",
                                  R"(join(#t, "+"))",
                                  "sum(#n) / count()",
                                  "median(#n)",
                                  "percentile(#n, 90)",
                                  "stddev(#n)",
                                  "min_by(#p, #n)",
                                  "max_by(#e, #p)",
                                  "any(#b)",
                                  "all(#b)",
                                  "any(list(#b))"}),
                    random);
    case 'q':  // A JSONPath.
      return random.OneOf({"$..n", "l[*].s", "o.*", "l[?@.n > $.k]", "ns[1:]", "any..a"});
    case 'i': {  // A step inside another.
      const std::string step = AnyPart('s', random);
      return absl::StrReplaceAll(step, {{"\n- ", ", "}});
    }
    case 'j':  // The rest of a join.
      return Filled(random.OneOf({"into: '#w'", "kind: left, into: row", "kind: full, into: row",
                                  "kind: nest, into: items", "kind: semi", "on_clash: prefix",
                                  "kind: anti, unmatched: rest", "on_clash: table",
                                  "kind: left, on_clash: record", "kind: left"}),
                    random);
    default:
      return Filled(
          random.OneOf(
              {"none",
               "filter: '#b'",
               "filter: {where: '#b', otherwise: rest}",
               "map: {set: {'#w': '#e'}}",
               "map: {set: {x: '#e', y: '#e'}}",
               "map: {constants: {'#w': {in: {n: 1}}}}",
               "map: {rename: {'#p': '#w'}}",
               "map: {keep: [k, o.in, l, '#p']}",
               "map: {remove: ['#p', l.s]}",
               "join: {table: t, key: '#k', table_key: k, #j}",
               "join: {table: u, key: k, #j}",
               "join: {table: u, key: o.in.n, #j}",
               "lookup: {table: u, key: '#k', table_key: k, into: '#w', on_missing: keep}",
               "lookup: {table: u, key: k, value: '#p', into: '#w'}",
               "stack: {table: u, into: '#w'}",
               "stack: {table: u, on_clash: record}",
               "group: {by: {k: '#k'}}",
               "group: {by: {k: '#k'}, method: top_one}",
               "group: {by: {k: '#k'}, method: top_one, count_into: '#w'}",
               "aggregate: {by: {k: '#k'}, totals: {n: '#a', o: '#a', s: '#a'}}",
               "aggregate: {by: {o: '#k', s: '#k'}, totals: {k: '#a'}, skip_missing: true}",
               "aggregate: {totals: {k: '#a', o: '#a'}}",
               "sort: k\n- aggregate: {by: k, sorted: true, totals: {o: '#a'}}",
               "sort: k\n- group: {by: k, sorted: true}",
               "sort: ['#k']",
               "sort: [{key: '#k', descending: true}, {key: '#t', natural: true}]",
               "sort: ['#k']\n- limit: {count: 7, offset: 2}",
               "limit: {offset: 3}",
               "limit: {count: 5, by: ['#k']}",
               "dedupe",
               "dedupe: {by: ['#k'], keep: last}",
               "dedupe: {by: ['#k'], keep: most_complete, count_into: '#w'}",
               "dedupe: {by: ['#k'], keep: newest, time: at, merge: true}",
               "dedupe: {by: ['#k'], keep: oldest, time: '#n', audit: rest}",
               "dedupe: {by: ['#k', '#k'], match: any}",
               "explode: l",
               "explode: {array: o.l, into: '#w', keep_empty: true}",
               "explode: {array: '#p', into: x}",
               "join_array: {array: l, value: s, into: '#w'}",
               "join_array: {array: '#p', separator: ';'}",
               "join_array: {value: '#t', across_records: true}",
               "join_array: {into: x}",
               "redirect: o",
               "redirect: '$..[?@.n > 1]'",
               "replace: names",
               "replace: {mapping: names, fields: ['#p'], ignore_case: true}",
               "pivot: {select_paths: [ns, o.l]}",
               "pivot: {select_paths: [ns, l], target_path: '#w'}",
               "pivot: {path: o, select_paths: [l], target_path: l, write_mode: append}",
               "each: {array: l, steps: [#i]}",
               "each: {array: o.l, into: '#w', index: k, steps: [#i, #i]}",
               "each: {array: l, steps: [map: {set: {o: $parent.o, l: $parent.l, k: n}}, #i]}",
               "each: {array: l, steps: [filter: n < $parent.o.in.n, sort: s desc]}",
               "select: {k: '#k', n: '#n', o: {in: '#p', l: [{n: '#e'}]}, l}",
               "validate: {a: '#b', b: '#b'}",
               "route: {rest: '#b', other: '#b'}",
               "rewrite: {path: '#q', with: 'v => [v, #e]'}",
               "map: {remove: ['#q', '#p']}",
               "append: u",
               "flatten: {fields: o.in}",
               "annotate: {by: {k: '#k'}, set: {'#w': '#a', y: '[#a, #p]'}}",
               "annotate: {by: k, set: {'#w': 'next(#p)', y: '[previous(#e, 2), rank(#p)]'}}",
               "annotate: {by: {k: '#k'}, over: so_far, set: {'#w': '#a', y: 'previous(#p)'}}",
               "annotate: {over: so_far, last: 3, skip_missing: true, set: {x: '#a', y: '#a'}}",
               "spread: {by: {k: '#k'}, name: '#t', value: '#a'}",
               "spread: {by: k, name: o.in.s, value: '#e', fill: 0}",
               "unpivot: {fields: [o, l, n], value_into: '#w'}",
               "unpivot: {keep: [k, o], value_into: x}",
               "diff: {table: u, key: k, ignore: [o.s, o.l.n]}",
               "lookup: {table: t, key: k, as_of: at, value: '#p', into: '#w', on_missing: keep}",
               "join: {table: t, key: k, as_of: {time: '#n', table_time: k}, #j}",
               "flatten",
               "flatten: {separator: _, arrays: true}",
               "tally: {totals: {t#u: '#a'}}"}),
          random);
  }
}

inline std::string Filled(absl::string_view pattern, Random& random) {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '#') {
      text += pattern[at];
    } else {
      text += pattern[++at] == 'u' ? std::to_string(random.Below(1'000'000))
                                   : AnyPart(pattern[at], random);
    }
  }
  return text;
}

// It needs some RichRecords() as the table `t`.
inline std::string RichPipeline(Random& random) {
  std::string pipeline = random.OneIn(8) ? "" : "on_error: reject\n";
  pipeline += "tables: {u: {from: t, steps: [sort: n, dedupe: k, map: {keep: 'k, o'}]}}\nsteps:\n";
  for (size_t steps = 1 + random.Below(4); steps > 0; --steps) pipeline += Filled("- #s\n", random);
  return pipeline;
}

// Records with keys `k` below `keys`, nested and escaped, and some of them wide. `padding` makes
// few of them fill a morsel.
inline std::vector<std::string> RichRecords(Random& random, size_t count, size_t keys,
                                            size_t padding = 0) {
  const auto number = [&] {
    return random.OneIn(6) ? random.Number() : std::to_string(random.Below(5));
  };
  const auto text = [&] {
    return random.OneIn(3) ? random.Text()
                           : random.OneOf({R"("a")", R"("A")", R"("\u0061")", R"("9")", R"("10")"});
  };
  const auto small = [&] {
    const std::string n = number();
    return absl::StrCat(R"({"n": )", n, R"(,"s":)", text(), "}");
  };
  const auto list = [&](const auto& element) {
    std::vector<std::string> elements(random.Below(4));
    for (std::string& each : elements) each = element();
    return "[" + absl::StrJoin(elements, ", ") + "]";
  };
  std::vector<std::string> records;
  while (records.size() < count) {
    std::vector<std::string> fields = {
        absl::StrCat(R"("k":)", random.Below(keys)),
        R"("n":)" + number(),
        R"("\u0073":)" + text(),
        absl::StrCat(R"("at":"2026-01-0)", 1 + random.Below(3), R"(T00:00:00Z")"),
        R"("o":{"in":)" + small(),
        R"("l":)" + list(small),
        R"("ns":)" + list(number),
        R"("any":)" + random.Json(3),
        R"("names":{"a":"one","1":{"n":7},"9":"\"nine\""})",
        R"("pick":)" + random.OneOf({R"("in")", R"("o")", R"("s")"})};
    fields[4] += R"(,"s":)" + text();
    fields[4] += R"(,"l":)" + list(small) + "}";
    if (random.OneIn(4)) std::swap(fields[random.Below(fields.size())], fields.back());
    if (random.OneIn(6))
      fields.erase(fields.begin() + static_cast<int>(random.Below(fields.size())));
    for (size_t i = random.OneIn(100) ? 600 : 0; i > 0; --i)
      fields.push_back(absl::StrCat("\"wide", i, "\":[", i, "]"));
    if (padding > 0) fields.push_back(R"("pad":")" + std::string(padding, 'x') + "\"");
    records.push_back("{" + absl::StrJoin(fields, ",") + "}");
  }
  return records;
}

inline std::string AsLines(const std::vector<std::string>& records) {
  return absl::StrJoin(records, "\n") + "\n";
}

inline std::string AsIndentedArray(const std::vector<std::string>& records) {
  return absl::StrReplaceAll("[\n  " + absl::StrJoin(records, ",\n  ") + "\n]\n",
                             {{R"("o":{)", "\"o\" : {\n    "}, {R"("l":[)", "\n\t\"l\": [\r\n"}});
}

}  // namespace sluice::samples

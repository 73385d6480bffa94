// Every kernel against the general path, on records of which most are usual and some are odd.

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/instruction_set.h"
#include "tests/engine/harness.h"
#include "tests/random.h"

namespace sluice {
namespace {

class Samples {
 public:
  Samples(Random& random, bool is_csv) : random_(random), is_csv_(is_csv) {}

  std::string Input() {
    const size_t odds = std::array<size_t, 3>{12, 60, 100'000}[random_.Below(3)];
    const std::string comma = random_.OneIn(3) ? ", " : ",";
    const std::string colon = random_.OneIn(5) ? " : " : ":";
    const std::string line_end = random_.OneIn(4) ? "\r\n" : "\n";
    std::string text = is_csv_ ? "i,a,b,k,s,f,at" + line_end : "";
    for (size_t i = 0, count = 50 + random_.Below(500); i < count; ++i) {
      std::vector<std::pair<std::string, std::string>> fields = {
          {"i", absl::StrCat(i)},
          {"a", absl::StrCat(random_.Below(200), random_.OneOf({"", ".5", ".25", ".10"}))},
          {"b", absl::StrCat(static_cast<int>(random_.Below(9)) - 2)},
          {"k", random_.OneOf({"1", "1.0", "2", "3", "10"})},
          {"s", Text(random_.OneOf({"x", "y", "X ", "é", "e\u0301", "a rather long one, it is"}))},
          {"f", random_.OneOf({"true", "false"})},
          {"at", Text(absl::StrCat("2026-03-0", 1 + random_.Below(9), "T10:00:00Z"))}};
      if (!is_csv_) {
        fields.emplace_back("o", absl::StrCat(R"({"p":)", random_.Below(5), R"(,"q":"z"})"));
        fields.emplace_back("l", random_.OneOf({"[]", R"([{"n":1}])", R"([{"n":2},{"n":3.5}])"}));
      }
      std::vector<std::string> parts;
      for (auto& [name, value] : fields) {
        if (random_.OneIn(odds)) value = Odd();
        if (is_csv_) parts.push_back(value);
        if (!is_csv_ && !value.empty())
          parts.push_back(absl::StrCat(
              "\"", random_.OneIn(4 * odds) && name == "s" ? "\\u0073" : name, "\"", colon, value));
      }
      if (!is_csv_ && random_.OneIn(odds))
        parts.emplace_back(random_.OneOf({R"("n":1)", R"("a":2)", "!"}));
      if (random_.OneIn(4 * odds)) parts.clear();
      absl::StrAppend(&text, is_csv_ ? "" : "{", absl::StrJoin(parts, is_csv_ ? "," : comma),
                      is_csv_ ? "" : "}", line_end);
    }
    return text;
  }

  std::string Pipeline() {
    std::vector<std::string> steps;
    for (size_t count = 1 + random_.Below(3); steps.size() < count;)
      steps.push_back(Step(steps.size()));
    if (random_.OneIn(2)) steps.push_back(LastStep());
    return absl::StrCat(random_.OneIn(8) ? "" : "on_error: reject\n",
                        is_csv_ && !random_.OneIn(3)
                            ? "csv: {columns: {a: number, k: number" +
                                  random_.OneOf({"", ", f: boolean", ", s: text"}) + "}}\n"
                            : "",
                        "steps: [", absl::StrJoin(steps, ", "), "]");
  }

 private:
  std::string Text(const std::string& text) const {
    return is_csv_ && text.find(',') == std::string::npos ? text : "\"" + text + "\"";
  }

  std::string Odd() {
    if (random_.OneIn(3)) return random_.Number();
    if (is_csv_ && random_.OneIn(6))
      return "\"" + std::string(random_.Below(70), 'x') + "\"\"\"\"\\\n\x01\"\"," + "\"";
    if (is_csv_)
      return random_.OneOf({"", " ", "TRUE", "7", "007", "=1", "-x", R"("a""b")", "\"1,5\"", "x"});
    return random_.OneOf({"", "null", "true", R"("7")", R"("")", R"("a\"\n")", R"("\ud800")", "[1]",
                          "{}", "-0", "1e2", "9223372036854775807"});
  }

  std::string Number(int depth = 2) {
    if (depth == 0 || random_.OneIn(3)) {
      return is_csv_ || !random_.OneIn(5)
                 ? random_.OneOf({"a", "a", "b", "k", "i", "2", "0.9", "(n ?? 1)"})
                 : random_.OneOf({"o.p", "sum(l, e => e.n * b)", "length(l)"});
    }
    const std::string x = Number(depth - 1);
    const std::string y = Number(depth - 1);
    return random_.OneOf(
        {"(" + x + " + " + y + ")", "(" + x + " - " + y + ")", "(" + x + " * " + y + ")",
         "(" + x + " / " + y + ")", "(" + x + " % " + y + ")", "round(" + x + ", 1)",
         "abs(" + x + ")", "floor(" + x + ")", "(-" + x + ")", "(" + x + " ?? 0)",
         "try(" + x + " / b, " + y + ")", "(f ? " + x + " : " + y + ")", "length(s)", "time(at)"});
  }

  std::string Condition(int depth = 1) {
    if (depth > 0 && random_.OneIn(2))
      return absl::StrCat("(", Condition(0), random_.OneOf({" && ", " || ", " && !"}),
                          Condition(depth - 1), ")");
    if (random_.OneIn(3)) {
      return random_.OneOf({"f", R"((s == "x"))", R"((s != "é"))", R"((s < "y"))", "(k in [1, 3])",
                            "(a != null)", R"(contains(s, "x"))", R"((s == "none"))", "(s == at)",
                            "has(n)"});
    }
    return absl::StrCat("(", Number(1), random_.OneOf({" < ", " >= ", " != ", " > ", " == "}),
                        Number(1), ")");
  }

  std::string Any() {
    if (random_.OneIn(2)) return Number();
    return random_.OneIn(4)
               ? Condition()
               : random_.OneOf({"s", "k", "o", "upper(s)", R"(s + "!")", "n", "[a, s]", "null"});
  }

  std::string Key() { return random_.OneOf({"k", "s", "'k, s'", "b", "i", "f", "o"}); }

  std::string Step(size_t number) {
    const auto quoted = [](const std::string& code) { return "'" + code + "'"; };
    const std::string where = quoted(Condition());
    const std::string value = quoted(Any());
    const std::string name = random_.OneOf({"n", "m", "m", "a", "s"});
    return random_.OneOf(
        {"none",
         "filter: " + where,
         "filter: " + where,
         "filter: {where: " + where + ", otherwise: rest}",
         "route: {rest: " + where + ", more: b == 0}",
         "validate: {good: " + where + "}",
         "map: {set: {" + name + ": " + value + "}}",
         "map: {set: {" + name + ": " + value + ", z: " + name + "}}",
         "map: {constants: {c: 1}, keep: [s, a, b, k, c, f, i, at]}",
         "map: {rename: {i: n}, keep: [n, a, b, k, i, s]}",
         "map: {set: {" + name + ": " + value + "}, remove: [f, o]}",
         "map: {set: {" + name + ": " + value + "}, remove: " +
             random_.OneOf({"[i, a]}", "[l, s]}", "n}", "[i, a, b, k, s, at, o, l]}"}),
         "select: {a: a, b: b, k: k, s: s, n: " + value + ", w: {x: i}}",
         absl::StrCat("tally: {totals: {t", number, ": 'sum(", Number(1), ")'}}"),
         "lookup: {table: t, key: k, value: v, into: " + name +
             random_.OneOf({"}", ", on_missing: keep}", ", fallback: 0}"}),
         "join: {table: t, key: k" +
             random_.OneOf({"}", ", kind: left}", ", kind: semi}", ", kind: anti}", ", into: r}",
                            ", into: n, kind: left}", ", unmatched: rest}"}),
         "join: {table: t, key: k" + random_.OneOf({"}", ", kind: left}", ", on_clash: prefix}",
                                                    ", on_clash: table}", ", on_clash: record}"}),
         "join_array: {array: l, value: '" + random_.OneOf({"n", "n * 2", "x"}) +
             "', into: " + name + "}",
         "append: {table: t}",
         "limit: {offset: 3}"});
  }

  std::string LastStep() {
    const std::string x = Number(1);
    return random_.OneOf(
        {"aggregate: {by: " + Key() + ", totals: {c: count(), t: 'sum(" + x + ")', lo: 'min(" +
             Any() + ")', hi: max(a)}" + random_.OneOf({"}", ", skip_missing: true}"}),
         "aggregate: {by: {g: '" + Any() + "'}, totals: {m: 'avg(" + x +
             ")', d: count_distinct(s), u: 'any(" + Condition() + ")'}}",
         "aggregate: {by: " + Key() + ", totals: {p: median(a), v: stddev(b), w: 'max_by(i, " + x +
             ")', e: last(s), y: list(b)}}",
         "aggregate: {totals: {c: count(s), lo: min(s), e: first(o)}}",
         "sort: '" + Any() + "'",
         "sort: 'k desc, s'",
         "sort: 's desc'",
         "spread: {by: k, name: s, value: 'sum(" + x + ")'}",
         "annotate: {by: k, set: {n: next(a)}}",
         "sort: 'a desc', limit: 5",
         "sort: s, limit: {count: 2, by: k}",
         "sort: at, filter: '" + Condition() + "'",
         "dedupe: {by: k, keep: last}, sort: '" + x + "'",
         "annotate: {by: k, set: {share: '" + x + " / sum(i)', more: '[share, o, s]'}}",
         "dedupe: " + Key(),
         "dedupe: {by: " + Key() + ", keep: newest, time: at}",
         "group: " + Key(),
         "group: {by: " + Key() + ", method: top_one}",
         "annotate: {by: " + Key() + ", set: {share: 'sum(" + x + ")'}}",
         "annotate: {by: " + Key() + ", over: so_far, set: {run: 'sum(" + x +
             ")', was: previous(a)}}"});
  }

  Random& random_;
  const bool is_csv_;
};

class KernelTest : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    LimitInstructionSet(GetParam());
    if (BestInstructionSet() != GetParam()) GTEST_SKIP() << "the processor lacks it";
  }
  void TearDown() override { LimitInstructionSet(InstructionSet::kAvx512); }
};

TEST_P(KernelTest, BatchesOfAnySizeGiveWhatTheGeneralPathDoes) {
  size_t runs = 0;
  size_t fruitful = 0;
  ForSeeds(250, [&](Random& shared) {
    Random random(shared.Bits() + static_cast<uint64_t>(GetParam()));
    const bool is_csv = random.OneIn(3);
    Samples samples(random, is_csv);
    const std::string pipeline = samples.Pipeline();
    const std::string input = samples.Input();
    SCOPED_TRACE(pipeline);
    Conditions conditions{
        .limits = {.batch_rows = 0},
        .input_encoding = is_csv ? v1::ENCODING_CSV : v1::ENCODING_JSON,
        .output_encoding = random.OneIn(3) ? v1::ENCODING_CSV : v1::ENCODING_JSON};
    if (pipeline.find("table: t") != std::string::npos) {
      conditions.tables = {
          {"t", random.OneOf(
                    {R"({"k":1,"v":"one"} {"k":2,"v":2,"b":1} {"k":"3"} {"k":10,"v":[1]})",
                     R"({"n":1,"k":1,"v":null} {"n":2,"k":2,"v":{}} {"k":3,"n":3,"v":"\n"})"})}};
    }
    if (random.OneIn(8)) conditions.limits.max_record = 1024 + random.Below(2048);
    LimitInstructionSet(InstructionSet::kBaseline);
    const Outcome general = RunPipeline(pipeline, input, conditions);
    LimitInstructionSet(GetParam());
    ASSERT_NE(general.status.code(), absl::StatusCode::kInternal) << general.status;
    for (const size_t rows : {size_t{1}, 2 + random.Below(60), size_t{1024}}) {
      conditions.limits.batch_rows = rows;
      ASSERT_EQ(RunPipeline(pipeline, input, conditions), general) << "in batches of " << rows;
    }
    ++runs;
    fruitful += general.status.ok() && !general.main().empty() ? 1 : 0;
  });
  EXPECT_GT(fruitful, runs / 2);
}

INSTANTIATE_TEST_SUITE_P(Each, KernelTest,
                         testing::Values(InstructionSet::kBaseline, InstructionSet::kSse4,
                                         InstructionSet::kAvx2, InstructionSet::kAvx512));

}  // namespace
}  // namespace sluice

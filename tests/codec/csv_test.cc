// CSV's fast paths against plain ones.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/instruction_set.h"
#include "codec/csv/rows.h"
#include "record/json/json_text.h"
#include "tests/engine/harness.h"
#include "tests/random.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

struct PlainRow {
  bool operator==(const PlainRow&) const = default;

  std::vector<std::string> cells = {""};
  bool has_specials = false;
  bool has_oddities = false;
};

// A byte at a time.
std::vector<PlainRow> SplitPlainly(absl::string_view text, const CsvScan& dialect) {
  enum class State : uint8_t { kBefore, kBare, kQuoted, kClosed } state = State::kBefore;
  std::vector<PlainRow> rows(1);
  for (const char c : text) {
    const bool may_quote =
        dialect.has_quoting && !rows.back().cells.front().starts_with(dialect.comment);
    if (state != State::kQuoted && (c == ',' || c == '\n' || c == '\r')) {
      c == ',' ? void(rows.back().cells.emplace_back()) : void(rows.emplace_back());
      state = State::kBefore;
      continue;
    }
    PlainRow& row = rows.back();
    row.cells.back() += c;
    row.has_specials |= c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ';
    row.has_oddities |= (state == State::kClosed && c != '"') ||
                        row.cells.front().starts_with(dialect.comment) ||
                        (dialect.doubts_quotes && (c == '\n' || c == '\r'));
    if (state == State::kQuoted) {
      if (c == '"') state = State::kClosed;
    } else if (c == '"' && state != State::kBare && may_quote) {
      state = State::kQuoted;
    } else if (state != State::kBefore || c != ' ' || !dialect.is_padded) {
      state = State::kBare;
    }
  }
  if (rows.back() == PlainRow()) rows.pop_back();
  return rows;
}

TEST(CsvTest, RowsAreThoseOfAPlainParserWithEveryInstructionSet) {
  Random random(1);
  for (size_t round = 0; round < 2000; ++round) {
    LimitInstructionSet(static_cast<InstructionSet>(round % 4));
    const CsvScan dialect{.separator = ',',
                          .is_padded = random.OneIn(2),
                          .has_quoting = !random.OneIn(5),
                          .doubts_quotes = random.OneIn(2),
                          .comment = random.OneIn(2) ? '#' : '\0'};
    std::string text;
    for (size_t parts = random.Below(round % 100 == 0 ? 4000 : 100); parts > 0; --parts) {
      text += random.OneIn(12) ? std::string(random.Below(130), random.OneOf({"x", " ", ","})[0])
                               : random.OneOf({"a", "é", ",", ",", "\"", "\"", "\"\"", " ", "\n",
                                               "\r\n", "\\", "\t", "#", "\n#"});
    }
    std::vector<PlainRow> rows;
    RowSplitter splitter(text, dialect);
    for (CsvRow row; splitter.Next(row);) {
      rows.push_back({{}, row.has(CsvScan::kSpecials), row.has(CsvScan::kOddities)});
      for (size_t i = 0; i < row.size(); ++i) rows.back().cells.emplace_back(row[i]);
    }
    ASSERT_TRUE(rows == SplitPlainly(text, dialect)) << QuoteJson(text);
  }
  LimitInstructionSet(InstructionSet::kAvx512);
}

// The columns are `id`, `n`, `ok` and `text`. Some rows are bad if it `has_faults`.
std::string RandomCsv(Random& random, size_t rows, bool has_faults) {
  const std::string separator = random.OneOf({",", ",", ";", "\t", "|", ", "});
  const std::string end = random.OneOf({"\n", "\r\n", "\r"});
  std::string text = absl::StrCat(random.OneOf({"", "", "\xEF\xBB\xBF", "\n\n"}),
                                  absl::StrJoin({"id", "n", "\"ok\"", "text"}, separator));
  for (size_t id = 0; id < rows; ++id) {
    std::vector<std::string> cells = {
        absl::StrCat(id), random.OneOf({"1", "-2.50", "17", "17", "+007", " 3 ", "", "1e3"}),
        random.OneOf({"true", "false", "true", "TRUE", ""}),
        random.OneOf({"a", "plain words", "é😀", "", "\"\"", "27\" wide", "=1+1", "-5", " ", "a\\b",
                      "\"one\ntwo\r\nthree\"", "\"\"\"\n\"\"\"", "\",;|\t\"", "\"needless\""})};
    if (has_faults && random.OneIn(30))
      cells[random.Below(4)] = random.OneOf({"x", "\xFF", "\"a\"b"});
    if (has_faults && random.OneIn(30)) cells.resize(random.Below(7));
    absl::StrAppend(&text, end, absl::StrJoin(cells, separator));
  }
  return text + random.OneOf({"", end});
}

TEST(CsvTest, BatchesThreadsMemoryAndPassesChangeNothing) {
  Random random(2);
  for (size_t round = 0; round < 150; ++round) {
    const bool is_large = round % 15 == 0;
    const std::string csv = RandomCsv(random, random.Below(is_large ? 30'000 : 60), true);
    const std::string pipeline = absl::StrCat(
        "{on_error: ", random.OneOf({"reject", "reject", "fail"}), ", csv: {",
        random.OneOf({"", "columns: {n: number, ok: boolean}", "output: {separator: ';'}"}),
        "}, steps: [",
        random.OneOf({"none", "filter: id % 3 > 0", "sort: -id", "map: {set: {twice: id * 2}}",
                      "map: {keep: [text, n]}", "{dedupe: text}, {limit: 9}",
                      "map: {set: {'$[text ?? \"none\"]': id}}",
                      "aggregate: {by: text, totals: {most: max(id * 1), last: last(n)}}"}),
        "]}");
    Conditions conditions{
        .input_encoding = v1::ENCODING_CSV,
        .output_encoding = random.OneIn(2) ? v1::ENCODING_CSV : v1::ENCODING_JSON};
    conditions.limits.optimizes = false;
    const Outcome expected = RunPipeline(pipeline, csv, conditions);
    ASSERT_NE(ProblemOf(expected.status).kind, ProblemKind::kPipeline) << expected;
    conditions.limits.optimizes = true;
    conditions.limits.call_memory = random.OneIn(2) ? 1 : 256 * kMiB;
    conditions.threads = 1 + random.Below(3);
    conditions.eager = random.OneIn(2);
    conditions.cuts = {1 + random.Below(9), 1 + random.Below(is_large ? 300'000 : 90)};
    ASSERT_EQ(RunPipeline(pipeline, csv, conditions), expected) << pipeline << csv.substr(0, 500);
  }
}

// From JSON no row can be copied, and to JSON none is written directly once it has changed.
TEST(CsvTest, CopiedRowsAreThoseThatWouldBeWritten) {
  Random random(3);
  for (size_t round = 0; round < 100; ++round) {
    const std::string csv = RandomCsv(random, 1 + random.Below(60), false);
    const auto run =
        [options = random.OneOf({"", "columns: {n: number, ok: boolean}, "}) +
                   random.OneOf({"", "output: {formulas: keep}", "output: {decimal: ','}",
                                 "output: {separator: ';'}"})](
            absl::string_view step, absl::string_view input, v1::Encoding from, v1::Encoding to) {
          return RunPipeline(absl::StrCat("{csv: {", options, "}, steps: [", step, "]}"), input,
                             {.input_encoding = from, .output_encoding = to});
        };
    const Outcome json = run("map: {set: {id: id}}", csv, v1::ENCODING_CSV, v1::ENCODING_JSON);
    ASSERT_TRUE(json.status.ok()) << json;
    ASSERT_EQ(run("none", csv, v1::ENCODING_CSV, v1::ENCODING_JSON).main(), json.main());
    ASSERT_EQ(run("none", csv, v1::ENCODING_CSV, v1::ENCODING_CSV),
              run("none", json.main(), v1::ENCODING_JSON, v1::ENCODING_CSV));
  }
}

TEST(CsvTest, NullsAndCommentsInOneColumnMayBeCutAnywhere) {
  Random random(4);
  for (size_t round = 0; round < 200; ++round) {
    const std::string end = random.OneOf({"\n", "\r\n", "\r"});
    const bool has_header = random.OneIn(2);
    std::string csv = absl::StrCat("#,\"", end, has_header ? "v" + end : "");
    std::string expected;
    for (size_t rows = random.Below(round % 20 == 0 ? 5000 : 12); rows > 0; --rows) {
      const std::string line = random.OneOf({"", "", "NA", "a", " ", "#,\"b"});
      csv += line + end;
      if (line.starts_with('#')) continue;
      absl::StrAppend(&expected, "{\"v\":", line.empty() || line == "NA" ? "null" : QuoteJson(line),
                      "}\n");
    }
    const Outcome outcome =
        RunPipeline(absl::StrCat("{csv: {comment: '#', nulls: NA", has_header ? "" : ", header: v",
                                 "}, steps: [", random.OneOf({"none", "sort: '1'"}), "]}"),
                    csv,
                    {.cuts = {1 + random.Below(9), 1 + random.Below(3000)},
                     .input_encoding = v1::ENCODING_CSV});
    ASSERT_TRUE(outcome.status.ok()) << outcome;
    ASSERT_EQ(outcome.main(), expected) << QuoteJson(csv.substr(0, 200));
  }
}

TEST(CsvTest, Utf16MayBeCutAnywhere) {
  const auto utf16 = [](std::u16string_view text) {
    return std::string(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  };
  for (const size_t cut : {1, 2, 3, 5, 100}) {
    const Conditions csv{.cuts = {cut}, .input_encoding = v1::ENCODING_CSV};
    EXPECT_EQ(RunPipeline("[none]", utf16(u"\uFEFFa\r\n😀\r\n"), csv).main(), "{\"a\":\"😀\"}\n");
    EXPECT_EQ(RunPipeline("[none]", utf16(u"\uFEFF{\"a\":\"😀\"}"), {.cuts = {cut}}).main(),
              "{\"a\":\"😀\"}\n");
    EXPECT_THAT(RunPipeline("[none]", utf16(u"\uFEFFa\nb\nc\xD800x\n"), csv).error(),
                HasSubstr("line 3, column 2"));
    EXPECT_THAT(RunPipeline("[none]", utf16(u"\uFEFFa\nb") + "c", csv).error(),
                HasSubstr("line 2, column 2"));
  }
}

TEST(CsvTest, TooManyColumnsAreRefused) {
  const Conditions csv{.input_encoding = v1::ENCODING_CSV};
  EXPECT_TRUE(RunPipeline("[none]", "a" + std::string(99'999, ','), csv).status.ok());
  EXPECT_EQ(ProblemOf(RunPipeline("[none]", "a" + std::string(100'000, ','), csv).status).kind,
            ProblemKind::kLimit);
}

TEST(CsvTest, ARowPastTheLimitIsRefusedAtItsLineHoweverItComes) {
  const std::string filler(5000, 'x');
  for (const auto& [csv, line] : {std::pair{"a,b\n1,2\n3," + filler + "\n4,5\n", "line 3"},
                                  {"a,b\n1,\"open\n" + Repeat("2,3\n", 2000), "line 2"},
                                  {"\n" + filler + ",b\n1,2\n", "line 2"},
                                  {"a,\"b\n" + filler, "line 1"}}) {
    Conditions conditions{.limits = {.max_record = kKiB}, .input_encoding = v1::ENCODING_CSV};
    const Outcome whole = RunPipeline("{on_error: reject, steps: [none]}", csv, conditions);
    EXPECT_EQ(ProblemOf(whole.status).kind, ProblemKind::kLimit) << whole;
    EXPECT_THAT(whole.error(), HasSubstr(line));
    conditions.cuts = {7};
    EXPECT_EQ(RunPipeline("{on_error: reject, steps: [none]}", csv, conditions), whole);
  }
}

}  // namespace
}  // namespace sluice

#include "store/tables/table.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "record/key.h"
#include "record/packed.h"
#include "store/tables/table_index.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

std::string RowJson(size_t row, size_t keys) {
  return absl::StrCat(R"({"k":)", row % keys, R"(,"row":)", row, "}");
}

void Fill(Table& table, size_t rows, size_t keys) {
  JsonParser parser(1);
  Arena arena;
  Buffer packed;
  for (size_t row = 0; row < rows; ++row) {
    const Arena::Scope scope(arena);
    packed.Clear();
    PackDecoded(parser.Parse(RowJson(row, keys), arena), packed);
    ASSERT_TRUE(table.Add(packed.view()).ok());
  }
  ASSERT_TRUE(table.Seal().ok());
}

TEST(TableTest, RowsComeBackFromMemoryAndFromDisk) {
  for (const size_t room : {size_t{1}, 128 * kKiB, kGiB}) {
    const TestResources test(room);
    Table table("t", test.resources);
    Fill(table, 5000, 7);
    EXPECT_EQ(table.rows().Find(4999) == nullptr, room < kGiB);
    Evaluator evaluator(test.limits, test.cancellation);
    const auto all = table.rows().Read(0, table.size(), evaluator.arena());
    ASSERT_TRUE(all.ok());
    for (size_t row = 0; row < 5000; row += 7) {
      EXPECT_EQ(table.Row(row, evaluator).ToJson(), RowJson(row, 7));
      const char* packed = (*all)[row];
      EXPECT_EQ(evaluator.Unpack(packed).ToJson(), RowJson(row, 7));
    }
  }
}

TEST(TableTest, ACursorGivesRowsOfAnySizeThatOutliveItsNextRead) {
  const auto json_of = [](size_t row) {
    return absl::StrCat(R"({"p":")", std::string(row % 50 == 0 ? row * 40 : row, 'x'), "\"}");
  };
  constexpr size_t kRows = 1000;
  for (const size_t room : {size_t{1}, 128 * kKiB, kGiB}) {
    const TestResources test(room);
    Evaluator evaluator(test.limits, test.cancellation);
    Table table("t", test.resources);
    for (size_t row = 0; row < kRows; ++row) {
      Buffer packed;
      PackDecoded(evaluator.parser().Parse(json_of(row), evaluator.arena()), packed);
      ASSERT_TRUE(table.Add(packed.view()).ok());
    }
    ASSERT_TRUE(table.Seal().ok());
    Table::Cursor cursor(table);
    for (const size_t stride : {1, 3, 111}) {
      std::vector<Value> rows;
      for (size_t row = 0; row < kRows; row += stride) rows.push_back(cursor.Row(row, evaluator));
      for (size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(rows[i].ToJson(), json_of(i * stride));
    }
  }
}

TEST(TableTest, AnIndexFindsEachKeysRowsInOrder) {
  struct Size {
    size_t rows;
    size_t keys;
  };
  for (const auto [rows, keys] : {Size{0, 1}, Size{50, 50}, Size{50, 3}, Size{70'000, 30'000}}) {
    const TestResources test;
    Table table("t", test.resources);
    Fill(table, rows, keys);
    const auto index = table.Index({.key = {.codes = {"k"}}}, test.cancellation);
    ASSERT_TRUE(index.ok());
    EXPECT_EQ((*index)->is_unique(), rows <= keys);
    EXPECT_EQ((*index)->is_large(), rows > 50);
    for (size_t key = 0; key <= keys; key += 1 + keys / 500) {
      TableIndex::Rows expected;
      for (size_t row = key; row < rows && key < keys; row += keys) expected.push_back(row);
      TableIndex::Rows found;
      (*index)->Find(KeyOf(Value::Binary(static_cast<int64_t>(key))), found);
      ASSERT_EQ(found, expected);
    }
  }
}

TEST(TableTest, RowsWithOneKeyMustAgreeIfTheIndexSaysSo) {
  const TestResources test;
  Table table("t", test.resources);
  Fill(table, 10, 5);
  const auto agree_in = [&](const std::string& code) {
    return table.Index({.key = {.codes = {"k"}}, .agreed = {.codes = {code}}}, test.cancellation)
        .ok();
  };
  EXPECT_TRUE(agree_in("row % 5"));
  EXPECT_FALSE(agree_in("row"));
}

}  // namespace
}  // namespace sluice

#include "record/numbers/short_numbers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/instruction_set.h"
#include "record/cell.h"
#include "record/numbers/decimal.h"
#include "tests/random.h"

namespace sluice {
namespace {

TEST(ShortNumbersTest, ReadsWhatOneAtATimeWould) {
  if (!HasAvx512()) GTEST_SKIP() << "the processor lacks AVX-512";
  ForSeeds(100, [](Random& random) {
    Arena arena;
    std::vector<Value> values = {Value::Number("-12.5")};
    std::vector<Row> rows = {0};
    for (size_t count = random.Below(300); count > 0; --count) {
      std::string text;
      for (size_t size = random.Below(11); size > 0; --size)
        text += random.OneIn(4) ? random.OneOf({".", ".", "-", "e", " ", ",", "/", ":", "é"})
                                : std::to_string(random.Below(10));
      const Value any = Value::CopyText(text, arena);
      const std::vector<Value> kinds = {any,
                                        any.AsCell(CellStyle::kPoint),
                                        any.AsCell(static_cast<CellStyle>(1 + random.Below(4))),
                                        Value::Number(arena.Copy(random.Number())),
                                        Value::Binary(7, 3),
                                        Value::Null(),
                                        Value()};
      if (!random.OneIn(4)) rows.push_back(values.size());
      values.push_back(kinds[random.Below(kinds.size())]);
    }
    std::vector<Value> numbers(values.size());
    const Rows others = ReadShortNumbers(Column(values.data()), rows, numbers.data(), arena);
    EXPECT_TRUE(std::ranges::includes(rows, others));
    for (const Row row : rows) {
      const Value value = values[row];
      if (std::ranges::count(others, row) > 0) {
        EXPECT_TRUE(!value.is_number() || value.is_binary() || value.text().size() > 8 ||
                    value.text().find_first_of("eE") < value.text().size())
            << value.text();
        continue;
      }
      const Value number = value.is_cell() ? NumberInCell(value, arena) : value;
      ASSERT_TRUE(number.is_number()) << value.text();
      EXPECT_TRUE(numbers[row].Is(ToBinary(number))) << value.text();
    }
  });
}

}  // namespace
}  // namespace sluice

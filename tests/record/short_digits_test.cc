#include "record/numbers/short_digits.h"

#include <gtest/gtest.h>

#include <string>

#include "record/cell.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

TEST(ShortDigitsTest, ReadsOnlyTextThatACellReadsAsTheSameNumber) {
  constexpr absl::string_view kBytes = "019.-e/:\xb0";
  size_t read = 0;
  for (size_t number = 1; number < 3'000'000; number += number < 100'000 ? 1 : 7) {
    std::string text = number % 3 == 0 ? "12" : "";
    for (size_t rest = number; rest > 0; rest = (rest - 1) / kBytes.size())
      text += kBytes[(rest - 1) % kBytes.size()];
    const std::optional<ShortDigits> digits = ShortDigits::OfText(text);
    if (!digits) continue;
    ++read;
    Arena arena;
    const Value general = NumberInCell(Value::PlainText(text).AsCell(CellStyle::kPoint), arena);
    ASSERT_TRUE(general.is_number()) << text;
    ASSERT_TRUE(
        ToBinary(general).Is(Value::Binary(digits->ToInteger(), digits->point - digits->count)))
        << text;
  }
  EXPECT_GT(read, 1000);
}

}  // namespace
}  // namespace sluice

#include "base/bytes.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>
#include <string>

#include "base/instruction_set.h"

namespace sluice {
namespace {

TEST(BytesTest, ShortMovesTouchOnlyTheirOwnBytes) {
  const size_t page = getpagesize();
  auto* const memory = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* const end = memory + page;
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  for (const InstructionSet set : {InstructionSet::kBaseline, InstructionSet::kAvx512}) {
    LimitInstructionSet(set);
    for (size_t size = 1; size < 70; ++size) {
      std::string text(size, ' ');
      std::iota(text.begin(), text.end(), '0');
      const absl::string_view last(end - size, size);
      EXPECT_EQ(CopyBytes(text, end - size), end);
      std::string copy(size + 40, '!');
      CopyBytes(last, &copy[1]);
      EXPECT_EQ(copy, "!" + text + std::string(39, '!'));
      text.resize(16);
      if (size <= 16) {
        EXPECT_EQ(BytesOf(LoadTwoWords(last)), text);
      }
      if (size <= 8) {
        EXPECT_EQ(BytesOf(LoadShort(last)), text.substr(0, 8));
      }
    }
  }
  munmap(memory, 2 * page);
}

}  // namespace
}  // namespace sluice

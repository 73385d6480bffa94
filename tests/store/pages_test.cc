// What lies in a PageStore, in memory and on disk.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "store/groups/member_list.h"
#include "store/paged_stack.h"
#include "tests/random.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

TEST(PagedStackTest, AgreesWithAVector) {
  for (const size_t room : {size_t{1}, kGiB}) {
    const TestResources test(room);
    Random random(1);
    PageStore pages(test.resources);
    PagedStack stack(pages);
    std::vector<std::string> expected;
    for (int turn = 0; turn < 20'000; ++turn) {
      if (!expected.empty() && random.OneIn(turn / 2000 % 2 == 0 ? 4 : 1)) {
        ASSERT_EQ(stack.top(), expected.back());
        ASSERT_TRUE(stack.Pop().ok());
        expected.pop_back();
      } else {
        const size_t size = random.Below(random.OneIn(100) ? 10'000 : 50);
        ASSERT_TRUE(stack.Push(expected.emplace_back(size, 'a' + turn % 26)).ok());
      }
      ASSERT_EQ(stack.empty(), expected.empty());
      if (turn % 1000 != 0) continue;
      std::vector<std::string> seen;
      ASSERT_TRUE(stack
                      .ForEach([&](absl::string_view item) {
                        seen.emplace_back(item);
                        return absl::OkStatus();
                      })
                      .ok());
      std::ranges::reverse(seen);
      ASSERT_EQ(seen, expected);
    }
  }
}

TEST(MemberListTest, StaysShortAndGivesItsRoomBack) {
  const TestResources test(1);
  PageStore pages(test.resources);
  MemberListWriter writer(pages);
  const auto member = [](uint64_t arrival) {
    return absl::StrCat(arrival, std::string(2100, 'x'));
  };
  uint64_t disk_after_first = 0;
  for (int round = 0; round < 3; ++round) {
    Buffer list;
    for (uint64_t arrival = 0; arrival < 3000; ++arrival) {
      ASSERT_TRUE(writer.Take(std::exchange(list, {}).view()).ok());
      ASSERT_TRUE(writer.Add(member(arrival), arrival).ok());
      ASSERT_TRUE(writer.Finish(list).ok());
      ASSERT_LE(list.size(), 2 * PageStore::kPageBytes);
    }
    uint64_t next = 0;
    ASSERT_TRUE(ForEachMemberIn(list.view(), pages, [&](absl::string_view bytes, uint64_t arrival) {
                  EXPECT_EQ(arrival, next);
                  EXPECT_EQ(bytes, member(next++));
                  return absl::OkStatus();
                }).ok());
    EXPECT_EQ(next, 3000);
    ASSERT_TRUE(FreePagesOf(list.view(), pages).ok());
    if (round == 0) disk_after_first = test.disk.used();
    EXPECT_LE(test.disk.used(), disk_after_first + PageStore::kPageBytes);
  }
}

}  // namespace
}  // namespace sluice

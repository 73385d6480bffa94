// The stores that hold only keys.

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "store/distinct_counter.h"
#include "store/groups/key_linker.h"
#include "store/key_map.h"
#include "tests/random.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

TEST(KeyMapTest, NumbersShortAndLongKeysInOrderOfAppearance) {
  Random random(0);
  KeyMap map;
  std::map<std::string, uint32_t> expected;
  for (int i = 0; i < 10'000; ++i) {
    std::string key(random.Below(12), '\0');
    for (char& byte : key) byte = random.OneIn(2) ? '\0' : '\xff';
    ASSERT_EQ(map.Find(KeyMap::Key(key)) != nullptr, expected.contains(key));
    ASSERT_EQ(map.Number(key), expected.emplace(key, expected.size()).first->second);
  }
}

TEST(KeyMapTest, GrowthPastTheBudgetIsRefusedAndLeaksNothing) {
  const TestResources test(kGiB, kMiB);
  const absl::Status status = CatchOutOfMemory([] {
    KeyMap map;
    for (int i = 0; i < 100'000; ++i) map.Number(absl::StrCat("a long key ", i));
    return absl::OkStatus();
  });
  EXPECT_EQ(status.code(), absl::StatusCode::kResourceExhausted);
}

TEST(KeyLinkerTest, LinksAreTransitive) {
  KeyLinker linker;
  for (const char* key : {"a", "b", "c", "d", "e"}) linker.Add(key);
  linker.Link(linker.Add("d"), linker.Add("c"));
  linker.Link(linker.Add("a"), linker.Add("b"));
  EXPECT_NE(linker.SetOf(0), linker.SetOf(3));
  linker.Link(linker.Add("b"), linker.Add("d"));
  for (size_t key = 0; key < 5; ++key) EXPECT_EQ(linker.SetOf(key) == linker.SetOf(2), key < 4);
}

TEST(DistinctCounterTest, CountsTheSameOnDisk) {
  for (const size_t room : {size_t{1}, kGiB}) {
    const TestResources test(room);
    DistinctCounter counter(test.resources);
    for (int i = 0; i < 7000; ++i) ASSERT_TRUE(counter.Add(absl::StrCat(i % 3000, ".")).ok());
    EXPECT_EQ(counter.Count().value_or(0), 3000);
    EXPECT_EQ(test.resources.budget.spilled() > 0, room == 1);
  }
}

}  // namespace
}  // namespace sluice

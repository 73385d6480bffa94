#include "store/disk_map.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/random.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

TEST(DiskMapTest, AgreesWithAMap) {
  const TestResources test(64 * kKiB);
  Random random(1);
  DiskMap map(test.resources);
  std::map<std::string, std::string> expected;
  const auto any_key = [&] { return absl::StrCat(random.Below(3000), "."); };
  Buffer buffer;
  for (int commit = 0; commit < 60; ++commit) {
    std::set<std::string> keys;
    for (size_t count = random.Below(commit % 10 == 0 ? 2000 : 50); count > 0; --count)
      keys.insert(any_key());
    for (const std::string& key : keys) {
      expected[key] = absl::StrCat(commit, std::string(random.OneIn(100) ? 5000 : 9, 'x'));
      ASSERT_TRUE(map.Put(key, expected[key]).ok());
    }
    ASSERT_TRUE(map.Commit().ok());
    for (int i = 0; i < 200; ++i) {
      const std::string key = any_key();
      const auto found = map.Find(key, buffer);
      ASSERT_TRUE(found.ok());
      ASSERT_EQ(found->value_or("none"), expected.contains(key) ? expected[key] : "none");
    }
  }
}

TEST(DiskMapTest, WhatIsOverwrittenGivesItsRoomBack) {
  const TestResources test;
  DiskMap map(test.resources);
  for (int commit = 0; commit < 200; ++commit) {
    ASSERT_TRUE(map.Put("key", std::string(1000, 'x')).ok());
    ASSERT_TRUE(map.Commit().ok());
  }
  EXPECT_LT(test.disk.used(), 4000);
}

}  // namespace
}  // namespace sluice

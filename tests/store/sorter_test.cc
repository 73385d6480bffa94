#include "store/sorter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "store/sorted_reader.h"
#include "tests/random.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

// Keys and payloads.
using Entries = std::vector<std::pair<std::string, std::string>>;

// Several lanes' sorters, and what a stable sort gives for all that they got.
struct Lanes {
  Lanes(Random& random, const Resources& resources, size_t count, uint64_t wanted = UINT64_MAX) {
    for (size_t lanes = 1 + random.Below(3); lanes > 0; --lanes)
      sealed.push_back(&sorters.emplace_back(resources, wanted));
    const std::string shared(random.Below(30), 'p');
    for (uint64_t morsel = 0; expected.size() < count; ++morsel) {
      Sorter& sorter = sorters[random.Below(sorters.size())];
      while (!random.OneIn(50)) {
        // They differ before, at and after the bytes that are compared at once.
        std::string key = shared + std::string(random.Below(4) * 11, '\0');
        key += random.OneOf({"a", "b", "\xff"});
        key += std::to_string(random.Below(20)) + ".";
        const auto& [own, payload] =
            expected.emplace_back(key, std::to_string(expected.size()) + std::string(90, ' '));
        if (sorter.IsUnwanted(own)) continue;
        EXPECT_TRUE(sorter.Add({own, payload, morsel}).ok());
      }
    }
    for (Sorter& sorter : sorters) EXPECT_TRUE(sorter.Seal().ok());
    std::ranges::stable_sort(expected, {}, &Entries::value_type::first);
  }

  std::deque<Sorter> sorters;
  std::vector<const Sorter*> sealed;
  Entries expected;
};

void ReadInto(SortedReader reader, Entries& entries) {
  const absl::Status status = reader.ForEach([&](const SortEntry& entry) {
    entries.emplace_back(entry.key, entry.payload);
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok());
}

TEST(SorterTest, IsAStableSortInMemoryAndOnDisk) {
  for (const size_t room : {size_t{1}, 64 * kKiB, kGiB}) {
    ForSeeds(4, [&](Random& random) {
      const TestResources test(room);
      const Lanes lanes(random, test.resources, 2000);
      Entries found;
      ReadInto(SortedReader(lanes.sealed), found);
      EXPECT_TRUE(found == lanes.expected);
      EXPECT_EQ(test.resources.budget.spilled() > 0, room < kGiB);
    });
  }
}

TEST(SorterTest, SlicesFollowEachOther) {
  ForSeeds(3, [](Random& random) {
    const TestResources test;
    const Lanes lanes(random, test.resources, 12'000);
    const std::vector<SortedReader::Slice> slices = SortedReader::Split(lanes.sealed);
    EXPECT_GT(slices.size(), 1);
    Entries found;
    for (const SortedReader::Slice& slice : slices) ReadInto(SortedReader(slice), found);
    EXPECT_TRUE(found == lanes.expected);
  });
}

TEST(SorterTest, DropsOnlyWhatIsNotWanted) {
  for (const size_t wanted : {0, 1, 300}) {
    ForSeeds(4, [&](Random& random) {
      const TestResources test(random.OneIn(2) ? kGiB : 300 * kKiB);
      Lanes lanes(random, test.resources, 4000, wanted);
      Entries found;
      ReadInto(SortedReader(lanes.sealed), found);
      ASSERT_GE(found.size(), wanted);
      if (test.resources.budget.spilled() == 0) {
        EXPECT_LT(found.size(), lanes.expected.size());
      }
      found.resize(wanted);
      lanes.expected.resize(wanted);
      EXPECT_TRUE(found == lanes.expected);
    });
  }
}

}  // namespace
}  // namespace sluice

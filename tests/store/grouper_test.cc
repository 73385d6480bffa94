#include "store/groups/grouper.h"

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "tests/random.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

// Each group has the sum of its records' positions, the greatest as a cell, and all as members.
constexpr GroupShape kShape{.state_bytes = 8, .cells = 1, .has_members = true};

struct Summary {
  bool operator==(const Summary&) const = default;

  std::string label;
  int64_t position = 0;
  uint64_t size = 0;
  int64_t sum = 0;
  std::string last;
  std::string members;
};

void Merge(Group into, Group other) {
  EXPECT_LT(into.position(), other.position());
  into.state<int64_t>() += other.state<int64_t>();
  if (other.cell(0).size() > into.cell(0).size() ||
      (other.cell(0).size() == into.cell(0).size() && other.cell(0) > into.cell(0)))
    into.TakeCell(0, other);
}

// Returns what a plain map makes of the same records.
std::vector<Summary> Fill(Grouper& grouper, size_t lanes, int64_t records, size_t keys,
                          Random& random) {
  std::vector<Summary> expected;
  std::map<std::string, size_t> numbers;
  uint64_t morsel = 1;
  size_t lane = 0;
  for (int64_t position = 1; position <= records; ++position) {
    if (random.OneIn(40)) {
      ++morsel;
      lane = random.Below(lanes);
    }
    const std::string key = absl::StrCat("k", random.Below(keys), ".");
    const std::string text = absl::StrCat(position, ",");
    GroupTable& table = grouper.table(lane);
    const Group group = table.FindOrAdd(
        key, HashOfKey(key), [&] { return table.Add(key, key + text, morsel, position); });
    ++group.size();
    group.state<int64_t>() += position;
    group.SetCell(0, text);
    group.AddMember(text, morsel);
    EXPECT_TRUE(table.SpillIfDue().ok());

    const auto [number, is_new] = numbers.emplace(key, expected.size());
    Summary& summary =
        is_new ? expected.emplace_back(Summary{key + text, position}) : expected[number->second];
    ++summary.size;
    summary.sum += position;
    summary.last = text;
    summary.members += text;
  }
  return expected;
}

std::vector<Summary> SummariesOf(Grouper& grouper) {
  EXPECT_TRUE(grouper.Combine().ok());
  std::vector<Summary> found;
  const auto visit = [&](Group group, Grouper::Members members) {
    found.push_back({std::string(group.label()), group.position(), group.size(),
                     group.state<int64_t>(), std::string(group.cell(0))});
    return members([&](absl::string_view bytes, uint64_t /*morsel*/) {
      absl::StrAppend(&found.back().members, bytes);
      return absl::OkStatus();
    });
  };
  for (size_t part = 0; part < grouper.parts(); ++part)
    EXPECT_TRUE(grouper.Visit(part, visit).ok());
  return found;
}

TEST(GrouperTest, GroupsComeInOrderOfAppearanceFromAnyLanesAndFromDisk) {
  for (const size_t room : {size_t{1}, 64 * kKiB, kGiB}) {
    ForSeeds(4, [&](Random& random) {
      const TestResources test(room);
      const size_t lanes = 1 + random.Below(4);
      Grouper grouper(kShape, Merge, lanes, test.resources);
      const auto expected = Fill(grouper, lanes, 2000, random.OneIn(2) ? 5 : 700, random);
      EXPECT_TRUE(SummariesOf(grouper) == expected);
      EXPECT_EQ(test.resources.budget.spilled() > 0, room < kGiB);
    });
  }
}

TEST(GrouperTest, ManyGroupsAreCombinedInPartitionsAndVisitedInParts) {
  Random random(0);
  const TestResources test;
  Grouper grouper(kShape, Merge, 3, test.resources);
  const auto expected = Fill(grouper, 3, 30'000, 20'000, random);
  EXPECT_TRUE(SummariesOf(grouper) == expected);
  EXPECT_GT(grouper.parts(), 1);
}

TEST(GrouperTest, IsAsNewOnceCleared) {
  for (const size_t room : {size_t{1}, kGiB}) {
    Random random(0);
    const TestResources test(room);
    Grouper grouper(kShape, Merge, 2, test.resources);
    for (int round = 0; round < 2; ++round) {
      const auto expected = Fill(grouper, 2, 300, 100, random);
      EXPECT_TRUE(SummariesOf(grouper) == expected);
      grouper.Clear();
    }
  }
}

TEST(GrouperTest, ADistinctMemberIsAddedOnceToEachGroup) {
  GroupHeap heap(kShape);
  const Group a = Group::New("a", "", 1, 1, heap);
  const Group b = Group::New("b", "", 1, 2, heap);
  EXPECT_TRUE(a.AddDistinctMember("x", 1));
  EXPECT_TRUE(b.AddDistinctMember("x", 1));
  EXPECT_FALSE(a.AddDistinctMember("x", 2));
}

}  // namespace
}  // namespace sluice

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "engine/catalogue/type_cache.h"
#include "tests/messages/schema.h"

namespace sluice {
namespace {

using testing::HasSubstr;

std::string File(const std::string& name, const std::string& body) {
  return DescriptorsOf("syntax = 'proto3';" + body, name);
}

std::string Refusal(const std::string& descriptors) {
  return std::string(TypeSet::Build(descriptors).status().message());
}

TEST(TypeSets, TakeFilesInAnyOrderAndMoreThanOnce) {
  const std::string a = File("a.proto", "import 'b.proto'; message A { B b = 1; }");
  const auto types = TypeSet::Build(a + File("b.proto", "message B {}") + a);
  ASSERT_TRUE(types.ok()) << types.status();
  EXPECT_THAT((*types)->Names(), testing::UnorderedElementsAre("A", "B"));
}

TEST(TypeSets, RefusalsNameTheFileOrType) {
  EXPECT_THAT(Refusal("message A {}"), HasSubstr("not a serialized `FileDescriptorSet`"));
  EXPECT_THAT(Refusal(File("a.proto", "import 'b.proto';")),
              HasSubstr("lack `b.proto`, which `a.proto` imports"));
  EXPECT_THAT(Refusal(File("a.proto", "import 'b.proto';") + File("b.proto", "import 'a.proto';")),
              HasSubstr("`a.proto` imports itself"));
  EXPECT_THAT(Refusal(File("a.proto", "message A { B b = 1; }")),
              HasSubstr("`a.proto` is wrong at `A.b`"));
  EXPECT_THAT(Refusal(File("a.proto", "message A {}") + File("a.proto", "message B {}")),
              HasSubstr("two different files named `a.proto`"));
  EXPECT_THAT(Refusal(std::string(TypeSet::kMaxBytes + 1, 'x')), HasSubstr("larger than 4MiB"));
}

TEST(TypeCaches, KeepWhatTheyBuildWithinTheirShareAndGiveWay) {
  Quota memory(8 * kMiB);
  TypeCache cache(memory);
  const std::string first = File("a.proto", "message A {}");
  const std::weak_ptr<const TypeSet> kept = *cache.Get(first);
  EXPECT_EQ(*cache.Get(first), kept.lock());
  for (int i = 0; i < 20; ++i)
    ASSERT_TRUE(cache.Get(File("a.proto", absl::StrCat("message A", i, " {}"))).ok());
  EXPECT_TRUE(kept.expired());
  EXPECT_GT(memory.used(), 0);
  EXPECT_LE(memory.used(), memory.limit() / 8);
  EXPECT_TRUE(memory.TryTake(memory.limit()));
  EXPECT_THAT(std::string(cache.Get(first).status().message()), HasSubstr("--memory"));
}

}  // namespace
}  // namespace sluice

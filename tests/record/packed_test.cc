#include "record/packed.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "record/expand.h"
#include "tests/random.h"
#include "tests/record/values.h"

namespace sluice {
namespace {

// A value of JSON, or one that steps could have built from some. Parts may be deferred.
Value AnyValue(Random& random, const FieldSet& reads, JsonParser& parser, Arena& arena) {
  const Value parsed = parser.Parse(arena.Copy(random.Json(3, random.OneIn(2))), arena, reads);
  if (random.OneIn(2)) return parsed;
  const Field more{Value::Text("new \"name\"", arena), AnyValue(random, reads, parser, arena)};
  if (parsed.is_object() && !parsed.is_deferred() && parsed.FindField(more.name.text()) == nullptr)
    return parsed.Extended({&more, 1}, arena);
  if (random.OneIn(2)) return Value::Array(std::vector{parsed, more.value}, arena);
  return Value::Object(std::vector{more, {Value::PlainText("a"), parsed}}, arena);
}

TEST(PackedTest, WhatWasPackedComesBackWhateverIsRead) {
  JsonParser parser(64);
  ForSeeds(500, [&](Random& random) {
    Arena arena;
    const Value value =
        AnyValue(random, SomeReads()[random.Below(SomeReads().size())], parser, arena);
    const Value whole = ExpandAll(value, parser, arena);
    Buffer packed;
    Pack(value, packed);
    PackDecoded(whole, packed);
    const std::vector<char> moved(packed.view().begin(), packed.view().end());
    for (const FieldSet& reads : SomeReads()) {
      const char* at = moved.data();
      for (int form = 0; form < 2; ++form) {
        const Value unpacked = Unpack(at, reads, parser, arena);
        EXPECT_EQ(Seen(unpacked, reads), Seen(whole, reads));
        EXPECT_EQ(unpacked.ToJson(), value.ToJson());
        EXPECT_EQ(unpacked.json_size(), value.ToJson().size());
      }
      EXPECT_EQ(at - moved.data(), moved.size());
    }
  });
}

TEST(PackedTest, KeepsMissingAndBinary) {
  Buffer packed;
  Pack(Value(), packed);
  Pack(Value::Binary(INT64_MIN, -7), packed);
  JsonParser parser(1);
  Arena arena;
  const char* at = packed.data();
  EXPECT_TRUE(Unpack(at, FieldSet::Whole(), parser, arena).is_missing());
  EXPECT_TRUE(Unpack(at, FieldSet::Whole(), parser, arena).Is(Value::Binary(INT64_MIN, -7)));
}

}  // namespace
}  // namespace sluice

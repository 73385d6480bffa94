#include <google/protobuf/stubs/logging.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <string>

#include "absl/strings/escaping.h"
#include "tests/codec/typed_oracle.h"
#include "tests/random.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

double AnyDouble(Random& random) {
  if (random.OneIn(8)) return std::bit_cast<double>(random.Bits());
  if (random.OneIn(40)) return random.OneIn(2) ? NAN : -0.0;
  return std::strtod(random.Number().c_str(), nullptr);
}

std::string RandomText(Random& random) {
  const size_t padding = random.OneIn(8) ? random.Below(200) : 0;
  return random.OneOf({"", "a", "é", "\"\n", "😀\\"}) + std::string(padding, 'x');
}

std::string AnyName(Random& random) {
  return random.OneIn(8) ? RandomText(random) : random.OneOf({"a", "b", "c", "d", "e", "f", "g"});
}

void Fill(Random& random, int depth, v1::Record& record);
void Fill(Random& random, int depth, pb::Struct& object);

void Fill(Random& random, int depth, v1::Value& value) {
  const size_t kind = random.Below(depth > 0 ? 9 : 6);
  if (kind == 0 && !random.OneIn(8)) value.set_null_value(pb::NULL_VALUE);
  if (kind == 1) value.set_bool_value(random.OneIn(2));
  if (kind == 2)
    value.set_int_value(static_cast<int64_t>(random.Bits()) >> (random.OneIn(2) ? 58 : 0));
  if (kind == 3) value.set_double_value(AnyDouble(random));
  if (kind == 4) value.set_decimal_value(random.Number());
  if (kind == 5) value.set_string_value(RandomText(random));
  if (kind > 6) Fill(random, depth, *value.mutable_record_value());
  if (kind != 6) return;
  v1::ValueList& list = *value.mutable_list_value();
  while (!random.OneIn(3)) Fill(random, depth - 1, *list.add_values());
}

void Fill(Random& random, int depth, v1::Record& record) {
  while (!random.OneIn(4)) {
    v1::NamedValue& field = *record.add_fields();
    field.set_name(AnyName(random));
    Fill(random, depth - 1, *field.mutable_value());
  }
}

void Fill(Random& random, int depth, pb::Value& value) {
  const size_t kind = random.Below(depth > 0 ? 7 : 4);
  if (kind == 0 && !random.OneIn(8)) value.set_null_value(pb::NULL_VALUE);
  if (kind == 1) value.set_bool_value(random.OneIn(2));
  if (kind == 2) value.set_number_value(AnyDouble(random));
  if (kind == 3) value.set_string_value(RandomText(random));
  if (kind > 4) Fill(random, depth, *value.mutable_struct_value());
  if (kind != 4) return;
  pb::ListValue& list = *value.mutable_list_value();
  while (!random.OneIn(3)) Fill(random, depth - 1, *list.add_values());
}

void Fill(Random& random, int depth, pb::Struct& object) {
  while (!random.OneIn(4)) Fill(random, depth - 1, (*object.mutable_fields())[AnyName(random)]);
}

void ExpectAgreement(v1::Encoding encoding, const std::string& bytes, Random& random) {
  const pb::LogSilencer silencer;
  for (const FieldSet& reads : SomeReads()) {
    for (const std::string& element : {bytes, random.Mutated(bytes), random.Mutated(bytes)})
      EXPECT_EQ(DifferenceFromProtobuf(encoding, element, reads), "") << absl::CHexEscape(element);
  }
}

TEST(TypedTest, RecordsAreReadAsProtobufReadsThem) {
  ForSeeds(200, [](Random& random) {
    v1::Record record;
    Fill(random, 3, record);
    ExpectAgreement(v1::ENCODING_RECORDS, record.SerializeAsString(), random);
  });
}

TEST(TypedTest, StructsAreReadAsProtobufReadsThem) {
  ForSeeds(200, [](Random& random) {
    pb::Value record;
    Fill(random, 3, *record.mutable_struct_value());
    ExpectAgreement(v1::ENCODING_STRUCTS, record.SerializeAsString(), random);
  });
}

TEST(TypedTest, ALengthThatProtobufRefusesIsNotPassedOn) {
  const pb::LogSilencer silencer;
  for (size_t padding = 0; padding < 10; ++padding) {
    const std::string length = "\x87" + std::string(padding, '\x80') + '\0';
    const std::string record = "\x0a" + length + "\x0a\x02\x10\x01\x12\x01z";
    EXPECT_EQ(DifferenceFromProtobuf(v1::ENCODING_RECORDS, record, FieldSet::Empty()), "")
        << padding;
  }
}

TEST(TypedTest, RecordsAreWrittenAsProtobufWritesThem) {
  const Limits limits;
  JsonParser parser(limits.max_depth);
  ForSeeds(300, [&](Random& random) {
    Arena arena;
    const std::string json = random.Object(3, true);
    const Value record = parser.Parse(json, arena, SomeReads()[random.Below(SomeReads().size())]);
    Buffer encoded;
    ASSERT_TRUE(
        CodecOf(v1::ENCODING_RECORDS).encode(record, {limits, parser, arena}, encoded).ok());
    v1::RecordList list;
    ASSERT_TRUE(list.ParseFromString(std::string(encoded.view())));
    EXPECT_EQ(Seen(*FromProto(list.records(0), arena)), Seen(parser.ParsePlainly(json, arena)));
    // Protobuf leaves out an empty name, which means the same.
    if (record.ToJson().find(R"("":)") == std::string::npos) {
      EXPECT_EQ(encoded.view(), list.SerializeAsString()) << json;
    }
  });
}

}  // namespace
}  // namespace sluice

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <string>

#include "tests/engine/harness.h"
#include "tests/messages/agreement.h"
#include "tests/messages/random_messages.h"

namespace sluice {
namespace {

void CompareOnRandomSchemas(bool is_proto3) {
  const char* asked = std::getenv("SLUICE_SCHEMAS");  // NOLINT(concurrency-mt-unsafe)
  const uint64_t schemas = asked == nullptr ? 60 : std::stoull(asked);
  std::map<Agreement::Verdict, size_t> verdicts;
  for (uint64_t seed = 0; seed < schemas; ++seed) {
    RandomMessages random(seed);
    Schema schema(random.NewSchema(is_proto3));
    for (int i = 0; i < 30; ++i) {
      std::string bytes = random.NewMessage(*schema.types->Find("t.M0"));
      if (i % 2 == 1) bytes = random.Mutated(bytes);
      const Agreement agreement(schema, bytes);
      ASSERT_TRUE(agreement.differences.empty())
          << agreement.differences << schema.source << absl::BytesToHexString(bytes);
      ++verdicts[agreement.verdict];
    }
  }
  EXPECT_GT(verdicts[Agreement::Verdict::kReadable], 10 * schemas);
  EXPECT_GT(verdicts[Agreement::Verdict::kInvalid], 3 * schemas);
  EXPECT_GT(verdicts[Agreement::Verdict::kUnreadable], 0);
  EXPECT_LT(verdicts[Agreement::Verdict::kUndecided], 2 * schemas);
}

TEST(MessageProperties, AgreeWithProtobufInProto2) { CompareOnRandomSchemas(false); }

TEST(MessageProperties, AgreeWithProtobufInProto3) { CompareOnRandomSchemas(true); }

// Each message of a batch as JSON, with its unknown fields.
std::string ContentOf(Schema& schema, absl::string_view list) {
  std::string content;
  for (absl::string_view bytes; !list.empty() && TakeListField(list, bytes);) {
    const std::unique_ptr<pb::Message> message = schema.Parse("t.M0", std::string(bytes));
    content += message == nullptr ? "invalid" : Oracle(schema, *message, true).json;
  }
  return content;
}

TEST(MessageProperties, SurviveASavedState) {
  uint64_t results = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    RandomMessages random(seed);
    Schema schema(random.NewSchema(seed % 2 == 0));
    const pb::Descriptor& type = *schema.types->Find("t.M0");
    Buffer list;
    for (int i = 0; i < 20; ++i) {
      list.Append(kElementTag);
      list.AppendPart(random.NewMessage(type));
    }
    for (const bool changes : {false, true}) {
      if (changes && (type.field_count() == 0 || type.field(0)->is_required())) continue;
      const std::string pipeline =
          absl::StrCat("{on_error: reject, types: {input: t.M0}, steps: [",
                       changes ? absl::StrCat("map: {remove: ", type.field(0)->name(), "}, ") : "",
                       "sort: '1']}");
      Conditions conditions{.input_encoding = v1::ENCODING_MESSAGES,
                            .output_encoding = v1::ENCODING_MESSAGES,
                            .descriptors = schema.descriptors};
      const Outcome unbroken = RunPipeline(pipeline, list.view(), conditions);
      conditions.saves = true;
      const Outcome saved = RunPipeline(pipeline, list.view(), conditions);
      ASSERT_EQ(saved.error(), unbroken.error()) << schema.source;
      if (!saved.status.ok()) continue;
      conditions.saves = false;
      conditions.state = saved.state;
      const Outcome resumed = RunPipeline(pipeline, "", conditions);
      ASSERT_EQ(resumed.report.DebugString(), unbroken.report.DebugString()) << resumed.error();
      ASSERT_EQ(ContentOf(schema, resumed.main()), ContentOf(schema, unbroken.main()))
          << schema.source;
      if (!changes) ASSERT_EQ(resumed.main(), unbroken.main());
      results += resumed.report.records_out();
    }
  }
  EXPECT_GT(results, 300);
}

}  // namespace
}  // namespace sluice

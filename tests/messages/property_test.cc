#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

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

}  // namespace
}  // namespace sluice

// Which failure is reported must not depend on what was at hand when.

#include <gmock/gmock.h>

#include "tests/engine/harness.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(FailureOrderTest, AScriptGetsTheRecordsBeforeAnEarlierStepsFailure) {
  const std::string input = "{\"a\":1}\n{\"a\":2}\n{\"a\":1}\n";
  const auto run = [&](const std::string& script, bool eager) {
    return RunPipeline("[group: {by: a, sorted: true}, foreach_js: '" + script + "']", input,
                       {.cuts = {8}, .eager = eager});
  };
  for (const bool eager : {false, true}) {
    EXPECT_THAT(run("x => {throw 1}", eager).error(), HasSubstr("step 2 (foreach_js), position 1"));
    const Outcome passed = run("x => x.id", eager);
    EXPECT_EQ(passed.main(), "{\"a\":1}\n");
    EXPECT_THAT(passed.error(), HasSubstr("step 1 (group), position 3"));
  }
}

TEST(FailureOrderTest, ARecordsErrorComesBeforeTheRefusalOfALaterBatch) {
  Engine engine({}, 1);
  v1::TransformRequest request;
  request.mutable_job()->set_source("- map: {set: {b: a * 2}}");
  request.add_inputs()->set_json(R"({"a":1}{})");
  request.add_inputs()->mutable_messages()->add_messages("");
  EXPECT_THAT(std::string(TransformMessages(engine, request).status().message()),
              HasSubstr("position 2"));
}

}  // namespace
}  // namespace sluice

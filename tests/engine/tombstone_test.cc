#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/engine/harness.h"

namespace sluice {
namespace {

TEST(TombstoneTest, AnEmptyOrNullDocumentIsNamedAsOne) {
  for (const char* document : {"", "null", " null\n"}) {
    v1::TransformRequest request;
    request.mutable_job()->set_source("- none");
    request.add_inputs()->mutable_documents()->add_documents(document);
    Engine engine({}, 1);
    EXPECT_THAT(std::string(TransformMessages(engine, request).status().message()),
                testing::HasSubstr("Kafka tombstone"));
  }
}

}  // namespace
}  // namespace sluice

// The first byte picks a schema, and the rest is a message. With the byte 255 it is a descriptor
// set.

#include <deque>

#include "tests/fuzz/harness.h"
#include "tests/messages/agreement.h"
#include "tests/messages/random_messages.h"

namespace sluice {
namespace {

Schema& SchemaAt(uint8_t number) {
  static auto* const kSchemas = [] {
    auto* schemas = new std::deque<Schema>;
    for (int seed = 0; seed < 32; ++seed)
      schemas->emplace_back(RandomMessages(seed).NewSchema(seed % 2 == 0));
    return schemas;
  }();
  return (*kSchemas)[number % kSchemas->size()];
}

}  // namespace
}  // namespace sluice

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string bytes(sluice::TextOf(data + 1, size - 1));
  if (data[0] == 255) {
    const absl::Status status = sluice::TypeSet::Build(bytes).status();
    sluice::Require(status.ok() || sluice::IsValidUtf8(status.message()), {.status = status});
    return 0;
  }
  sluice::Schema& schema = sluice::SchemaAt(data[0]);
  const sluice::Agreement agreement(schema, bytes);
  sluice::Require(agreement.differences.empty(),
                  {.outputs = {{agreement.differences, schema.source}}});
  return 0;
}

#include <google/protobuf/stubs/logging.h>

#include "tests/codec/typed_oracle.h"
#include "tests/fuzz/harness.h"

// The first byte chooses the encoding and what is read. The rest is one record.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const google::protobuf::LogSilencer silencer;
  const std::string difference = sluice::DifferenceFromProtobuf(
      data[0] % 2 == 0 ? sluice::v1::ENCODING_RECORDS : sluice::v1::ENCODING_STRUCTS,
      sluice::TextOf(data + 1, size - 1),
      sluice::SomeReads()[data[0] / 2 % sluice::SomeReads().size()]);
  if (difference.empty()) return 0;
  std::cerr << difference << "\n";
  std::abort();
}

#include "codec/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstring>

namespace sluice {

namespace pb = google::protobuf;

bool SkipField(absl::string_view& rest) {
  pb::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(rest.data()),
                                 static_cast<int>(rest.size()));
  if (!pb::internal::WireFormatLite::SkipField(&input, input.ReadTag())) return false;
  rest.remove_prefix(input.CurrentPosition());
  return true;
}

void SetLongLength(size_t begin, Buffer& out) {
  const size_t size = out.size() - begin;
  const size_t more = pb::io::CodedOutputStream::VarintSize64(size) - 1;
  out.Commit(out.Reserve(more) + more);
  std::memmove(out.data() + begin + more, out.data() + begin, size);
  WriteVarint(size, out.data() + begin - 1);
}

}  // namespace sluice

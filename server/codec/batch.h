#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// A v1::Batch whose records are still bytes, lying where they were received or written.
struct Batch {
  static Batch FromProto(v1::Batch message);
  v1::Batch ToProto() const;
  // All but the content.
  v1::Batch HeaderToProto() const;

  size_t content_size() const;
  // The content in one piece, which copies it if it has several.
  SharedBytes WholeContent() const;

  std::string name;
  // ENCODING_UNSPECIFIED if it has no content.
  v1::Encoding encoding = v1::ENCODING_UNSPECIFIED;
  // The bytes of its field of `content`, as protobuf has them, cut anywhere.
  std::vector<SharedBytes> content;
  bool continues = false;
  std::string origin;
  v1::Places places;
  std::string source;
  // A path, in place of content.
  std::optional<std::string> file;
  v1::FileFormat format = v1::FILE_FORMAT_UNSPECIFIED;
};

}  // namespace sluice

// The .proto files with their comments, which the generated code leaves out.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace sluice {

inline const google::protobuf::DescriptorPool& DescriptorsWithComments() {
  static google::protobuf::DescriptorPool pool;
  google::protobuf::FileDescriptorSet files;
  if (std::ifstream in(DESCRIPTORS); !files.ParseFromIstream(&in)) std::abort();
  for (const google::protobuf::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
  return pool;
}

template <typename Descriptor>
std::string CommentOf(const Descriptor& descriptor) {
  google::protobuf::SourceLocation location;
  descriptor.GetSourceLocation(&location);
  return location.leading_comments;
}

}  // namespace sluice

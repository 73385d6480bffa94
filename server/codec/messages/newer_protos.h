// What today's protoc accepts in a .proto file, and the protobuf library that Sluice links doesn't.
#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <string>

#include "absl/strings/string_view.h"

namespace sluice {

inline constexpr absl::string_view kEditionsRefusal =
    "the file has an `edition`, but Sluice doesn't support protobuf editions; write it with "
    "`syntax = \"proto3\";` or `syntax = \"proto2\";`";

// Why the file can't be adapted, or "".
std::string FaultOfNewerProto(const google::protobuf::FileDescriptorProto& file);

// Makes a file one that the library can check, with the same meaning for messages:
//
// - It drops each option that is yet to be interpreted and changes nothing in a message.
// - It puts a mark in the names of fields that the library would take for another's, such as
//   `user_name` beside `username`. Returns whether it did.
bool AdaptToLibrary(google::protobuf::FileDescriptorProto& file);

// Takes those marks out again. The library then builds the file only if it checks nothing.
void RestoreFieldNames(google::protobuf::FileDescriptorProto& file);

}  // namespace sluice

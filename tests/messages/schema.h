#pragma once

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>

#include "codec/messages/type_set.h"

namespace sluice {

namespace pb = google::protobuf;

// A descriptor set of one file, without its imports.
inline std::string DescriptorsOf(const std::string& source, const std::string& name = "t.proto") {
  pb::io::ArrayInputStream stream(source.data(), static_cast<int>(source.size()));
  struct : pb::io::ErrorCollector {
    void AddError(int line, int /*column*/, const std::string& message) override {
      std::cerr << "line " << line + 1 << ": " << message << "\n";
      std::abort();
    }
  } errors;
  pb::io::Tokenizer tokenizer(&stream, &errors);
  pb::FileDescriptorSet set;
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.Parse(&tokenizer, set.add_file());
  set.mutable_file(0)->set_name(name);
  return set.SerializeAsString();
}

// The types of a .proto text, for Sluice and for protobuf's own parser.
struct Schema {
  explicit Schema(const std::string& source) : source(source), descriptors(DescriptorsOf(source)) {
    auto built = TypeSet::Build(descriptors);
    if (!built.ok()) {
      std::cerr << source << built.status() << "\n";
      std::abort();
    }
    types = *std::move(built);
  }

  std::unique_ptr<pb::Message> New(const std::string& name) {
    return std::unique_ptr<pb::Message>(factory.GetPrototype(types->Find(name))->New());
  }

  // Null unless protobuf takes the bytes.
  std::unique_ptr<pb::Message> Parse(const std::string& name, const std::string& bytes) {
    const pb::LogSilencer silencer;
    std::unique_ptr<pb::Message> message = New(name);
    return message->ParseFromString(bytes) ? std::move(message) : nullptr;
  }

  std::string source;
  std::string descriptors;
  std::unique_ptr<const TypeSet> types;
  pb::DynamicMessageFactory factory;
};

}  // namespace sluice

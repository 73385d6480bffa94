#include "sluice/messages.h"

#include <google/protobuf/descriptor.pb.h>

#include <map>
#include <mutex>
#include <set>

namespace sluice::client {
namespace {

namespace pb = google::protobuf;

class FileCollector {
 public:
  // The server has the well-known files.
  void Add(const pb::FileDescriptor& file) {
    if (file.name().starts_with("google/protobuf/") || !seen_.insert(&file).second) return;
    for (int i = 0; i < file.dependency_count(); ++i) Add(*file.dependency(i));
    file.CopyTo(set_.add_file());
    for (int i = 0; i < file.message_type_count(); ++i) AddExtenders(*file.message_type(i));
  }

  std::string Serialized() const { return set_.SerializeAsString(); }

 private:
  void AddExtenders(const pb::Descriptor& type) {
    std::vector<const pb::FieldDescriptor*> extensions;
    type.file()->pool()->FindAllExtensions(&type, &extensions);
    for (const pb::FieldDescriptor* extension : extensions) Add(*extension->file());
    for (int i = 0; i < type.nested_type_count(); ++i) AddExtenders(*type.nested_type(i));
  }

  std::set<const pb::FileDescriptor*> seen_;
  pb::FileDescriptorSet set_;
};

std::string Collect(const pb::FileDescriptor& file) {
  FileCollector collector;
  collector.Add(file);
  return collector.Serialized();
}

// For a generated file, which lives as long as the process.
const std::string& CollectOnce(const pb::FileDescriptor& file) {
  static std::mutex mutex;
  static auto& sets = *new std::map<const pb::FileDescriptor*, std::string>;
  const std::lock_guard lock(mutex);
  const auto found = sets.find(&file);
  return found != sets.end() ? found->second : sets[&file] = Collect(file);
}

void AppendOnce(const std::string& set, std::string& sets) {
  if (sets.find(set) == std::string::npos) sets += set;
}

void Name(const std::string& name, const pb::Descriptor& type,
          pb::RepeatedPtrField<v1::NamedType>& types) {
  for (const v1::NamedType& known : types)
    if (known.name() == name && known.type() == type.full_name()) return;
  v1::NamedType& named = *types.Add();
  named.set_name(name);
  named.set_type(type.full_name());
}

}  // namespace

void AddDescriptors(v1::Job& job, const pb::Descriptor& type) {
  if (type.file()->pool() == pb::DescriptorPool::generated_pool()) {
    AppendOnce(CollectOnce(*type.file()), *job.mutable_descriptors());
  } else {
    AppendOnce(Collect(*type.file()), *job.mutable_descriptors());
  }
}

void SetInputType(v1::Job& job, const pb::Descriptor& type, const std::string& table) {
  AddDescriptors(job, type);
  if (table.empty()) return job.mutable_types()->set_input(type.full_name());
  Name(table, type, *job.mutable_types()->mutable_tables());
}

void SetOutputType(v1::Job& job, const pb::Descriptor& type, const std::string& output) {
  AddDescriptors(job, type);
  job.set_encoding(v1::ENCODING_MESSAGES);
  if (output.empty()) return job.mutable_types()->set_output(type.full_name());
  Name(output, type, *job.mutable_types()->mutable_outputs());
}

// One that lacks a required field goes too, and is a bad record at its position.
size_t AddMessage(const pb::Message& message, v1::Batch& batch) {
  std::string& bytes = *batch.mutable_messages()->add_messages();
  message.SerializePartialToString(&bytes);
  return bytes.size() + 2;
}

size_t AddMessage(std::string_view serialized, v1::Batch& batch) {
  // These bytes are a message of no type, because no field has the number 0.
  static constexpr char kNoMessage[] = "\0a null pointer, such as a Kafka tombstone";
  if (serialized.data() == nullptr) serialized = {kNoMessage, sizeof kNoMessage - 1};
  batch.mutable_messages()->add_messages(serialized.data(), serialized.size());
  return serialized.size() + 2;
}

}  // namespace sluice::client

#include "rpc/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

#include "reflection.pb.h"
#include "rpc/dispatcher.h"

namespace sluice {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using Request = grpc::reflection::v1::ServerReflectionRequest;
using Response = grpc::reflection::v1::ServerReflectionResponse;

void SetError(grpc::StatusCode code, const char* message, Response& response) {
  response.mutable_error_response()->set_error_code(code);
  response.mutable_error_response()->set_error_message(message);
}

// Adds `first`, and then every file that it needs.
void AddFiles(const FileDescriptor* first, Response& response) {
  if (first == nullptr) return SetError(grpc::NOT_FOUND, "no file has that", response);
  std::vector<const FileDescriptor*> files = {first};
  for (size_t next = 0; next < files.size(); ++next) {
    const FileDescriptor& file = *files[next];
    google::protobuf::FileDescriptorProto proto;
    file.CopyTo(&proto);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(
        proto.SerializeAsString());
    for (int i = 0; i < file.dependency_count(); ++i) {
      if (std::ranges::count(files, file.dependency(i)) == 0) files.push_back(file.dependency(i));
    }
  }
}

void AddExtensionNumbers(const DescriptorPool& pool, const std::string& name, Response& response) {
  const google::protobuf::Descriptor* type = pool.FindMessageTypeByName(name);
  if (type == nullptr) return SetError(grpc::NOT_FOUND, "there is no such type", response);
  std::vector<const google::protobuf::FieldDescriptor*> extensions;
  pool.FindAllExtensions(type, &extensions);
  auto& numbers = *response.mutable_all_extension_numbers_response();
  numbers.set_base_type_name(name);
  for (const auto* extension : extensions) numbers.add_extension_number(extension->number());
}

const FileDescriptor* FileWith(const DescriptorPool& pool,
                               const grpc::reflection::v1::ExtensionRequest& wanted) {
  const auto* type = pool.FindMessageTypeByName(wanted.containing_type());
  const auto* extension =
      type == nullptr ? nullptr : pool.FindExtensionByNumber(type, wanted.extension_number());
  return extension == nullptr ? nullptr : extension->file();
}

Response Answer(const Dispatcher& dispatcher, const Request& request) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  Response response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  switch (request.message_request_case()) {
    case Request::kListServices:
      for (const std::string& name : dispatcher.services())
        response.mutable_list_services_response()->add_service()->set_name(name);
      break;
    case Request::kFileByFilename:
      AddFiles(pool.FindFileByName(request.file_by_filename()), response);
      break;
    case Request::kFileContainingSymbol:
      AddFiles(pool.FindFileContainingSymbol(request.file_containing_symbol()), response);
      break;
    case Request::kFileContainingExtension:
      AddFiles(FileWith(pool, request.file_containing_extension()), response);
      break;
    case Request::kAllExtensionNumbersOfType:
      AddExtensionNumbers(pool, request.all_extension_numbers_of_type(), response);
      break;
    default:
      SetError(grpc::UNIMPLEMENTED, "the request asks for nothing that the server knows", response);
  }
  return response;
}

std::optional<ServerCall::Ending> Converse(const Dispatcher& dispatcher, ServerCall& call) {
  while (call.CanWrite() && call.CanRead()) {
    Request request;
    const absl::StatusOr<bool> has_request = call.Read(request);
    if (!has_request.value_or(false)) return ServerCall::Ending{has_request.status()};
    // After a failure the next read fails too.
    call.Write(Serialize(Answer(dispatcher, request))).IgnoreError();
  }
  return std::nullopt;
}

}  // namespace

void AddReflection(Dispatcher& dispatcher) {
  for (const char* service :
       {"grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"}) {
    dispatcher.Add(service, "ServerReflectionInfo", [&dispatcher](ServerCall& call) {
      call.ServeAtOnce(std::bind_front(Converse, std::cref(dispatcher)));
    });
  }
}

}  // namespace sluice

// Runs one job from file to file as a service would, which has started and connected already, and
// prints the seconds that it took:
//
//   bench_job ADDRESS in_place|streamed PIPELINE [in|out NAME PATH]…
//
// The main input, which comes last, and the main output have an empty name. With `drop` in place of
// the rest, it is a gRPC server that drops what it is sent.

#include <fcntl.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <sys/uio.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/allocator.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "codec/file_name.h"
#include "files/descriptor.h"
#include "sluice/client.h"

namespace sluice {
namespace {

// It has the receiving settings of Sluice's own server, and answers each call with nothing.
int ServeAndDrop(const std::string& address) {
  grpc::ServerBuilder builder;
  grpc::AsyncGenericService service;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.RegisterAsyncGenericService(&service);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, static_cast<int>(2 * kMiB));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, static_cast<int>(2 * kMiB));
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, static_cast<int>(256 * kKiB));
  const std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  const auto succeeds = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue->Next(&tag, &ok) && ok;
  };
  while (server != nullptr) {
    grpc::GenericServerContext context;
    grpc::GenericServerAsyncReaderWriter stream(&context);
    service.RequestCall(&context, &stream, queue.get(), queue.get(), &stream);
    for (grpc::ByteBuffer message; succeeds();) stream.Read(&message, &stream);
    stream.Finish(grpc::Status::OK, &stream);
    succeeds();
  }
  return 1;
}

struct JobFile {
  std::string name;
  std::string path;
};

absl::Status SendBytes(const JobFile& input, client::Stream& stream) {
  std::ifstream file(input.path, std::ios::binary);
  for (bool more = true; more;) {
    v1::Batch batch;
    batch.set_name(input.name);
    FileName(input.path).is_csv() ? batch.set_csv("") : batch.set_json("");
    const std::shared_ptr<char[]> text = std::make_unique_for_overwrite<char[]>(kMiB);
    more = file.read(text.get(), kMiB).good();
    batch.set_continues(more);
    const absl::string_view read(text.get(), file.gcount());
    RETURN_IF_ERROR(stream.SendShared(std::move(batch), read, text));
  }
  return file.eof() ? absl::OkStatus() : absl::NotFoundError("can't read " + input.path);
}

absl::Status RunJob(const client::Client& client, bool in_place, const std::string& pipeline,
                    std::span<const JobFile> inputs, std::span<const JobFile> outputs) {
  v1::Job job;
  job.set_source(pipeline);
  job.set_encoding(v1::ENCODING_JSON);
  std::map<std::string, FileDescriptor> files;
  for (const auto& [name, path] : outputs) {
    if (FileName(path).is_csv()) {
      v1::CsvFile& csv = *job.add_csv_outputs();
      csv.set_name(name);
      csv.set_input_is_one_file(FileName(inputs.back().path).is_csv());
    }
    if (in_place) {
      v1::OutputFile& file = *job.add_files();
      file.set_name(name);
      file.set_path(path);
    } else {
      files.emplace(name, open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
    }
  }
  const auto write = [&](const v1::Batch& batch, std::span<const absl::string_view> text) {
    std::vector<iovec> pieces;
    ssize_t bytes = 0;
    for (const absl::string_view piece : text)
      bytes += static_cast<ssize_t>(
          pieces.emplace_back(iovec{const_cast<char*>(piece.data()), piece.size()}).iov_len);
    const bool is_whole = writev(files.at(batch.name()).number(), pieces.data(),
                                 static_cast<int>(pieces.size())) == bytes;
    return is_whole ? absl::OkStatus() : absl::DataLossError("can't write the results");
  };
  const std::unique_ptr<client::Stream> stream = client.Open(job, {.on_text = write});
  for (const JobFile& input : inputs) {
    v1::Batch batch;
    batch.set_name(input.name);
    batch.set_file(input.path);
    RETURN_IF_ERROR(in_place ? stream->Send(std::move(batch)) : SendBytes(input, *stream));
  }
  RETURN_IF_ERROR(stream->Flush(""));
  return stream->Finish();
}

int TimeJob(std::span<char*> words) {
  std::vector<JobFile> inputs;
  std::vector<JobFile> outputs;
  for (size_t i = 3; i + 2 < words.size(); i += 3)
    (words[i] == std::string("in") ? inputs : outputs).push_back({words[i + 1], words[i + 2]});
  const client::Client client(client::Options{.address = words[0], .log_warning = nullptr});
  absl::Status status = RunJob(client, /*in_place=*/false, "- none", {}, {});
  const auto start = std::chrono::steady_clock::now();
  status.Update(RunJob(client, words[1] == std::string("in_place"), words[2], inputs, outputs));
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  sluice::TuneAllocator();
  if (argc == 3) return sluice::ServeAndDrop(argv[1]);
  return argc > 3 ? sluice::TimeJob(std::span(argv, argc).subspan(1)) : 2;
}

// Who may call the server.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace grpc {
class ServerCredentials;
}

namespace sluice {

// Paths of PEM files.
struct TlsFiles {
  std::string cert;
  std::string key;
  // If set, callers need a certificate that it signed.
  std::string client_ca;
};

// Credentials that follow the files as they are replaced. It fails if they are of no use now, which
// gRPC itself would notice only at each handshake.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsCredentials(const TlsFiles& files);

// The tokens in a file, one a line. Thread-safe.
class Tokens {
 public:
  // Without a path, every caller is admitted.
  explicit Tokens(std::string path) : path_(std::move(path)) {}

  // After a failure, the tokens stay as they were.
  absl::Status Load();
  // `authorization` is the header of that name. It takes as long whatever the tokens are.
  bool Admit(absl::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest DigestOf(absl::string_view token);

  const std::string path_;
  mutable std::mutex mutex_;
  std::vector<Digest> digests_;
};

}  // namespace sluice

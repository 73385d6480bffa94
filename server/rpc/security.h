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

// The last good version of the TLS files. gRPC would take any, and fail each handshake, so it is
// given copies in memory that change only once the new files fit together.
class Certificates {
 public:
  explicit Certificates(TlsFiles files) : files_(std::move(files)) {}
  Certificates(const Certificates&) = delete;
  Certificates& operator=(const Certificates&) = delete;
  ~Certificates();

  bool is_wanted() const { return !(files_.cert + files_.key + files_.client_ca).empty(); }

  // After a failure, the copies stay as they were.
  absl::Status Load();
  // They follow later loads.
  std::shared_ptr<grpc::ServerCredentials> NewCredentials() const;

 private:
  const TlsFiles files_;
  // Of the certificate, the key and the authority.
  std::array<std::string, 3> texts_;
  std::array<int, 3> copies_ = {-1, -1, -1};
};

// One a line, other than lines that start with `#`.
std::vector<std::string> TokensIn(absl::string_view text);

// The tokens in a file. Thread-safe.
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

#include "rpc/security.h"

#include <fcntl.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"

namespace sluice {
namespace {

std::string TextOf(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::string PathOf(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

// Checks the `copies` of `files`.
absl::Status CheckTlsFiles(const TlsFiles& files, const std::array<int, 3>& copies) {
  const auto refuse = [](absl::string_view flag, const std::string& path,
                         absl::string_view wanted) {
    return absl::InvalidArgumentError(
        path.empty() ? absl::StrCat("TLS also needs ", flag)
                     : absl::StrCat(flag, " (", Printable(path),
                                    ") must be a readable PEM file with ", wanted));
  };
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), PathOf(copies[0]).c_str()) != 1)
    return refuse("--tls-cert", files.cert, "a certificate");
  if (SSL_CTX_use_PrivateKey_file(context.get(), PathOf(copies[1]).c_str(), SSL_FILETYPE_PEM) !=
          1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return refuse("--tls-key", files.key, "that certificate's key, without a password");
  }
  if (!files.client_ca.empty() &&
      SSL_CTX_load_verify_file(context.get(), PathOf(copies[2]).c_str()) != 1) {
    return refuse("--tls-client-ca", files.client_ca, "certificates");
  }
  return absl::OkStatus();
}

}  // namespace

Certificates::~Certificates() {
  for (const int copy : copies_) close(copy);
}

absl::Status Certificates::Load() {
  if (!is_wanted()) return absl::OkStatus();
  const std::array texts = {TextOf(files_.cert), TextOf(files_.key), TextOf(files_.client_ca)};
  if (copies_[0] >= 0 && texts == texts_) return absl::OkStatus();
  std::array<int, 3> fresh{};
  for (size_t i = 0; i < fresh.size(); ++i) {
    fresh[i] = memfd_create("sluice-tls", MFD_CLOEXEC);
    std::ofstream(PathOf(fresh[i])) << texts[i];
  }
  absl::Status status = CheckTlsFiles(files_, fresh);
  for (size_t i = 0; i < fresh.size(); ++i) {
    if (status.ok())
      copies_[i] = copies_[i] < 0 ? fcntl(fresh[i], F_DUPFD_CLOEXEC, 0)
                                  : dup3(fresh[i], copies_[i], O_CLOEXEC);
    close(fresh[i]);
  }
  if (status.ok()) texts_ = texts;
  return status;
}

std::shared_ptr<grpc::ServerCredentials> Certificates::NewCredentials() const {
  constexpr unsigned kRefreshSeconds = 1;
  const bool is_mutual = !files_.client_ca.empty();
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          PathOf(copies_[1]), PathOf(copies_[0]), is_mutual ? PathOf(copies_[2]) : "",
          kRefreshSeconds));
  options.watch_identity_key_cert_pairs();
  if (is_mutual) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

std::vector<std::string> TokensIn(absl::string_view text) {
  std::vector<std::string> tokens;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, kByteOrderMark), absl::ByAnyChar("\r\n"),
                      absl::SkipWhitespace())) {
    if (const absl::string_view token = absl::StripAsciiWhitespace(line); token.front() != '#')
      tokens.emplace_back(token);
  }
  return tokens;
}

Tokens::Digest Tokens::DigestOf(absl::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

absl::Status Tokens::Load() {
  if (path_.empty()) return absl::OkStatus();
  std::vector<Digest> digests;
  std::ranges::transform(TokensIn(TextOf(path_)), std::back_inserter(digests), DigestOf);
  if (digests.empty())
    return absl::InvalidArgumentError(
        absl::StrCat("--token-file (", Printable(path_), ") can't be read, or has no token"));
  const std::lock_guard lock(mutex_);
  digests_ = std::move(digests);
  return absl::OkStatus();
}

bool Tokens::Admit(absl::string_view authorization) const {
  constexpr absl::string_view kScheme = "bearer ";
  if (path_.empty()) return true;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  const Digest given = DigestOf(authorization.substr(kScheme.size()));
  const std::lock_guard lock(mutex_);
  int matches = 0;
  for (const Digest& digest : digests_)
    matches += static_cast<int>(CRYPTO_memcmp(digest.data(), given.data(), given.size()) == 0);
  return matches > 0;
}

}  // namespace sluice

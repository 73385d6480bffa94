#include "rpc/security.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include <fstream>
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

absl::Status CheckTlsFiles(const TlsFiles& files) {
  const auto refuse = [](absl::string_view flag, const std::string& path,
                         absl::string_view wanted) {
    return absl::InvalidArgumentError(
        absl::StrCat(flag, " (", Printable(path), ") must be a readable PEM file with ", wanted));
  };
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.cert.c_str()) != 1)
    return refuse("--tls-cert", files.cert, "a certificate");
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return refuse("--tls-key", files.key, "that certificate's key, without a password");
  }
  if (!files.client_ca.empty() &&
      SSL_CTX_load_verify_file(context.get(), files.client_ca.c_str()) != 1) {
    return refuse("--tls-client-ca", files.client_ca, "certificates");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsCredentials(const TlsFiles& files) {
  RETURN_IF_ERROR(CheckTlsFiles(files));
  constexpr unsigned kRefreshSeconds = 1;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          files.key, files.cert, files.client_ca, kRefreshSeconds));
  options.watch_identity_key_cert_pairs();
  if (!files.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

Tokens::Digest Tokens::DigestOf(absl::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

absl::Status Tokens::Load() {
  if (path_.empty()) return absl::OkStatus();
  const std::string text = (std::ostringstream() << std::ifstream(path_).rdbuf()).str();
  std::vector<Digest> digests;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, kByteOrderMark), absl::ByAnyChar("\r\n"),
                      absl::SkipWhitespace())) {
    digests.push_back(DigestOf(absl::StripAsciiWhitespace(line)));
  }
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

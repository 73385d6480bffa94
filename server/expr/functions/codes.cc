#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "expr/call.h"
#include "expr/function.h"

namespace sluice {
namespace {

using DigestBytes = std::array<unsigned char, EVP_MAX_MD_SIZE>;

const unsigned char* Unsigned(absl::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

char* WriteHex(unsigned char byte, absl::string_view digits, char* out) {
  out[0] = digits[byte >> 4];
  out[1] = digits[byte & 0xF];
  return out + 2;
}

Value HexOf(std::span<const unsigned char> bytes, Arena& arena) {
  char* const begin = arena.Allocate(2 * bytes.size());
  char* end = begin;
  for (const unsigned char byte : bytes) end = WriteHex(byte, "0123456789abcdef", end);
  return Value::PlainText({begin, 2 * bytes.size()});
}

// As where OpenSSL is set to allow only some algorithms.
Value RefuseAlgorithm(const Call& call) {
  return call.evaluator().Abort(absl::InternalError("this machine's OpenSSL refuses the digest"));
}

// OpenSSL takes longer to find an algorithm and make a context than to hash a short text, so each
// thread keeps its own.
class Hasher {
 public:
  explicit Hasher(const char* algorithm)
      : algorithm_(EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free) {}

  Value Hash(const Call& call) const {
    DigestBytes digest;
    unsigned size = 0;
    const bool ok =
        algorithm_ != nullptr &&
        EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) == 1 &&
        EVP_DigestUpdate(context_.get(), call.text(0).data(), call.text(0).size()) == 1 &&
        EVP_DigestFinal_ex(context_.get(), digest.data(), &size) == 1;
    return ok ? HexOf({digest.data(), size}, call.arena()) : RefuseAlgorithm(call);
  }

 private:
  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

// The same for HMACs. Taking up a key costs as much as a short text, so it remembers the last.
class Signer {
 public:
  Value Sign(const Call& call) {
    DigestBytes digest;
    size_t size = 0;
    const bool ok =
        context_ != nullptr && Begin(call.text(1)) &&
        EVP_MAC_update(context_.get(), Unsigned(call.text(0)), call.text(0).size()) == 1 &&
        EVP_MAC_final(context_.get(), digest.data(), &size, digest.size()) == 1;
    return ok ? HexOf({digest.data(), size}, call.arena()) : RefuseAlgorithm(call);
  }

 private:
  static constexpr size_t kLongestKept = 1024;

  bool Begin(absl::string_view key) {
    if (has_key_ && key == key_) return EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1;
    std::string digest = "SHA256";
    const std::array<OSSL_PARAM, 2> settings = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
        OSSL_PARAM_construct_end()};
    // A null key would mean the last one.
    const bool ok = EVP_MAC_init(context_.get(), Unsigned(key.empty() ? "" : key), key.size(),
                                 settings.data()) == 1;
    has_key_ = ok && key.size() <= kLongestKept;
    if (has_key_) key_.assign(key.data(), key.size());
    return ok;
  }

  std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> algorithm_{
      EVP_MAC_fetch(nullptr, OSSL_MAC_NAME_HMAC, nullptr), EVP_MAC_free};
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context_{
      algorithm_ == nullptr ? nullptr : EVP_MAC_CTX_new(algorithm_.get()), EVP_MAC_CTX_free};
  bool has_key_ = false;
  std::string key_;
};

Value Sha256(Call& call) {
  thread_local const Hasher hasher("SHA256");
  return hasher.Hash(call);
}

Value Md5(Call& call) {
  thread_local const Hasher hasher("MD5");
  return hasher.Hash(call);
}

Value HmacSha256(Call& call) {
  thread_local Signer signer;
  return signer.Sign(call);
}

Value Decoded(const Call& call, absl::string_view bytes) {
  if (IsValidUtf8(bytes)) return call.Text(bytes);
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", whose bytes are not UTF-8 text"));
}

Value ToBase64(Call& call) {
  const absl::string_view text = call.text(0);
  const size_t size = (text.size() + 2) / 3 * 4;
  if (!call.Fits(size + 2)) return Value::Error();
  char* const encoded = call.arena().Allocate(size + 1);
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded), Unsigned(text),
                  static_cast<int>(text.size()));
  return Value::PlainText({encoded, size});
}

Value FromBase64(Call& call) {
  Charge room;
  if (call.text(0).size() > kSmallHolding) room.Reserve(call.text(0).size());
  std::string bytes;
  if (absl::Base64Unescape(call.text(0), &bytes) ||
      absl::WebSafeBase64Unescape(call.text(0), &bytes))
    return Decoded(call, bytes);
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is not Base64"));
}

Value UrlEncode(Call& call) {
  const absl::string_view text = call.text(0);
  char* const begin = call.arena().Allocate(3 * text.size());
  char* end = begin;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      *end++ = c;
    } else {
      *end = '%';
      end = WriteHex(c, "0123456789ABCDEF", end + 1);
    }
  }
  return call.Checked(Value::PlainText({begin, static_cast<size_t>(end - begin)}));
}

Value UrlDecode(Call& call) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : absl::ascii_tolower(c) - 'a' + 10; };
  absl::string_view rest = call.text(0);
  const Evaluator::Scratch bytes(call.evaluator());
  for (size_t at = rest.find('%'); at != absl::string_view::npos; at = rest.find('%')) {
    if (at + 2 >= rest.size() || !absl::ascii_isxdigit(rest[at + 1]) ||
        !absl::ascii_isxdigit(rest[at + 2]))
      return call.Fail(
          absl::StrCat("met ", Describe(call[0]), ", in which a `%` lacks its two hex digits"));
    bytes->Append(rest.substr(0, at));
    bytes->Append(static_cast<char>(digit(rest[at + 1]) << 4 | digit(rest[at + 2])));
    rest.remove_prefix(at + 3);
  }
  if (bytes->empty()) return call[0];
  bytes->Append(rest);
  return Decoded(call, bytes->view());
}

}  // namespace

FunctionFamily CodeFunctions() {
  return {
      "Digests and encodings",
      {
          {"sha256(s: text) -> text",
           "The SHA-256 of the string's UTF-8 bytes, in lower-case hex. Anyone can hash a guess "
           "and compare, so use `hmac_sha256` to hide personal data.",
           {{R"(substring(sha256("abc"), 0, 8))", R"("ba7816bf")"}},
           Sha256},
          {.signature = "hmac_sha256(s: text, key: text) -> text",
           .description = "The HMAC-SHA-256 of the string, in lower-case hex. Pass the key as a "
                          "parameter, and Sluice keeps it [secret](pipelines.md#parameters).",
           .examples = {{R"(substring(hmac_sha256("what do ya want for nothing?", "Jefe"), 0, 8))",
                         R"("5bdcc146")"}},
           .run = HmacSha256,
           .takes_secret = true},
          {"md5(s: text) -> text",
           "The MD5 of the string, in lower-case hex.",
           {{R"(md5("abc"))", R"("900150983cd24fb0d6963f7d28e17f72")"}},
           Md5},
          {"to_base64(s: text) -> text",
           "The string's UTF-8 bytes as Base64, with padding.",
           {{R"(to_base64("né"))", R"("bsOp")"}},
           ToBase64},
          {"from_base64(s: text) -> text",
           "Decodes standard or URL-safe Base64, with or without padding. It is a record error if "
           "the result isn't UTF-8.",
           {{R"(from_base64("aGk"))", R"("hi")"}},
           FromBase64},
          {"url_encode(s: text) -> text",
           "Percent-encodes everything in `s` except ASCII letters, digits and `-._~`.",
           {{R"(url_encode("a b&é"))", R"("a%20b%26%C3%A9")"}},
           UrlEncode},
          {"url_decode(s: text) -> text",
           "Decodes the `%` escapes in `s`. It leaves `+` alone, so for form data, `replace` that "
           "with a space first.",
           {{R"(url_decode("a%20b+%C3%A9"))", R"("a b+é")"}},
           UrlDecode},
      }};
}

}  // namespace sluice

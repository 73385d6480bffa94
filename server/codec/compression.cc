#include "codec/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

template <bool Packs>
class Gzip final : public CompressionStream {
 public:
  Gzip() {
    constexpr int kWithGzipHeader = MAX_WBITS + 16;
    if constexpr (Packs) {
      deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY);
    } else {
      inflateInit2(&stream_, kWithGzipHeader);
    }
  }
  ~Gzip() override { (Packs ? deflateEnd : inflateEnd)(&stream_); }

 private:
  Progress Step(absl::string_view& rest, std::string& room, bool is_last) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream_.avail_in = rest.size();
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = room.size();
    const int result =
        Packs ? deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    rest.remove_prefix(rest.size() - stream_.avail_in);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      return {.error = stream_.msg == nullptr ? zError(result) : stream_.msg};
    // Files that were strung together are one file.
    if (!Packs && result == Z_STREAM_END) inflateReset(&stream_);
    return {room.size() - stream_.avail_out, result == Z_STREAM_END};
  }

  z_stream stream_{};
};

class Zstd : public CompressionStream {
 protected:
  template <typename Call>
  static Progress Run(absl::string_view& rest, std::string& room, Call call) {
    ZSTD_inBuffer in{rest.data(), rest.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t result = call(&out, &in);
    rest.remove_prefix(in.pos);
    return {out.pos, result == 0, ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : nullptr};
  }
};

class ZstdUnpacker final : public Zstd {
  Progress Step(absl::string_view& rest, std::string& room, bool /*is_last*/) override {
    return Run(rest, room, [this](auto* out, auto* in) {
      return ZSTD_decompressStream(context_.get(), out, in);
    });
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZstdPacker final : public Zstd {
  Progress Step(absl::string_view& rest, std::string& room, bool is_last) override {
    Progress progress = Run(rest, room, [&](auto* out, auto* in) {
      return ZSTD_compressStream2(context_.get(), out, in, is_last ? ZSTD_e_end : ZSTD_e_continue);
    });
    progress.is_complete = progress.is_complete && is_last;
    return progress;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

template <typename ForGzip, typename ForZstd>
std::unique_ptr<CompressionStream> NewStream(const std::string& path) {
  const Compression compression = FileName(path).compression;
  if (compression == Compression::kGzip) return std::make_unique<ForGzip>();
  return compression == Compression::kZstd ? std::make_unique<ForZstd>() : nullptr;
}

}  // namespace

std::unique_ptr<CompressionStream> CompressionStream::Unpacking(const std::string& path) {
  std::unique_ptr<CompressionStream> stream = NewStream<Gzip<false>, ZstdUnpacker>(path);
  if (stream != nullptr) stream->complaint_ = "can't unpack " + Printable(path);
  return stream;
}

std::unique_ptr<CompressionStream> CompressionStream::Packing(const std::string& path) {
  std::unique_ptr<CompressionStream> stream = NewStream<Gzip<true>, ZstdPacker>(path);
  if (stream != nullptr) stream->complaint_ = "can't pack " + Printable(path);
  return stream;
}

absl::Status CompressionStream::Add(absl::string_view piece, Taker take) {
  const auto fail = [this](absl::string_view cause) {
    return Failure(ProblemKind::kInput, absl::StrCat(complaint_, ": ", cause));
  };
  const bool is_last = piece.empty();
  for (bool may_have_more = is_last; !piece.empty() || (may_have_more && !is_complete_);) {
    std::string room(kMiB / 4, '\0');
    const Progress progress = Step(piece, room, is_last);
    if (progress.error != nullptr) return fail(progress.error);
    is_complete_ = progress.is_complete;
    may_have_more = progress.written == room.size();
    room.resize(progress.written);
    if (!room.empty()) RETURN_IF_ERROR(take(std::move(room)));
  }
  return is_last && !is_complete_ ? fail("it is cut short") : absl::OkStatus();
}

}  // namespace sluice

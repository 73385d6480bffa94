#include "codec/transcoder.h"

#include <unicode/ucnv.h>
#include <unicode/ustring.h>

#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

constexpr size_t kLongestMark = 4;

// ICU knows more marks than those of UTF-8, UTF-16 and UTF-32, but they can be ordinary text.
bool MayStartWithMark(absl::string_view text) {
  return text.empty() || absl::StrContains(absl::string_view("\xEF\xFE\xFF\0", 4), text.front());
}

class Transcoder final : public Decoder {
 public:
  Transcoder(std::unique_ptr<Decoder> inner, std::string encoding)
      : inner_(std::move(inner)), encoding_(std::move(encoding)) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    if (batch.origin != origin_ && !batch.origin.empty()) {
      End(chunks);
      origin_ = batch.origin;
    }
    if (!is_in_text_) {
      std::string start = held_;
      for (const SharedBytes& piece : batch.content)
        absl::StrAppend(&start, piece.view.substr(0, kLongestMark - start.size()));
      if (batch.continues && start.size() < kLongestMark && MayStartWithMark(start)) {
        held_ = std::move(start);
        return absl::OkStatus();
      }
      RETURN_IF_ERROR(ChooseConverter(start));
    }
    is_in_text_ = batch.continues;
    if (converter_.isNull() && held_.empty() && batch.origin == origin_)
      return inner_->Read(batch, chunks);
    return inner_->Read(InUtf8(batch), chunks);
  }

  void End(Chunks& chunks) override {
    if (is_in_text_ || !held_.empty()) Read({.origin = origin_}, chunks).IgnoreError();
    inner_->End(chunks);
  }

  std::optional<std::vector<std::string>> fields() const override { return inner_->fields(); }
  void Warn(Warnings& warnings) const override { inner_->Warn(warnings); }
  void Note(InputProgress& progress) const override { inner_->Note(progress); }
  void Resume(const InputProgress& progress) override { inner_->Resume(progress); }

 private:
  absl::Status ChooseConverter(absl::string_view start) {
    UErrorCode error = U_ZERO_ERROR;
    const char* name = nullptr;
    if (!start.empty() && MayStartWithMark(start)) {
      name = ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), nullptr,
                                         &error);
    }
    if (name == nullptr) name = encoding_.c_str();
    const bool is_utf8 = *name == '\0' || ucnv_compareNames(name, "UTF-8") == 0;
    converter_.adoptInstead(is_utf8 ? nullptr : ucnv_open(name, &error));
    if (is_utf8) return absl::OkStatus();
    ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &error);
    if (U_SUCCESS(error) != 0) return absl::OkStatus();
    return Failure(ProblemKind::kInput,
                   absl::StrCat("can't read ", Code(name), ": ", u_errorName(error)));
  }

  Batch InUtf8(const Batch& batch) {
    Batch passed{.content = batch.content, .continues = batch.continues, .origin = origin_};
    if (!held_.empty())
      passed.content.insert(passed.content.begin(), SharedBytes::Of(std::exchange(held_, {})));
    if (converter_.isNull()) return passed;
    Buffer text;
    for (const SharedBytes& piece : passed.content) Convert(piece.view, /*is_last=*/false, text);
    if (!batch.continues) Convert("", /*is_last=*/true, text);
    passed.content = {text.Share()};
    return passed;
  }

  void Convert(absl::string_view bytes, bool is_last, Buffer& out) {
    // No encoding has enough characters in a slice to fill `units`, which might split a pair.
    constexpr size_t kSlice = kKiB;
    std::array<UChar, 8 * kSlice> units;
    UErrorCode error = U_ZERO_ERROR;
    do {
      const char* next = bytes.empty() ? "" : bytes.data();
      const char* const begin = next;
      UChar* end = units.data();
      error = U_ZERO_ERROR;
      ucnv_toUnicode(converter_.getAlias(), &end, units.data() + units.size(), &next,
                     begin + std::min(bytes.size(), kSlice), nullptr, static_cast<UBool>(is_last),
                     &error);
      bytes.remove_prefix(next - begin);
      AppendUtf8({units.data(), end}, out);
      if (U_FAILURE(error) != 0) out.Append('\xFF');
    } while (!bytes.empty());
  }

  static void AppendUtf8(std::u16string_view units, Buffer& out) {
    const auto room = static_cast<int32_t>(3 * units.size());
    char* const begin = out.Reserve(room);
    int32_t size = 0;
    UErrorCode error = U_ZERO_ERROR;
    u_strToUTF8(begin, room, &size, units.data(), static_cast<int32_t>(units.size()), &error);
    out.Commit(begin + size);
    if (U_FAILURE(error) != 0) out.Append('\xFF');
  }

  const std::unique_ptr<Decoder> inner_;
  const std::string encoding_;
  std::string origin_;
  // The start of a text, until it is long enough to tell whether it is a mark.
  std::string held_;
  bool is_in_text_ = false;
  // Null for UTF-8.
  icu::LocalUConverterPointer converter_;
};

}  // namespace

bool IsKnownEncoding(const std::string& name) {
  // Only a name from ICU's list is opened: it would take any other for a file's path.
  UErrorCode error = U_ZERO_ERROR;
  return ucnv_countAliases(name.c_str(), &error) > 0 &&
         icu::LocalUConverterPointer(ucnv_open(name.c_str(), &error)).isValid() != 0;
}

std::unique_ptr<Decoder> NewTranscoder(std::unique_ptr<Decoder> inner, std::string encoding) {
  return std::make_unique<Transcoder>(std::move(inner), std::move(encoding));
}

}  // namespace sluice

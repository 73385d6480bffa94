#include "record/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/coll.h>
#include <unicode/normalizer2.h>
#include <unicode/sortkey.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/budget.h"
#include "base/limits.h"
#include "base/masks/text_masks.h"
#include "base/utf8.h"

namespace sluice {
namespace {

icu::StringPiece Piece(absl::string_view text) {
  return {text.data(), static_cast<int32_t>(text.size())};
}

bool AllBytesBelow(absl::string_view text, uint8_t bound) {
  return std::all_of(text.begin(), text.end(),
                     [&](char c) { return static_cast<uint8_t>(c) < bound; });
}

using CaseMapper = int32_t (*)(const char*, uint32_t, const char*, int32_t, char*, int32_t,
                               icu::Edits*, UErrorCode&);

// Changes the case of text. Most characters change by themselves and keep their size, so they are
// changed in place. Text with any other goes to ICU whole.
class CaseChanger {
 public:
  // `first` is the first of the ASCII letters that change.
  CaseChanger(char first, CaseMapper map) : first_(first), map_(map) {}

  absl::string_view Change(absl::string_view text, Arena& arena) const {
    constexpr size_t kSlack = 64;
    char* out = arena.Allocate(text.size() + kSlack);
    if (ChangeInPlace(text, out)) return {out, text.size()};
    // It says how much room it needs, if that is more.
    for (auto size = static_cast<int32_t>(text.size() + text.size() / 8);;) {
      UErrorCode status = U_ZERO_ERROR;
      out = arena.Allocate(size);
      size =
          map_("", 0, text.data(), static_cast<int32_t>(text.size()), out, size, nullptr, status);
      if (status != U_BUFFER_OVERFLOW_ERROR) return {out, static_cast<size_t>(size)};
    }
  }

 private:
  static constexpr int32_t kFirstOfThreeBytes = 0x800;

  // False if it met a character that needs ICU.
  bool ChangeInPlace(absl::string_view text, char* out) const {
    constexpr size_t kBlock = 4 * kKiB;
    std::array<uint16_t, kBlock> others;
    // From the end, since a character may reach into the next block.
    for (size_t block = (text.size() + kBlock - 1) / kBlock * kBlock; block > 0;) {
      block -= kBlock;
      const size_t count =
          FlipAsciiCase(text.substr(block, kBlock), first_, out + block, others.data());
      if (count > 0) std::call_once(once_, [this] { FillTable(); });
      for (const size_t offset : std::span(others).first(count)) {
        size_t at = block + offset;
        const int32_t c = NextCodePoint(text, at);
        if (c >= 0 && c < kFirstOfThreeBytes && two_bytes_[c] != 0) {
          StoreAt(out + block + offset, two_bytes_[c]);
        } else if (c < 0 || u_hasBinaryProperty(c, UCHAR_CHANGES_WHEN_CASEMAPPED) != 0) {
          return false;
        }
      }
    }
    return true;
  }

  void FillTable() const {
    // Its lower case depends on its place in the word.
    constexpr int32_t kCapitalSigma = 0x3A3;
    for (int32_t c = 0x80; c < kFirstOfThreeBytes; ++c) {
      std::array<char, U8_MAX_LENGTH> before{};
      std::array<char, 16> after{};
      WriteCodePoint(c, before.data());
      UErrorCode status = U_ZERO_ERROR;
      if (map_("", 0, before.data(), 2, after.data(), after.size(), nullptr, status) == 2 &&
          c != kCapitalSigma)
        two_bytes_[c] = LoadAt<uint16_t>(after.data());
    }
  }

  const char first_;
  const CaseMapper map_;
  // What each character of two bytes becomes, or zero.
  mutable std::once_flag once_;
  mutable std::array<uint16_t, kFirstOfThreeBytes> two_bytes_{};
};

bool IsKnownLanguage(absl::string_view language) {
  for (int32_t i = 0; i < uloc_countAvailable(); ++i) {
    if (language == uloc_getAvailable(i)) return true;
  }
  return false;
}

class IcuCollation final : public Collation {
 public:
  explicit IcuCollation(std::unique_ptr<icu::Collator> collator) : collator_(std::move(collator)) {}

  void AppendKey(absl::string_view text, Buffer& key) const override {
    UErrorCode status = U_ZERO_ERROR;
    // ICU's copy in UTF-16, and its key as that grows.
    Charge room;
    if (text.size() > kSmallHolding) room.Reserve(8 * text.size());
    icu::CollationKey result;
    collator_->getCollationKey(icu::UnicodeString::fromUTF8(Piece(text)), result, status);
    int32_t size = 0;
    const uint8_t* bytes = result.getByteArray(size);
    key.Append({reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
  }

 private:
  std::unique_ptr<icu::Collator> collator_;
};

}  // namespace

absl::string_view ToNfc(absl::string_view text, std::string& storage) {
  // Nothing below U+0300, whose first byte is 0xCC, combines or decomposes under NFC.
  if (IsAscii(text) || AllBytesBelow(text, 0xCC)) return text;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* const nfc = icu::Normalizer2::getNFCInstance(status);
  if (nfc->isNormalizedUTF8(Piece(text), status) != 0) return text;
  // A text can grow threefold, and the string holds it twice as it grows.
  Charge room;
  if (text.size() > kSmallHolding) room.Reserve(6 * text.size());
  storage.clear();
  icu::StringByteSink sink(&storage);
  nfc->normalizeUTF8(0, Piece(text), sink, nullptr, status);
  return storage;
}

int CompareNormalized(absl::string_view a, absl::string_view b) {
  std::string a_storage;
  std::string b_storage;
  return ToNfc(a, a_storage).compare(ToNfc(b, b_storage));
}

absl::string_view ToLower(absl::string_view text, Arena& arena) {
  static const CaseChanger changer('A', icu::CaseMap::utf8ToLower);
  return changer.Change(text, arena);
}

absl::string_view ToUpper(absl::string_view text, Arena& arena) {
  static const CaseChanger changer('a', icu::CaseMap::utf8ToUpper);
  return changer.Change(text, arena);
}

absl::string_view Trim(absl::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  // Moves `at` past the character there.
  const auto is_space = [&](size_t& at) {
    const int32_t c = NextCodePoint(text, at);
    return c < 0x80 ? c > 0 && absl::ascii_isspace(c) : u_isUWhiteSpace(c) != 0;
  };
  for (size_t next = 0; !text.empty() && is_space(next); next = 0) text.remove_prefix(next);
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsUtf8Continuation(text[last])) --last;
    if (size_t at = last; !is_space(at)) break;
    text = text.substr(0, last);
  }
  return text;
}

bool HasLetterOrDigit(absl::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (u_isalnum(NextCodePoint(text, at)) != 0) return true;
  }
  return false;
}

size_t DisplayWidth(absl::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size();) {
    const int32_t c = NextCodePoint(text, at);
    if ((U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) continue;
    const int32_t east_asian = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
    width += east_asian == U_EA_WIDE || east_asian == U_EA_FULLWIDTH ? 2 : 1;
  }
  return width;
}

std::string LocaleName(absl::string_view tag) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale parsed =
      icu::Locale::forLanguageTag(absl::StrReplaceAll(tag, {{"_", "-"}}), status);
  return U_FAILURE(status) != 0 || !IsKnownLanguage(parsed.getLanguage()) ? "" : parsed.getName();
}

std::unique_ptr<const Collation> Collation::For(const std::string& locale, bool natural) {
  const std::string name = LocaleName(locale);
  if (name.empty()) return nullptr;
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::Collator> collator(icu::Collator::createInstance(name.c_str(), status));
  if (U_FAILURE(status) != 0) return nullptr;
  collator->setAttribute(UCOL_NORMALIZATION_MODE, UCOL_ON, status);
  if (natural) collator->setAttribute(UCOL_NUMERIC_COLLATION, UCOL_ON, status);
  return std::make_unique<IcuCollation>(std::move(collator));
}

}  // namespace sluice

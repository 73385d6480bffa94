#include "script/worker/icu_bundle.h"

#include <unicode/udata.h>
#include <unicode/ures.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace sluice::script {
namespace {

constexpr int kTypeShift = 28;
// A table with 32-bit offsets of its keys, which ICU's public headers don't name.
constexpr uint32_t kWideTable = 4;

// What each of ICU's data files starts with.
struct FileHeader {
  FileHeader(std::string_view format, uint8_t minor_version) {
    std::ranges::copy(format, info.dataFormat);
    info.formatVersion[1] = minor_version;
  }

  uint16_t size = sizeof(FileHeader);
  std::array<uint8_t, 2> magic = {0xda, 0x27};
  UDataInfo info = {.size = sizeof(UDataInfo),
                    .isBigEndian = U_IS_BIG_ENDIAN,
                    .charsetFamily = U_CHARSET_FAMILY,
                    .sizeofUChar = U_SIZEOF_UCHAR,
                    .formatVersion = {1}};
};

// A package that lists its one file by address.
struct Package {
  FileHeader header{"ToCP", 0};
  uint32_t count = 1;
  uint32_t reserved = 0;
  const char* name = nullptr;
  const void* file = nullptr;
};

}  // namespace

uint32_t IcuBundle::Append(std::span<const std::byte> bytes) {
  const size_t offset = words_.size();
  words_.resize(offset + (bytes.size() + 3) / 4);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(words_.data() + offset));
  return offset;
}

IcuBundle::Resource IcuBundle::Counted(uint32_t type, size_t count,
                                       std::span<const std::byte> bytes) {
  words_.push_back(count);
  return type << kTypeShift | (Append(bytes) - 1);
}

IcuBundle::Resource IcuBundle::Integer(int32_t value) {
  return uint32_t{URES_INT} << kTypeShift | (value & ((1U << kTypeShift) - 1));
}

IcuBundle::Resource IcuBundle::Integers(std::span<const int32_t> values) {
  return Counted(URES_INT_VECTOR, values.size(), std::as_bytes(values));
}

IcuBundle::Resource IcuBundle::Text(std::string_view ascii) {
  const std::u16string text(ascii.begin(), ascii.end());
  return Counted(URES_STRING, text.size(), std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

IcuBundle::Resource IcuBundle::Bytes(std::span<const uint8_t> bytes) {
  return Counted(URES_BINARY, bytes.size(), std::as_bytes(bytes));
}

IcuBundle::Resource IcuBundle::Array(std::span<const Resource> items) {
  return Counted(URES_ARRAY, items.size(), std::as_bytes(items));
}

IcuBundle::Resource IcuBundle::Table(const std::map<std::string, Resource>& fields) {
  std::vector<uint32_t> body;
  body.reserve(2 * fields.size());
  for (const auto& [key, value] : fields)
    body.push_back(4 * Append(std::as_bytes(std::span(key.c_str(), key.size() + 1))));
  for (const auto& [key, value] : fields) body.push_back(value);
  return Counted(kWideTable, fields.size(), std::as_bytes(std::span(body)));
}

bool IcuBundle::Install(std::string_view name, Resource root) && {
  constexpr uint32_t kNoFallback = 1;
  const auto size = static_cast<uint32_t>(words_.size());
  // After the root: the number of indexes, the ends of the keys, of the values and of the bundle, a
  // bound on the length of tables, and flags.
  const std::array<uint32_t, kHeadWords> head = {root, kHeadWords - 1, size,       size,
                                                 size, size,           kNoFallback};
  std::ranges::copy(head, words_.begin());
  const FileHeader header("ResB", 2);
  words_.insert(words_.begin(), sizeof header / 4, 0);
  std::memcpy(words_.data(), &header, sizeof header);

  // ICU keeps pointers to these, and looks in its own package for what this one lacks.
  static const std::vector<uint32_t> file = std::move(words_);
  static const std::string path = U_ICUDATA_NAME "/" + std::string(name) + ".res";
  static const Package package{.name = path.c_str(), .file = file.data()};
  UErrorCode error = U_ZERO_ERROR;
  udata_setCommonData(&package, &error);
  return error == U_ZERO_ERROR;
}

}  // namespace sluice::script

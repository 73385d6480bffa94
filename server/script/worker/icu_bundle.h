#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::script {

// Writes a resource bundle in ICU's binary format, version 1.2. ICU itself has only a program for
// that, `genrb`, and no function. Each method adds a value, which containers then refer to.
class IcuBundle {
 public:
  using Resource = uint32_t;

  static Resource Integer(int32_t value);
  Resource Integers(std::span<const int32_t> values);
  Resource Text(std::string_view ascii);
  Resource Bytes(std::span<const uint8_t> bytes);
  Resource Array(std::span<const Resource> items);
  Resource Table(const std::map<std::string, Resource>& fields);

  // Makes ICU use this bundle in place of its own of that name, for the life of the process. Call
  // it once, before anything else uses ICU.
  [[nodiscard]] bool Install(std::string_view name, Resource root) &&;

 private:
  // The root, and then the bundle's indexes.
  static constexpr size_t kHeadWords = 7;

  // Pads to a whole word, and returns the offset in words.
  uint32_t Append(std::span<const std::byte> bytes);
  Resource Counted(uint32_t type, size_t count, std::span<const std::byte> bytes);

  std::vector<uint32_t> words_ = std::vector<uint32_t>(kHeadWords);
};

}  // namespace sluice::script

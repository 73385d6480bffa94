#pragma once

#include <cstddef>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/allocator.h"
#include "base/bytes.h"

namespace sluice {

// Bytes that are appended to: a string that is charged to the current budget, and that doesn't
// initialise what is about to be written.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    block_ = std::move(other.block_);
    next_ = std::exchange(other.next_, nullptr);
    end_ = std::exchange(other.end_, nullptr);
    return *this;
  }

  char* data() const { return block_.data(); }
  size_t size() const { return next_ - data(); }
  size_t capacity() const { return end_ - data(); }
  bool empty() const { return size() == 0; }
  absl::string_view view() const { return {data(), size()}; }

  // The end, with room for `bytes` after it. Commit() then says how far was written.
  char* Reserve(size_t bytes) {
    if (bytes > static_cast<size_t>(end_ - next_)) [[unlikely]]
      Grow(bytes);
    return next_;
  }
  void Commit(char* end) { next_ = end; }

  void Append(char byte) {
    *Reserve(1) = byte;
    ++next_;
  }
  void Append(absl::string_view bytes) { next_ = CopyBytes(bytes, Reserve(bytes.size())); }
  void AppendVarint(uint64_t number) { next_ = WriteVarint(number, Reserve(kMaxVarintBytes)); }
  // Their size, and then the bytes.
  void AppendPart(absl::string_view bytes) {
    next_ = CopyBytes(bytes, WriteVarint(bytes.size(), Reserve(kMaxVarintBytes + bytes.size())));
  }

  void Truncate(size_t size) { next_ = data() + size; }
  // One huge record must not leave its memory behind, so this keeps only so much.
  void Clear() {
    if (capacity() >= Block::kHugePage) [[unlikely]]
      *this = {};
    next_ = data();
  }

  // The bytes, which stay charged. This is left empty.
  SharedBytes Share();
  // The same for bytes that leave the engine, and are charged no longer.
  SharedBytes GiveAway() {
    block_.Disown();
    return Share();
  }

 private:
  void Grow(size_t bytes);

  Block block_;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace sluice

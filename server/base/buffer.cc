#include "base/buffer.h"

#include <algorithm>
#include <memory>

namespace sluice {

SharedBytes Buffer::Share() {
  const absl::string_view bytes = view();
  next_ = end_ = nullptr;
  return {std::make_shared<const Block>(std::move(block_)), bytes};
}

void Buffer::Grow(size_t bytes) {
  constexpr size_t kLeast = 256;
  Block larger(std::max({size() + bytes, capacity() + capacity() / 2, kLeast}));
  next_ = CopyBytes(view(), larger.data());
  end_ = larger.data() + larger.size();
  block_ = std::move(larger);
}

}  // namespace sluice

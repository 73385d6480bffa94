// How the process gets memory from the system, and gives it back.
#pragma once

#include <cstddef>
#include <memory>

namespace sluice {

// Has the C library reuse buffers the size of a batch, which by default it maps and unmaps, at the
// cost of a fault for each page. Call it before any thread starts.
void TuneAllocator();

// Returns free memory to the system. It may take some milliseconds.
void TrimHeap();

// Uninitialised bytes. A large block is mapped by itself, in huge pages where the system has them,
// so it is cheap to touch and goes straight back to the system.
class Block {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;

  explicit Block(size_t size);

  char* data() const { return data_.get(); }
  size_t size() const { return data_.get_deleter().size; }

 private:
  struct Deleter {
    void operator()(char* data) const;
    size_t size;
  };

  std::unique_ptr<char, Deleter> data_;
};

}  // namespace sluice

#include "protocol/bytes.h"

#ifdef __GLIBC__
#include <sys/mman.h>
#endif

namespace shim {
namespace {

#ifdef __GLIBC__
// Whether a buffer gets pages of its own. Other allocators always map large blocks, but glibc stops
// doing so once a large block has been freed.
bool is_mapped(Buffer::Placement placement, size_t capacity) {
  return placement == Buffer::Placement::Apart && capacity >= size_t{128} << 10;
}
#endif

}  // namespace

bool Buffer::reallocate(size_t capacity) {
  void* moved = nullptr;
#ifdef __GLIBC__
  const bool was_mapped = is_mapped(placement_, capacity_);
  const bool maps = is_mapped(placement_, capacity);
  if (was_mapped && maps) {
    moved = mremap(data_, capacity_, capacity, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return false;
  } else if (was_mapped || maps) {
    moved =
        maps ? mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
             : std::malloc(capacity);
    if (moved == MAP_FAILED || moved == nullptr) return false;
    if (size_ > 0) std::memcpy(moved, data_, size_);
    free();
  }
#endif
  if (moved == nullptr) moved = std::realloc(data_, capacity);
  if (moved == nullptr) return false;
  data_ = static_cast<uint8_t*>(moved);
  capacity_ = capacity;
  return true;
}

void Buffer::free() {
#ifdef __GLIBC__
  if (is_mapped(placement_, capacity_)) {
    munmap(data_, capacity_);
    return;
  }
#endif
  std::free(data_);
}

}  // namespace shim

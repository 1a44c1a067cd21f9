#include "net/system_memory.h"

#include <uv.h>

#include <memory>

#ifndef _WIN32
#include <sys/mman.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace shim {

bool system_has(size_t bytes) {
#ifdef _WIN32
  void* probe = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return probe != nullptr && VirtualFree(probe, 0, MEM_RELEASE) != 0;
#else
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
#endif
}

void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void discard_pages(std::span<uint8_t> memory) {
  constexpr size_t kLargestPage = size_t{64} << 10;
  void* start = memory.data();
  size_t bytes = memory.size();
  if (std::align(kLargestPage, kLargestPage, start, bytes) == nullptr) return;
  bytes -= bytes % kLargestPage;
#ifdef _WIN32
  VirtualAlloc(start, bytes, MEM_RESET, PAGE_READWRITE);
#elif defined(__APPLE__)
  madvise(start, bytes, MADV_FREE);
#else
  madvise(start, bytes, MADV_DONTNEED);
#endif
}

}  // namespace shim

// Asks the operating system about memory, and returns memory to it, where the allocator cannot.
#pragma once

#include <cstdint>
#include <span>

namespace shim {

// Whether the system can map this many more bytes. `malloc` is no test, as it may succeed from its
// own free lists.
bool system_has(size_t bytes);

// glibc keeps freed memory for as long as anything lives above it in the heap.
void return_freed_memory();

// The memory stays valid, but its contents are lost and it stops being resident.
void discard_pages(std::span<uint8_t> memory);

}  // namespace shim

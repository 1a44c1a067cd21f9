// What the allocator does not do, or tell, of the system's memory.
#pragma once

#include <cstdint>
#include <span>

namespace shim {

// Asks for that much without touching it. `malloc` could answer from what only it can use.
bool system_has(size_t bytes);

// glibc keeps freed memory for as long as anything lives above it in the heap.
void return_freed_memory();

// The memory stays valid, but its contents are lost and it stops being resident.
void discard_pages(std::span<uint8_t> memory);

}  // namespace shim

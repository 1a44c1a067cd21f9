// Gives memory back to the system where freeing it does not.
#pragma once

#include <cstdint>
#include <span>

namespace shim {

// glibc keeps freed memory for as long as anything lives above it in the heap.
void return_freed_memory();

// The memory stays valid, but its contents are lost and it stops being resident.
void discard_pages(std::span<uint8_t> memory);

}  // namespace shim

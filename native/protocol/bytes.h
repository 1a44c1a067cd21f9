#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace shim {

using Bytes = std::span<const uint8_t>;

// Growable memory that, unlike a vector, is never zeroed and can grow in place.
class Buffer {
 public:
  // With `Apart`, a large buffer has pages of its own, so that freeing it leaves no hole in the
  // heap.
  enum class Placement : uint8_t { InHeap, Apart };

  Buffer() = default;
  explicit Buffer(Placement placement) : placement_(placement) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { free(); }

  uint8_t* data() { return data_; }
  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  Bytes bytes() const { return {data_, size_}; }

  void reserve(size_t capacity) {
    if (capacity > capacity_ && !reallocate(capacity)) throw std::bad_alloc();
  }

  // Gives back the unused room, if the allocator will take it.
  void shrink_to_fit() {
    if (size_ == 0) return Buffer(placement_).swap(*this);
    reallocate(size_);
  }

  // New bytes are uninitialised.
  void resize(size_t size) {
    if (size > capacity_) reserve(size > capacity_ * 2 ? size : capacity_ * 2);
    size_ = size;
  }

  // Adds `count` uninitialised bytes and returns the first.
  uint8_t* extend(size_t count) {
    resize(size_ + count);
    return data_ + (size_ - count);
  }

  void append(Bytes bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }

  void clear() { size_ = 0; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(placement_, other.placement_);
  }

 private:
  bool reallocate(size_t capacity);
  void free();

  uint8_t* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Placement placement_ = Placement::InHeap;
};

template <class Int>
uint8_t* store_big_endian(uint8_t* at, Int value) {
  auto bits = static_cast<std::make_unsigned_t<Int>>(value);
  for (size_t i = 0; i < sizeof(Int); i++) {
    at[i] = static_cast<uint8_t>(bits >> (8 * (sizeof(Int) - 1 - i)));
  }
  return at + sizeof(Int);
}

template <class Int>
Int load_big_endian(const uint8_t* at) {
  uint64_t bits = 0;
  for (size_t i = 0; i < sizeof(Int); i++) bits = (bits << 8) | at[i];
  return static_cast<Int>(bits);
}

}  // namespace shim

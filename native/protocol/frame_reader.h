#pragma once

#include <optional>

#include "protocol/bytes.h"

namespace shim {

// Cuts a byte stream into frames. Memory grows with the bytes that arrive, not with a claimed size.
class FrameReader {
 public:
  explicit FrameReader(size_t frame_bytes_max) : frame_bytes_max_(frame_bytes_max) {}

  void feed(Bytes bytes);

  // The next whole frame, without its size. It stays valid until the next `feed`.
  std::optional<Bytes> next();

  // Set once a frame claims a size that is negative or over the limit; no more frames follow.
  std::optional<int32_t> refused_size() const { return refused_size_; }

  // Whether part of a frame has arrived.
  bool mid_frame() const { return consumed_ < buffer_.size(); }

 private:
  size_t frame_bytes_max_;
  Buffer buffer_;
  size_t consumed_ = 0;
  std::optional<int32_t> refused_size_;
};

}  // namespace shim

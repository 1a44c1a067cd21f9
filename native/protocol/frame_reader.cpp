#include "protocol/frame_reader.h"

#include "protocol/api.h"

namespace shim {

void FrameReader::feed(Bytes bytes) {
  if (refused_size_) return;
  if (consumed_ > 0) {
    const size_t left = buffer_.size() - consumed_;
    std::memmove(buffer_.data(), buffer_.data() + consumed_, left);
    buffer_.resize(left);
    consumed_ = 0;
  }
  buffer_.append(bytes);
}

std::optional<Bytes> FrameReader::next() {
  const Bytes waiting = buffer_.bytes().subspan(consumed_);
  if (waiting.size() < kFrameSizeBytes) return std::nullopt;
  const auto claimed = load_big_endian<int32_t>(waiting.data());
  const auto size = static_cast<size_t>(claimed);
  if (claimed < 0 || size > frame_bytes_max_) {
    refused_size_ = claimed;
    return std::nullopt;
  }
  if (waiting.size() - kFrameSizeBytes < size) return std::nullopt;
  consumed_ += kFrameSizeBytes + size;
  return waiting.subspan(kFrameSizeBytes, size);
}

}  // namespace shim

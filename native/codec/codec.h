#pragma once

#include <array>
#include <memory>

#include "protocol/batch_header.h"
#include "protocol/bytes.h"

namespace shim {

inline constexpr std::array kCodecs{Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd};

// Whether this build has the codec.
bool codec_available(Codec codec);

// The name that `compression.codec` takes.
const char* codec_name(Codec codec);

// Keeps each codec's working memory between batches. One thread owns it.
class Compressor {
 public:
  Compressor();
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor();

  // Replaces `out` with `in` in Kafka's framing for the codec. `level` is `compression.level`.
  // False if the codec is missing or fails.
  bool compress(Codec codec, int level, Bytes in, Buffer& out);

 private:
  struct Contexts;
  std::unique_ptr<Contexts> contexts_;
};

// Replaces `out`. False if `in` is not as a broker accepts it, or would grow past `bytes_max`.
bool decompress(Codec codec, Bytes in, size_t bytes_max, Buffer& out);

}  // namespace shim

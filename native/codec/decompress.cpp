#include <zlib.h>

#include <algorithm>
#include <array>

#include "codec/codec.h"

#ifdef SHIM_HAVE_SNAPPY
#include <snappy.h>
#endif
#ifdef SHIM_HAVE_LZ4
#include <lz4frame.h>
#endif
#ifdef SHIM_HAVE_ZSTD
#include <zstd.h>
#endif

namespace shim {
namespace {

// What one call of a streaming decoder did.
struct Progress {
  size_t read = 0;
  size_t written = 0;
  bool failed = false;
  bool finished = false;
};

// Runs a decoder over exactly one frame. Memory grows with the real output, not with the size that
// the frame claims.
template <class Decode>
bool decode_frame(Bytes in, size_t bytes_max, Buffer& out, Decode decode) {
  constexpr size_t kChunkBytes = 128 << 10;
  for (;;) {
    const size_t size = out.size();
    const Progress progress = decode(in, std::span(out.extend(kChunkBytes), kChunkBytes));
    out.resize(size + progress.written);
    in = in.subspan(progress.read);
    if (progress.failed || out.size() > bytes_max) return false;
    if (progress.finished) return in.empty();
    if (progress.read == 0 && progress.written == 0) return false;
  }
}

bool decompress_gzip(Bytes whole, size_t bytes_max, Buffer& out) {
  constexpr int kWindowBitsWithGzipWrapper = 31;
  z_stream stream{};
  if (inflateInit2(&stream, kWindowBitsWithGzipWrapper) != Z_OK) return false;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  return decode_frame(whole, bytes_max, out, [&](Bytes in, std::span<uint8_t> room) {
    stream.next_in = const_cast<uint8_t*>(in.data());
    stream.avail_in = static_cast<uInt>(in.size());
    stream.next_out = room.data();
    stream.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    return Progress{in.size() - stream.avail_in, room.size() - stream.avail_out,
                    status != Z_OK && status != Z_STREAM_END, status == Z_STREAM_END};
  });
}

#ifdef SHIM_HAVE_SNAPPY
bool append_snappy_block(Bytes block, size_t bytes_max, Buffer& out) {
  const auto* text = reinterpret_cast<const char*>(block.data());
  size_t size = 0;
  // Validating first keeps a false claim of size from being allocated.
  return snappy::GetUncompressedLength(text, block.size(), &size) &&
         size <= bytes_max - out.size() && snappy::IsValidCompressedBuffer(text, block.size()) &&
         (size == 0 ||
          snappy::RawUncompress(text, block.size(), reinterpret_cast<char*>(out.extend(size))));
}

// Brokers take one raw block, or the list of blocks that Java's library writes.
bool decompress_snappy(Bytes in, size_t bytes_max, Buffer& out) {
  constexpr std::array<uint8_t, 8> kListMagic{0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0};
  constexpr size_t kListHeaderBytes = 16;
  if (in.size() < kListHeaderBytes || !std::ranges::equal(in.first<8>(), kListMagic)) {
    return append_snappy_block(in, bytes_max, out);
  }
  for (in = in.subspan(kListHeaderBytes); in.size() >= 4;) {
    const size_t size = load_big_endian<uint32_t>(in.data());
    in = in.subspan(4);
    if (size > in.size() || !append_snappy_block(in.first(size), bytes_max, out)) return false;
    in = in.subspan(size);
  }
  return in.empty();
}
#endif

#ifdef SHIM_HAVE_LZ4
bool decompress_lz4(Bytes whole, size_t bytes_max, Buffer& out) {
  constexpr uint32_t kMagic = 0x04224d18;
  constexpr uint8_t kIndependentBlocks = 0x20;
  constexpr uint8_t kDictionary = 0x01;
  if (whole.size() < 5 || load_big_endian<uint32_t>(whole.data()) != kMagic ||
      (whole[4] & (kIndependentBlocks | kDictionary)) != kIndependentBlocks) {
    return false;
  }
  LZ4F_dctx* context = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) return false;
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> owner(
      context, LZ4F_freeDecompressionContext);
  return decode_frame(whole, bytes_max, out, [&](Bytes in, std::span<uint8_t> room) {
    size_t read = in.size();
    size_t written = room.size();
    const size_t status =
        LZ4F_decompress(context, room.data(), &written, in.data(), &read, nullptr);
    return Progress{read, written, LZ4F_isError(status) != 0, status == 0};
  });
}
#endif

#ifdef SHIM_HAVE_ZSTD
bool decompress_zstd(Bytes whole, size_t bytes_max, Buffer& out) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) return false;
  return decode_frame(whole, bytes_max, out, [&](Bytes in, std::span<uint8_t> room) {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{room.data(), room.size(), 0};
    const size_t status = ZSTD_decompressStream(context.get(), &target, &source);
    return Progress{source.pos, target.pos, ZSTD_isError(status) != 0, status == 0};
  });
}
#endif

}  // namespace

bool decompress(Codec codec, Bytes in, size_t bytes_max, Buffer& out) {
  out.clear();
  switch (codec) {
    case Codec::None:
      if (in.size() > bytes_max) return false;
      out.append(in);
      return true;
    case Codec::Gzip:
      return decompress_gzip(in, bytes_max, out);
#ifdef SHIM_HAVE_SNAPPY
    case Codec::Snappy:
      return decompress_snappy(in, bytes_max, out);
#endif
#ifdef SHIM_HAVE_LZ4
    case Codec::Lz4:
      return decompress_lz4(in, bytes_max, out);
#endif
#ifdef SHIM_HAVE_ZSTD
    case Codec::Zstd:
      return decompress_zstd(in, bytes_max, out);
#endif
    default:
      return false;
  }
}

}  // namespace shim

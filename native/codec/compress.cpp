#include <algorithm>
#include <array>

#include "codec/codec.h"
#include "codec/snappy_encoder.h"

#ifdef SHIM_HAVE_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif
#ifdef SHIM_HAVE_LZ4
#include <lz4frame.h>
#endif
#ifdef SHIM_HAVE_ZSTD
#include <zstd.h>
#endif

namespace shim {
namespace {

constexpr int choose_level(int level, int level_default, int level_max) {
  return level < 0 ? level_default : std::min(level, level_max);
}

// A default level below is the fastest whose output on JSON events is within 5% of the size that
// librdkafka's default gives.
constexpr int kGzipLevelMax = 9;

#ifdef SHIM_HAVE_LIBDEFLATE
class Gzip {
 public:
  bool compress(int level, Bytes in, Buffer& out) {
    level = choose_level(level, kLevelDefault, kGzipLevelMax);
    auto& context = by_level_[static_cast<size_t>(level)];
    if (!context) context.reset(libdeflate_alloc_compressor(level));
    if (!context) return false;
    out.resize(libdeflate_gzip_compress_bound(context.get(), in.size()));
    out.resize(
        libdeflate_gzip_compress(context.get(), in.data(), in.size(), out.data(), out.size()));
    return !out.empty();
  }

 private:
  static constexpr int kLevelDefault = 5;
  struct Free {
    void operator()(libdeflate_compressor* context) const { libdeflate_free_compressor(context); }
  };
  std::array<std::unique_ptr<libdeflate_compressor, Free>, kGzipLevelMax + 1> by_level_;
};
#else
class Gzip {
 public:
  bool compress(int level, Bytes in, Buffer& out) {
    level = choose_level(level, kLevelDefault, kGzipLevelMax);
    auto& stream = by_level_[static_cast<size_t>(level)];
    if (!stream) {
      stream.reset(new z_stream{});
      if (deflateInit2(stream.get(), level, Z_DEFLATED, kWindowBitsWithGzipWrapper, kMemoryLevel,
                       Z_DEFAULT_STRATEGY) != Z_OK) {
        stream.reset();
        return false;
      }
    }
    deflateReset(stream.get());
    out.resize(deflateBound(stream.get(), static_cast<uLong>(in.size())) + kBoundSlack);
    stream->next_in = const_cast<uint8_t*>(in.data());
    stream->avail_in = static_cast<uInt>(in.size());
    stream->next_out = out.data();
    stream->avail_out = static_cast<uInt>(out.size());
    const bool finished = deflate(stream.get(), Z_FINISH) == Z_STREAM_END;
    out.resize(stream->total_out);
    return finished;
  }

 private:
  static constexpr int kLevelDefault = 5;
  static constexpr int kWindowBitsWithGzipWrapper = 31;
  static constexpr int kMemoryLevel = 8;
  // Some versions of zlib give too low a bound for tiny inputs at level 0.
  static constexpr size_t kBoundSlack = 16;
  struct Free {
    void operator()(z_stream* stream) const {
      deflateEnd(stream);
      delete stream;
    }
  };
  std::array<std::unique_ptr<z_stream, Free>, kGzipLevelMax + 1> by_level_;
};
#endif

// Stands in for a codec that this build lacks.
struct Missing {
  static bool compress(int /*level*/, Bytes /*in*/, Buffer& /*out*/) { return false; }
};

// Our own encoder needs no library, but the mock cluster needs libsnappy to decompress.
#ifdef SHIM_HAVE_SNAPPY
class Snappy {
 public:
  bool compress(int /*level*/, Bytes in, Buffer& out) {
    encoder_.compress(in, out);
    return true;
  }

 private:
  SnappyEncoder encoder_;
};
#else
using Snappy = Missing;
#endif

#ifdef SHIM_HAVE_LZ4
class Lz4 {
 public:
  bool compress(int level, Bytes in, Buffer& out) {
    if (!context_) {
      LZ4F_cctx* created = nullptr;
      if (LZ4F_isError(LZ4F_createCompressionContext(&created, LZ4F_VERSION))) return false;
      context_.reset(created);
    }
    LZ4F_preferences_t preferences{};
    // Kafka refuses linked blocks, which are the library's default.
    preferences.frameInfo.blockMode = LZ4F_blockIndependent;
    preferences.compressionLevel = choose_level(level, kLevelDefault, kLevelMax);
    preferences.autoFlush = 1;
    out.resize(LZ4F_compressFrameBound(in.size(), &preferences) + LZ4F_HEADER_SIZE_MAX);
    size_t size = 0;
    const auto wrote = [&size](size_t result) {
      size += result;
      return !LZ4F_isError(result);
    };
    const bool finished =
        wrote(LZ4F_compressBegin(context_.get(), out.data(), out.size(), &preferences)) &&
        (in.empty() ||
         wrote(LZ4F_compressUpdate(context_.get(), out.data() + size, out.size() - size, in.data(),
                                   in.size(), nullptr))) &&
        wrote(LZ4F_compressEnd(context_.get(), out.data() + size, out.size() - size, nullptr));
    out.resize(finished ? size : 0);
    return finished;
  }

 private:
  static constexpr int kLevelDefault = 0;
  static constexpr int kLevelMax = 12;
  struct Free {
    void operator()(LZ4F_cctx* context) const { LZ4F_freeCompressionContext(context); }
  };
  std::unique_ptr<LZ4F_cctx, Free> context_;
};
#else
using Lz4 = Missing;
#endif

#ifdef SHIM_HAVE_ZSTD
class Zstd {
 public:
  bool compress(int level, Bytes in, Buffer& out) {
    if (!context_) context_.reset(ZSTD_createCCtx());
    if (!context_) return false;
    out.resize(ZSTD_compressBound(in.size()));
    const size_t size = ZSTD_compressCCtx(context_.get(), out.data(), out.size(), in.data(),
                                          in.size(), choose_level(level, kLevelDefault, kLevelMax));
    out.resize(ZSTD_isError(size) ? 0 : size);
    return !out.empty();
  }

 private:
  static constexpr int kLevelDefault = 1;
  static constexpr int kLevelMax = 12;
  struct Free {
    void operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
  };
  std::unique_ptr<ZSTD_CCtx, Free> context_;
};
#else
using Zstd = Missing;
#endif

}  // namespace

bool codec_available(Codec codec) {
  if (codec == Codec::Snappy) return !std::is_same_v<Snappy, Missing>;
  if (codec == Codec::Lz4) return !std::is_same_v<Lz4, Missing>;
  if (codec == Codec::Zstd) return !std::is_same_v<Zstd, Missing>;
  return codec == Codec::None || codec == Codec::Gzip;
}

const char* codec_name(Codec codec) {
  constexpr std::array kNames{"none", "gzip", "snappy", "lz4", "zstd"};
  return codec <= Codec::Zstd ? kNames[static_cast<size_t>(codec)] : "unknown";
}

struct Compressor::Contexts {
  Gzip gzip;
  Snappy snappy;
  Lz4 lz4;
  Zstd zstd;
};

Compressor::Compressor() : contexts_(std::make_unique<Contexts>()) {}

Compressor::~Compressor() = default;

bool Compressor::compress(Codec codec, int level, Bytes in, Buffer& out) {
  out.clear();
  switch (codec) {
    case Codec::None:
      out.append(in);
      return true;
    case Codec::Gzip:
      return contexts_->gzip.compress(level, in, out);
    case Codec::Snappy:
      return contexts_->snappy.compress(level, in, out);
    case Codec::Lz4:
      return contexts_->lz4.compress(level, in, out);
    case Codec::Zstd:
      return contexts_->zstd.compress(level, in, out);
  }
  return false;
}

}  // namespace shim

// Polynomials here are bit-reflected, as the checksum is: bit 31 holds the coefficient of x^0.
#include "protocol/crc32c.h"

#include <algorithm>
#include <array>

#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#define SHIM_CRC_X86 1
#define SHIM_CRC_TARGET __attribute__((target("sse4.2,crc32,pclmul")))
#define SHIM_FOLD_TARGET __attribute__((target("sse4.2,crc32,pclmul,avx512f,vpclmulqdq")))
#elif defined(__GNUC__) && defined(__AARCH64EL__) && (defined(__linux__) || defined(__APPLE__))
#include <arm_neon.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif
#define SHIM_CRC_ARM 1
#define SHIM_CRC_TARGET
#endif

namespace shim {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;

constexpr uint32_t times_x_to_the(uint32_t value, size_t exponent) {
  for (; exponent > 0; exponent--) value = (value >> 1) ^ ((value & 1) * kPolynomial);
  return value;
}

constexpr uint32_t product(uint32_t a, uint32_t b) {
  uint32_t sum = 0;
  for (; a != 0; a <<= 1, b = times_x_to_the(b, 1)) sum ^= (a >> 31) * b;
  return sum;
}

// kByteShifts[n] moves a register past 2^n bytes.
constexpr auto kByteShifts = [] {
  std::array<uint32_t, 64> shifts{times_x_to_the(1U << 31, 8)};
  for (size_t n = 1; n < shifts.size(); n++) shifts[n] = product(shifts[n - 1], shifts[n - 1]);
  return shifts;
}();

// kTables[n][byte] is what the byte adds to the register when n more bytes follow it.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t value = byte;
    for (auto& table : tables) table[byte] = value = times_x_to_the(value, 8);
  }
  return tables;
}();

uint32_t advance_by_tables(uint32_t state, const uint8_t* at, size_t size) {
  for (; size >= 8; at += 8, size -= 8) {
    state = kTables[7][(state ^ at[0]) & 0xff] ^ kTables[6][((state >> 8) ^ at[1]) & 0xff] ^
            kTables[5][((state >> 16) ^ at[2]) & 0xff] ^ kTables[4][(state >> 24) ^ at[3]] ^
            kTables[3][at[4]] ^ kTables[2][at[5]] ^ kTables[1][at[6]] ^ kTables[0][at[7]];
  }
  for (; size > 0; at++, size--) state = (state >> 8) ^ kTables[0][(state ^ *at) & 0xff];
  return state;
}

#ifdef SHIM_CRC_X86

SHIM_CRC_TARGET inline uint64_t step(uint64_t state, uint64_t word) {
  return _mm_crc32_u64(state, word);
}
SHIM_CRC_TARGET inline uint64_t step(uint64_t state, uint32_t word) {
  return _mm_crc32_u32(static_cast<uint32_t>(state), word);
}
SHIM_CRC_TARGET inline uint64_t step(uint64_t state, uint8_t byte) {
  return _mm_crc32_u8(static_cast<uint32_t>(state), byte);
}
SHIM_CRC_TARGET inline uint64_t multiply(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(_mm_cvtsi128_si64(_mm_clmulepi64_si128(
      _mm_cvtsi64_si128(static_cast<int64_t>(a)), _mm_cvtsi64_si128(static_cast<int64_t>(b)), 0)));
}

#elif defined(SHIM_CRC_ARM)

// Assembly, because compilers disagree on how one function may use an extension's intrinsics.
inline uint64_t step(uint64_t state, uint64_t word) {
  asm(".arch_extension crc\ncrc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
  return state;
}
inline uint64_t step(uint64_t state, uint32_t word) {
  asm(".arch_extension crc\ncrc32cw %w0, %w0, %w1" : "+r"(state) : "r"(word));
  return state;
}
inline uint64_t step(uint64_t state, uint8_t byte) {
  asm(".arch_extension crc\ncrc32cb %w0, %w0, %w1" : "+r"(state) : "r"(uint32_t{byte}));
  return state;
}
inline uint64_t multiply(uint64_t a, uint64_t b) {
  uint64x2_t product;
  asm(".arch_extension aes\npmull %0.1q, %1.1d, %2.1d"
      : "=w"(product)
      : "w"(vcreate_u64(a)), "w"(vcreate_u64(b)));
  return vgetq_lane_u64(product, 0);
}

#endif

#ifdef SHIM_CRC_TARGET

template <class Word>
Word load(const uint8_t* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// A carry-less product, once reduced by the CRC instruction, has gained a factor of x^33.
constexpr uint32_t multiplier_for_shift(size_t bits) { return times_x_to_the(1U << 31, bits - 33); }

SHIM_CRC_TARGET inline uint32_t advance_one_stream(uint32_t start, const uint8_t* at, size_t size) {
  uint64_t state = start;
  for (; size >= 8; at += 8, size -= 8) state = step(state, load<uint64_t>(at));
  if (size >= 4) {
    state = step(state, load<uint32_t>(at));
    at += 4;
    size -= 4;
  }
  for (; size > 0; at++, size--) state = step(state, *at);
  return static_cast<uint32_t>(state);
}

// Below the minimum, joining the streams costs more than they save.
constexpr size_t kStreamWordsMin = 5;
constexpr size_t kStreamWordsMax = 256;

// kWordShifts[n] moves a register past n words of 8 bytes.
constexpr auto kWordShifts = [] {
  std::array<uint32_t, 2 * kStreamWordsMax + 1> shifts{0, multiplier_for_shift(64)};
  for (size_t n = 2; n < shifts.size(); n++) shifts[n] = times_x_to_the(shifts[n - 1], 64);
  return shifts;
}();

// The CRC instruction takes three cycles, but another can start every cycle, so three streams run
// side by side.
struct ThreeStreams {
  SHIM_CRC_TARGET void take(const uint8_t* word, size_t stride) {
    first = step(first, load<uint64_t>(word));
    second = step(second, load<uint64_t>(word + stride));
    third = step(third, load<uint64_t>(word + 2 * stride));
  }

  SHIM_CRC_TARGET uint32_t joined(size_t words) const {
    const uint64_t moved =
        multiply(first, kWordShifts[2 * words]) ^ multiply(second, kWordShifts[words]);
    return static_cast<uint32_t>(step(0, moved) ^ third);
  }

  uint64_t first;
  uint64_t second = 0;
  uint64_t third = 0;
};

SHIM_CRC_TARGET uint32_t advance_three_streams(uint32_t state, const uint8_t* at, size_t size) {
  while (size >= 24 * kStreamWordsMin) {
    const size_t words = std::min(size / 24, kStreamWordsMax);
    const size_t stride = words * 8;
    ThreeStreams streams{state};
    for (const uint8_t* word = at; word < at + stride; word += 8) streams.take(word, stride);
    state = streams.joined(words);
    at += 3 * stride;
    size -= 3 * stride;
  }
  return advance_one_stream(state, at, size);
}

// Three streams hide from the processor that the input is read in order, so it would fetch too
// late.
SHIM_CRC_TARGET uint32_t advance_uncached_three_streams(uint32_t state, const uint8_t* at,
                                                        size_t size) {
  constexpr size_t kLine = 64;
  constexpr size_t kStride = 8 * kLine;
  constexpr size_t kBlock = 3 * kStride;
  for (size_t line = 0; line < std::min(size, kBlock); line += kLine) __builtin_prefetch(at + line);
  for (; size >= 2 * kBlock; at += kBlock, size -= kBlock) {
    const uint8_t* ahead = at + kBlock;
    ThreeStreams streams{state};
    for (size_t line = 0; line < kStride; line += kLine) {
      for (size_t i = 0; i < 3; i++) __builtin_prefetch(ahead + 3 * line + i * kLine);
#pragma GCC unroll 8
      for (size_t word = 0; word < kLine; word += 8) streams.take(at + line + word, kStride);
    }
    state = streams.joined(kStride / 8);
  }
  return advance_three_streams(state, at, size);
}

// Copying waits for memory and checksumming for the processor, so the two overlap.
// Each block is summed while the next is copied.
SHIM_CRC_TARGET uint32_t copy_with_three_streams(uint32_t state, uint8_t* to, const uint8_t* from,
                                                 size_t size) {
  constexpr size_t kLine = 64;
  constexpr size_t kStride = 8 * kLine;
  constexpr size_t kBlock = 3 * kStride;
  const size_t copied = std::min(size, kBlock);
  std::copy_n(from, copied, to);
  for (; size >= 2 * kBlock; to += kBlock, from += kBlock, size -= kBlock) {
    const size_t fetched_ahead = std::min(2 * kBlock, size - 2 * kBlock);
    ThreeStreams streams{state};
    for (size_t line = 0; line < kStride; line += kLine) {
      const size_t next = kBlock + 3 * line;
#pragma GCC unroll 3
      for (size_t at = next; at < next + 3 * kLine; at += kLine) {
        __builtin_prefetch(from + at + fetched_ahead);
        __builtin_prefetch(to + at + fetched_ahead, 1);
        std::memcpy(to + at, from + at, kLine);
      }
#pragma GCC unroll 8
      for (size_t word = 0; word < kLine; word += 8) streams.take(to + line + word, kStride);
    }
    state = streams.joined(kStride / 8);
  }
  std::copy(from + copied, from + size, to + copied);
  return advance_three_streams(state, to, size);
}

#endif

#ifdef SHIM_CRC_X86

// Moves each 16-byte lane of `lanes` forward by kBytes, and adds it to what lies there.
template <size_t kBytes>
SHIM_FOLD_TARGET inline __m512i fold(__m512i lanes, __m512i onto) {
  constexpr int64_t kEarly = multiplier_for_shift(kBytes * 8 + 64);
  constexpr int64_t kLate = multiplier_for_shift(kBytes * 8);
  constexpr int kXorOfThree = 0x96;
  const __m512i by = _mm512_set4_epi64(kLate, kEarly, kLate, kEarly);
  return _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(lanes, by, 0x00),
                                   _mm512_clmulepi64_epi128(lanes, by, 0x11), onto, kXorOfThree);
}

// Folds the input down to 64 bytes that have the same remainder.
SHIM_FOLD_TARGET uint32_t advance_by_folding(uint32_t state, const uint8_t* at, size_t size) {
  if (size < 256) return advance_three_streams(state, at, size);
  __m512i a = _mm512_xor_si512(_mm512_loadu_si512(at),
                               _mm512_maskz_set1_epi32(1, static_cast<int32_t>(state)));
  __m512i b = _mm512_loadu_si512(at + 64);
  __m512i c = _mm512_loadu_si512(at + 128);
  __m512i d = _mm512_loadu_si512(at + 192);
  for (at += 256, size -= 256; size >= 256; at += 256, size -= 256) {
    a = fold<256>(a, _mm512_loadu_si512(at));
    b = fold<256>(b, _mm512_loadu_si512(at + 64));
    c = fold<256>(c, _mm512_loadu_si512(at + 128));
    d = fold<256>(d, _mm512_loadu_si512(at + 192));
  }
  a = fold<128>(fold<64>(a, b), fold<64>(c, d));
  for (; size >= 64; at += 64, size -= 64) a = fold<64>(a, _mm512_loadu_si512(at));
  alignas(64) std::array<uint8_t, 64> folded;
  _mm512_store_si512(folded.data(), a);
  return advance_one_stream(advance_one_stream(0, folded.data(), folded.size()), at, size);
}

struct X86Features {
  bool crc = false;
  bool multiply = false;
  bool wide_multiply = false;
};

// `__builtin_cpu_supports` needs a runtime library that the release's compiler lacks.
X86Features x86_features() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) == 0) return {};
  X86Features features{(ecx & bit_SSE4_2) != 0, (ecx & bit_PCLMUL) != 0};
  if ((ecx & bit_OSXSAVE) == 0) return features;

  // The system, too, must know of the 512-bit registers, or it would not save them.
  constexpr unsigned kAvx512State = 0xe6;
  asm volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  features.wide_multiply = (eax & kAvx512State) == kAvx512State &&
                           __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
                           (ebx & bit_AVX512F) != 0 && (ecx & bit_VPCLMULQDQ) != 0;
  return features;
}

#endif

}  // namespace

std::vector<Crc32cImplementation> crc32c_implementations() {
  std::vector<Crc32cImplementation> found{{"tables", advance_by_tables}};
#ifdef SHIM_CRC_X86
  const X86Features features = x86_features();
  if (!features.crc) return found;
  found.push_back({"one stream", advance_one_stream});
  if (!features.multiply) return found;
  found.push_back({"three streams", advance_three_streams, copy_with_three_streams,
                   advance_uncached_three_streams});
  if (!features.wide_multiply) return found;
  found.push_back({"folding", advance_by_folding});
#elif defined(SHIM_CRC_ARM) && defined(__APPLE__)
  found.push_back({"three streams", advance_three_streams, copy_with_three_streams,
                   advance_uncached_three_streams});
#elif defined(SHIM_CRC_ARM)
  const auto capabilities = getauxval(AT_HWCAP);
  if ((capabilities & HWCAP_CRC32) == 0) return found;
  found.push_back({"one stream", advance_one_stream});
  if ((capabilities & HWCAP_PMULL) == 0) return found;
  found.push_back({"three streams", advance_three_streams, copy_with_three_streams,
                   advance_uncached_three_streams});
#endif
  return found;
}

uint32_t crc32c(Bytes bytes, uint32_t before) {
  static const auto advance = crc32c_implementations().back().advance;
  return ~advance(~before, bytes.data(), bytes.size());
}

uint32_t crc32c_uncached(Bytes bytes, uint32_t before) {
  static const auto advance = crc32c_implementations().back().advance_uncached;
  return advance == nullptr ? crc32c(bytes, before) : ~advance(~before, bytes.data(), bytes.size());
}

uint32_t crc32c_copy(uint8_t* to, Bytes bytes, uint32_t before) {
  static const auto copy = crc32c_implementations().back().copy;
  if (copy != nullptr) return ~copy(~before, to, bytes.data(), bytes.size());
  std::ranges::copy(bytes, to);
  return crc32c({to, bytes.size()}, before);
}

uint32_t crc32c_join(uint32_t first, uint32_t second, size_t second_size) {
  for (size_t n = 0; second_size > 0; n++, second_size >>= 1) {
    if ((second_size & 1) != 0) first = product(first, kByteShifts[n]);
  }
  return first ^ second;
}

}  // namespace shim

#include "codec/codec.h"

#include <gtest/gtest.h>

#include <random>

#include "protocol/wire.h"

namespace shim {
namespace {

using namespace std::string_view_literals;

std::string sample(size_t size, unsigned distinct_bytes) {
  std::mt19937 random(1);
  std::string text(size, 0);
  for (char& c : text) c = static_cast<char>(random() % distinct_bytes);
  return text;
}

class Codecs : public testing::TestWithParam<Codec> {
 protected:
  void SetUp() override {
    if (!codec_available(GetParam())) GTEST_SKIP() << "Built without " << codec_name(GetParam());
  }

  Bytes pack(const std::string& text, int level = -1) {
    EXPECT_TRUE(compressor_.compress(GetParam(), level, as_bytes(text), packed_));
    return packed_.bytes();
  }

  static NullableString unpack(Bytes in, size_t bytes_max = 1 << 20) {
    Buffer out;
    if (!decompress(GetParam(), in, bytes_max, out)) return std::nullopt;
    return std::string(as_text(out.bytes()));
  }

 private:
  Compressor compressor_;
  Buffer packed_;
};

TEST_P(Codecs, RoundTripAtEverySizeOnOneContext) {
  for (const size_t size : {300'000, 0, 1, 100, 65'536, 131'072, 131'073}) {
    for (const unsigned distinct_bytes : {1, 256}) {
      const std::string text = sample(size, distinct_bytes);
      EXPECT_TRUE(unpack(pack(text)) == text) << size;
    }
  }
}

TEST_P(Codecs, RoundTripAtEveryLevel) {
  const std::string text = sample(3000, 3);
  for (const int level : {12, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -1}) {
    const Bytes packed = pack(text, level);
    EXPECT_TRUE(unpack(packed) == text) << level;
    EXPECT_EQ(packed.size() > text.size(), GetParam() == Codec::Gzip && level == 0) << level;
  }
}

TEST_P(Codecs, StartWithTheirFormatsMagic) {
  // Raw snappy has none, and starts with the size: 300 as a varint.
  constexpr std::array kStarts{""sv, "\x1f\x8b\x08"sv, "\xac\x02"sv, "\x04\x22\x4d\x18\x60"sv,
                               "\x28\xb5\x2f\xfd"sv};
  EXPECT_TRUE(as_text(pack(sample(300, 3))).starts_with(kStarts[static_cast<size_t>(GetParam())]));
}

TEST_P(Codecs, RefuseTruncationAndTrailingBytes) {
  const std::string packed(as_text(pack(sample(200, 3))));
  for (size_t size = 0; size < packed.size(); size++) {
    EXPECT_FALSE(unpack(as_bytes(packed).first(size))) << size;
  }
  EXPECT_FALSE(unpack(as_bytes(packed + "xyz")));
}

TEST_P(Codecs, StopAtTheLimit) {
  const Bytes packed = pack(sample(200'000, 1));
  EXPECT_TRUE(unpack(packed, 200'000));
  EXPECT_FALSE(unpack(packed, 199'999));
}

INSTANTIATE_TEST_SUITE_P(All, Codecs,
                         testing::Values(Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd),
                         [](const auto& test) { return codec_name(test.param); });

TEST(Snappy, TheLibraryReadsEveryMixOfLiteralsAndCopies) {
  if (!codec_available(Codec::Snappy)) GTEST_SKIP() << "Built without snappy";
  std::mt19937 random(1);
  const auto up_to_bits = [&](unsigned bits) { return random() % (2U << (random() % bits)); };
  Compressor compressor;
  for (int round = 0; round < 1500; round++) {
    const size_t size = round < 100 ? static_cast<size_t>(round) : up_to_bits(18);
    // The worst case for size comes up too: long literals between the shortest matches.
    const bool worst = round % 10 == 0;
    std::vector<uint8_t> text;
    while (text.size() < size) {
      for (size_t left = worst ? 61 : up_to_bits(9); left > 0; left--)
        text.push_back(static_cast<uint8_t>(random()));
      const size_t distance = 1 + up_to_bits(17);
      for (size_t left = worst ? 5 : up_to_bits(9); left > 0 && distance <= text.size(); left--)
        text.push_back(text[text.size() - distance]);
    }
    // Memory of the exact size, so that the address sanitizer sees any overrun.
    const std::vector exact(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(size));
    Buffer packed;
    Buffer unpacked;
    ASSERT_TRUE(compressor.compress(Codec::Snappy, -1, exact, packed));
    ASSERT_TRUE(decompress(Codec::Snappy, packed.bytes(), size, unpacked)) << round;
    ASSERT_TRUE(std::ranges::equal(unpacked.bytes(), exact)) << round;
  }
}

TEST(Snappy, ReadsJavasListOfBlocks) {
  if (!codec_available(Codec::Snappy)) GTEST_SKIP() << "Built without snappy";
  const auto list = "\x82SNAPPY\0\0\0\0\1\0\0\0\1\0\0\0\4\2\4hi\0\0\0\3\1\0!"sv;
  Buffer out;
  ASSERT_TRUE(decompress(Codec::Snappy, as_bytes(list), 3, out));
  EXPECT_EQ(as_text(out.bytes()), "hi!");
  EXPECT_FALSE(decompress(Codec::Snappy, as_bytes(list), 2, out));
}

TEST(Lz4, RefusesLinkedBlocksAsKafkaDoes) {
  if (!codec_available(Codec::Lz4)) GTEST_SKIP() << "Built without lz4";
  Buffer out;
  EXPECT_TRUE(decompress(Codec::Lz4, as_bytes("\x04\x22\x4d\x18\x60\x40\x82\0\0\0\0"sv), 9, out));
  EXPECT_FALSE(decompress(Codec::Lz4, as_bytes("\x04\x22\x4d\x18\x40\x40\xc0\0\0\0\0"sv), 9, out));
}

}  // namespace
}  // namespace shim

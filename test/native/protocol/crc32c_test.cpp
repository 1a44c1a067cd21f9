#include "protocol/crc32c.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "protocol/wire.h"

namespace shim {
namespace {

TEST(Crc32c, GivesTheKnownChecksums) {
  EXPECT_EQ(crc32c({}), 0U);
  EXPECT_EQ(crc32c(as_bytes("123456789")), 0xe3069283);
  EXPECT_EQ(crc32c(as_bytes("6789"), crc32c(as_bytes("12345"))), 0xe3069283);
  std::vector<uint8_t> bytes(32, 0);
  EXPECT_EQ(crc32c(bytes), 0x8a9136aaU);
  bytes.assign(32, 0xff);
  EXPECT_EQ(crc32c(bytes), 0x62a8ab43U);
  std::iota(bytes.begin(), bytes.end(), 0);
  EXPECT_EQ(crc32c(bytes), 0x46dd794eU);
}

TEST(Crc32c, EveryImplementationAgreesAtEverySizeAndAlignment) {
  const auto implementations = crc32c_implementations();
  std::mt19937 random(1);
  for (size_t size = 0; size < 1'100'000; size += size < 1100 ? 1 : size / 3) {
    // The input ends with its allocation, so that a sanitizer sees any read past it.
    const size_t skipped = random() % 16;
    std::vector<uint8_t> bytes(skipped + size);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
    const auto state = static_cast<uint32_t>(random());
    const uint32_t expected = implementations[0].advance(state, bytes.data() + skipped, size);
    for (const auto& [name, advance, copy, advance_uncached] : implementations) {
      ASSERT_EQ(advance(state, bytes.data() + skipped, size), expected) << name << ", " << size;
    }
  }
}

TEST(Crc32c, CopiesAndSumsAtEverySizeAndAlignment) {
  std::mt19937 random(1);
  std::vector<uint8_t> noise(1'100'000);
  for (uint8_t& byte : noise) byte = static_cast<uint8_t>(random());
  const auto implementations = crc32c_implementations();
  for (size_t size = 0; size < noise.size(); size += size < 6200 ? 1 : size / 3) {
    // Both end with their allocations, so that a sanitizer sees any access past them.
    const Bytes sample = Bytes(noise).last(size + random() % 16);
    const std::vector<uint8_t> source(sample.begin(), sample.end());
    const Bytes bytes = Bytes(source).last(size);
    const auto before = static_cast<uint32_t>(random());
    const auto is_right = [&](auto copy) {
      std::vector<uint8_t> target(size + random() % 16);
      const std::span room = std::span(target).last(size);
      return copy(room.data()) == crc32c(bytes, before) && std::ranges::equal(room, bytes);
    };
    ASSERT_TRUE(is_right([&](uint8_t* to) { return crc32c_copy(to, bytes, before); })) << size;
    ASSERT_EQ(crc32c_uncached(bytes, before), crc32c(bytes, before)) << size;
    for (const Crc32cImplementation& each : implementations) {
      if (each.copy == nullptr) continue;
      ASSERT_EQ(~each.advance_uncached(~before, bytes.data(), size), crc32c(bytes, before)) << size;
      ASSERT_TRUE(is_right([&](uint8_t* to) {
        return ~each.copy(~before, to, bytes.data(), size);
      })) << each.name
          << ", " << size;
    }
  }
}

TEST(Crc32c, JoinsTheChecksumsOfTwoStretches) {
  std::mt19937 random(1);
  std::vector<uint8_t> memory(1'100'000);
  for (uint8_t& byte : memory) byte = static_cast<uint8_t>(random());
  for (size_t size = 0; size < 1'000'000; size += 1 + size / 3) {
    const Bytes both = Bytes(memory).first(size + random() % 100);
    const uint32_t first = crc32c(both.first(both.size() - size));
    ASSERT_EQ(crc32c_join(first, crc32c(both.last(size)), size), crc32c(both)) << size;
  }
}

}  // namespace
}  // namespace shim

#include "protocol/batch_header.h"

#include "protocol/crc32c.h"
#include "protocol/wire.h"

namespace shim {
namespace {

constexpr size_t kBytesBeforeLeaderEpoch = 12;
constexpr size_t kChecksumAt = 17;
constexpr size_t kChecksummedFrom = 21;
constexpr int8_t kMagic = 2;
constexpr int16_t kCodecBits = 0x07;
constexpr int16_t kTransactionalBit = 0x10;

}  // namespace

void store_batch_header(uint8_t* at, const BatchHeader& header, size_t records_size) {
  const auto put = [&at](auto... values) { ((at = store_big_endian(at, values)), ...); };
  const auto length =
      static_cast<int32_t>(kBatchHeaderBytes - kBytesBeforeLeaderEpoch + records_size);
  const auto attributes = static_cast<int16_t>(static_cast<int16_t>(header.codec) |
                                               (header.transactional ? kTransactionalBit : 0));
  put(int64_t{0}, length, int32_t{-1}, kMagic, uint32_t{0}, attributes, header.record_count - 1,
      header.base_timestamp_ms, header.max_timestamp_ms, header.producer.id, header.producer.epoch,
      header.base_sequence, header.record_count);
}

void store_batch_checksum(uint8_t* header, Bytes records, PartialChecksum known) {
  const uint32_t of_header =
      crc32c({header + kChecksummedFrom, kBatchHeaderBytes - kChecksummedFrom});
  const uint32_t before = crc32c_join(of_header, known.crc, known.size);
  store_big_endian(header + kChecksumAt, crc32c_uncached(records.subspan(known.size), before));
}

std::optional<BatchHeader> parse_batch_header(Bytes batch) {
  BatchHeader header;
  int64_t base_offset = 0;
  int32_t length = 0;
  int32_t leader_epoch = 0;
  int8_t magic = 0;
  int32_t checksum = 0;
  int16_t attributes = 0;
  int32_t last_offset_delta = 0;
  Reader in(batch, 0, false);
  in(base_offset, length, leader_epoch, magic, checksum, attributes, last_offset_delta,
     header.base_timestamp_ms, header.max_timestamp_ms, header.producer.id, header.producer.epoch,
     header.base_sequence, header.record_count);
  header.codec = static_cast<Codec>(attributes & kCodecBits);
  header.transactional = (attributes & kTransactionalBit) != 0;
  const bool well_formed =
      in.ok() && base_offset == 0 && magic == kMagic && header.codec <= Codec::Zstd &&
      static_cast<size_t>(length) == batch.size() - kBytesBeforeLeaderEpoch &&
      (attributes & ~(kCodecBits | kTransactionalBit)) == 0 && header.record_count > 0 &&
      last_offset_delta == header.record_count - 1 &&
      static_cast<uint32_t>(checksum) == crc32c(batch.subspan(kChecksummedFrom));
  if (!well_formed) return std::nullopt;
  return header;
}

}  // namespace shim

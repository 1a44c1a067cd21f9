#include "runtime/frame.h"

namespace shim {
namespace {

// Below this, copying a batch costs less than one more segment costs the kernel.
constexpr size_t kOwnSegmentBytesMin = 2048;

}  // namespace

void Frame::expect_batches(size_t count) {
  head.reserve(256 + count * (kBatchHeaderBytes + 16));
  parts_.reserve(count);
}

void Frame::add_batch(const BatchPtr& batch) {
  const Bytes records = batch->wire_records();
  store_batch_header(head.extend(kBatchHeaderBytes), batch->header, records.size());
  parts_.push_back({head.size(), records, batch->checksum, batch, batch->gaps});
  batch_bytes_ += records.size();
}

std::vector<Bytes> Frame::finish() {
  std::vector<Bytes> segments;
  segments.reserve(2 * parts_.size() + 1);
  size_t done = 0;
  for (const Part& part : parts_) {
    store_batch_checksum(head.data() + part.records_at - kBatchHeaderBytes, part.records,
                         part.checksum);
    segments.push_back(head.bytes().subspan(done, part.records_at - done));
    size_t from = 0;
    for (const auto& [at, loan] : part.gaps) {
      segments.push_back(part.records.subspan(from, at - from));
      segments.push_back(loan->bytes);
      from = at + loan->bytes.size();
    }
    segments.push_back(part.records.subspan(from));
    done = part.records_at;
  }
  if (done < head.size()) segments.push_back(head.bytes().subspan(done));
  if (batch_bytes_ >= parts_.size() * kOwnSegmentBytesMin) return segments;

  Buffer flat;
  flat.reserve(size());
  for (const Bytes segment : segments) flat.append(segment);
  head = std::move(flat);
  parts_.clear();
  batch_bytes_ = 0;
  return {head.bytes()};
}

}  // namespace shim

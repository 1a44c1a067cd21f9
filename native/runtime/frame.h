#pragma once

#include <vector>

#include "runtime/batch.h"

namespace shim {

// One request, ready to write. A frame points at its batches rather than copying them, and keeps
// the batches and their loans alive. The frame has its own copy of each batch header, so a retry
// can renumber a batch while an earlier write still runs.
class Frame {
 public:
  Buffer head;

  // Adds a batch's header to `head`, and its records after that.
  void add_batch(const BatchPtr& batch);

  void expect_batches(size_t count);

  size_t batch_bytes() const { return batch_bytes_; }
  size_t size() const { return head.size() + batch_bytes_; }

  // Checksums the batches and gives the bytes to write, in order. Call it once, without the
  // producer's lock.
  std::vector<Bytes> finish();

 private:
  struct Part {
    size_t records_at;
    Bytes records;
    PartialChecksum checksum;
    BatchPtr batch;
    std::vector<Gap> gaps;
  };

  std::vector<Part> parts_;
  size_t batch_bytes_ = 0;
};

}  // namespace shim

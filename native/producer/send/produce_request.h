#pragma once

#include <vector>

#include "producer/state/topic.h"
#include "protocol/produce_messages.h"
#include "runtime/frame.h"

namespace shim {

struct SentBatch {
  SentBatch(Partition& from, BatchPtr sent);

  Partition* partition;
  BatchPtr batch;
  uint64_t place;  // Its topic and partition, for sorting without a visit to either.
};

// Sorted by topic and partition, which groups them for the wire and lets a reply find them.
class SentBatches {
 public:
  explicit SentBatches(std::vector<SentBatch> batches);

  const std::vector<SentBatch>& all() const { return batches_; }

  Frame encode(const RequestHeader& header, const NullableString& transactional_id) const;

  // Each batch's result, in our order. Empty unless the reply answers for every one.
  std::vector<const ProduceResult*> match(const ProduceResponse& reply, const Topics& topics) const;

 private:
  std::vector<SentBatch> batches_;
};

}  // namespace shim

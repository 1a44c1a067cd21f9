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
  // The topic's and the partition's index, so that sorting need not read either object.
  uint64_t place;
};

// The batches of one Produce request. They are sorted by topic and partition, which groups them for
// the wire and lets the reply's results be matched.
class SentBatches {
 public:
  explicit SentBatches(std::vector<SentBatch> batches);

  const std::vector<SentBatch>& all() const { return batches_; }

  Frame encode(const RequestHeader& header, const NullableString& transactional_id) const;

  // Each batch's result, in the order of `all`. Empty unless the reply has one result for every
  // batch.
  std::vector<const ProduceResult*> match(const ProduceResponse& reply, const Topics& topics) const;

 private:
  std::vector<SentBatch> batches_;
};

}  // namespace shim

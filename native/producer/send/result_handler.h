#pragma once

#include "cluster/error_policy.h"
#include "cluster/metadata.h"
#include "producer/send/sequencer.h"
#include "protocol/produce_messages.h"

namespace shim {

// Acts on the end of one attempt to send a batch: reports it, retries it or divides it.
class ResultHandler {
 public:
  ResultHandler(Context& context, Metadata& metadata, PartitionQueues& queues, Sequencer& sequencer)
      : context_(context), metadata_(metadata), queues_(queues), sequencer_(sequencer) {}

  // For a request that got no reply, `result` holds only our own error code.
  void handle(Partition& partition, Batch& batch, const ProduceResult& result);

 private:
  Action action_for(const Batch& batch, const ProduceResult& result, Action usual) const;
  void isolate(Partition& partition, Batch& batch, const ProduceResult& result);
  void resequence(Partition& partition, Batch& batch, const ProduceResult& result);
  void succeed_by_proof(Partition& partition, Batch& batch);
  void succeed(Partition& partition, Batch& batch, const ProduceResult& result);
  void retry(Partition& partition, Batch& batch, const ProduceResult& result, bool spend_retry);
  void back_off(Partition& partition, Batch& batch, const ProduceResult& result);
  void fail(Partition& partition, Batch& batch, const ProduceResult& result);
  void follow_hint(Partition& partition, const ProduceResult& result);

  Context& context_;
  Metadata& metadata_;
  PartitionQueues& queues_;
  Sequencer& sequencer_;
};

}  // namespace shim

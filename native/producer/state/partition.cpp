#include "producer/state/partition.h"

#include "producer/state/topic.h"

namespace shim {

std::string Partition::name() const { return topic.name + " [" + std::to_string(index) + "]"; }

void Partition::check_invariants() const {
  size_t in_flight = 0;
  bool is_past_unsent = false;
  bool is_past_numbered = false;
  for (auto at = batches.begin(); at != batches.end(); ++at) {
    const Batch& batch = **at;
    batch.check_invariants();
    SHIM_ASSERT(batch.position == at);
    SHIM_ASSERT(batch.partition == index && batch.topic_index == topic.index);
    SHIM_ASSERT(batch.topic_pin == topic.pin);
    SHIM_ASSERT(batch.state != Batch::State::Settled);
    SHIM_ASSERT((batch.state == Batch::State::Open) == (&batch == open_batch));

    is_past_unsent |= at == unsent;
    if (batch.state == Batch::State::InFlight) {
      SHIM_ASSERT(!is_past_unsent);
      in_flight++;
    }
    SHIM_ASSERT(!(is_past_numbered && batch.has_sequence()));
    is_past_numbered |= !batch.has_sequence();
  }
  SHIM_ASSERT(is_past_unsent || unsent == batches.end());
  SHIM_ASSERT(open_batch == nullptr || open_batch == batches.back().get());
  SHIM_ASSERT(in_flight <= requests_in_flight);
}

}  // namespace shim

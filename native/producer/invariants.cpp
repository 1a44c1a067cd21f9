// The part of `Producer` that checks its own state, for the simulator.
#include "producer/producer.h"

namespace shim {
namespace {

// Calls `visit(batch)` for every batch that is in memory and has no outcome yet.
template <class Visit>
void for_each_unsettled_batch(const Topics& topics, Visit visit) {
  for (const auto& topic : topics.all()) {
    for (const WaitingChunk& chunk : topic->waiting) visit(*chunk.batch);
    for (const auto& partition : topic->partitions) {
      for (const BatchPtr& batch : partition->batches) visit(*batch);
    }
  }
}

}  // namespace

void Producer::check_invariants() const {
  const Handles& handles = context_.handles;
  handles.check_invariants();
  context_.pool.check_invariants();
  // A failed allocation may have cut short a change to any of the rest.
  if (has_broken_down()) return;
  topics_.check_invariants();
  metadata_.check_invariants();
  sender_.check_invariants();
  intake_.check_invariants();
  rings_.check_invariants();
  front_->check_invariants();

  std::vector<Load> in_memory(handles.size());
  size_t batch_bytes = 0;
  for_each_unsettled_batch(topics_, [&](const Batch& batch) {
    batch_bytes += batch.metered_bytes;
    if (!batch.mixed) return in_memory.at(batch.first_sender) += load_of(batch);
    batch.for_each_message([&](const Message& message, size_t /*index*/) {
      in_memory.at(message.ticket.sender) += load_of(message);
    });
  });
  // Reports and requests also keep batches in memory, so the pool may count more.
  SHIM_ASSERT(batch_bytes <= context_.pool.used_bytes());
  for (size_t id = 0; id < handles.size(); id++) {
    const Load counted = handles[static_cast<HandleId>(id)].unsettled;
    in_memory[id].messages += front_->count_only_on_disk(static_cast<HandleId>(id));
    SHIM_ASSERT(in_memory[id] == counted);
  }
}

}  // namespace shim

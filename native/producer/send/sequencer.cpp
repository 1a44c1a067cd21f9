#include "producer/send/sequencer.h"

namespace shim {
namespace {

// A broker forgets an idle producer: by default after a day, but that is a setting.
constexpr Micros kStateTrustedFor = 60 * kSecond;

// Brokers find duplicates only within an epoch, so a batch that may be stored must keep its number;
// and one that was overtaken would land out of order.
bool must_keep_number(const Batch& batch) { return batch.possibly_persisted() || batch.overtaken; }

// The end of the batches that cannot be renumbered, and of those before them.
BatchList::iterator end_of_pinned(Partition& partition) {
  auto end = partition.batches.begin();
  for (auto at = end; at != partition.batches.end() && (*at)->has_sequence(); ++at) {
    if (must_keep_number(**at)) end = std::next(at);
  }
  return end;
}

}  // namespace

void Sequencer::recover(Partition& partition) {
  Sequencing& state = partition.sequencing;
  if (state.refusal != Code::NoError) {
    give_up_on_old_numbers(partition, std::exchange(state.refusal, Code::NoError));
  }
  // Pinned batches are sent again as they are, to learn their fate under the old epoch.
  if (!state.gap || end_of_pinned(partition) != partition.batches.begin()) return;
  for (const BatchPtr& batch : partition.batches) {
    if (!batch->has_sequence()) break;
    batch->header.base_sequence = -1;
  }
}

void Sequencer::give_up_on_old_numbers(Partition& partition, Code error) {
  if (context_.settings.gapless && !partition.sequencing.gap) {
    context_.raise_fatal(error, "The broker has lost track of what was written to " +
                                    partition.topic.name + " [" + std::to_string(partition.index) +
                                    "]");
  }
  partition.sequencing.gap = true;
  const auto end = end_of_pinned(partition);
  while (partition.batches.begin() != end) {
    backlog_.fail(partition, *partition.batches.front(), error);
  }
}

// A broker new to this producer accepts any first sequence, so a second batch could overtake a
// refused first one. Pipeline only after this leader has acknowledged a batch of this epoch.
size_t Sequencer::in_flight_max(const Partition& partition) const {
  const Sequencing& state = partition.sequencing;
  return !state.gap && context_.now < state.pipelining_until ? kBatchesRemembered : 1;
}

bool Sequencer::can_number(Partition& partition, const Batch& next) {
  if (next.has_sequence()) return true;
  const Sequencing& state = partition.sequencing;
  if (state.gap && state.identity == session_.identity() && partition.requests_in_flight == 0) {
    session_.renew_identity();
  }
  if (!session_.identity().valid()) return false;
  if (state.identity == session_.identity()) return !state.gap;
  return partition.requests_in_flight == 0;
}

void Sequencer::number(Partition& partition, Batch& batch) {
  if (batch.has_sequence()) return;
  Sequencing& state = partition.sequencing;
  if (state.identity != session_.identity()) state = {.identity = session_.identity()};
  batch.header.producer = state.identity;
  batch.header.transactional = context_.settings.transactional_id.has_value();
  batch.header.base_sequence = state.next;
  state.next = advance_sequence(state.next, batch.header.record_count);
}

void Sequencer::acknowledged(Partition& partition) {
  if (partition.in_flight_to == partition.leader) {
    partition.sequencing.pipelining_until = context_.now + kStateTrustedFor;
  }
}

bool Sequencer::refused(Partition& partition, const Batch& batch, Code error) {
  if (partition.batches.begin() != batch.position) return true;
  partition.sequencing.refusal = error;
  return partition.sequencing.gap;
}

}  // namespace shim

#include "producer/send/sequencer.h"

#include "producer/spool/hooks.h"

namespace shim {
namespace {

// A broker forgets an idle producer: by default after a day, but that is a setting.
constexpr Micros kStateTrustedFor = 60 * kSecond;

// A request that was given up on may still arrive for as long as a broker keeps an idle connection.
constexpr Micros kRequestLifeMax = 600 * kSecond;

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

void clear_numbers(Partition& partition) {
  for (const BatchPtr& batch : partition.batches) {
    if (!batch->has_sequence()) break;
    batch->header.base_sequence = -1;
    batch->inherited = nullptr;
    batch->number_receipt = 0;
  }
}

}  // namespace

void Sequencer::recover(Partition& partition) {
  Sequencing& state = partition.sequencing;
  if (std::exchange(state.restart_planned, false) && can_restart(partition)) {
    clear_numbers(partition);
    state.refusal = Code::NoError;
    state.next = 0;
    state.deleted_until = state.end_offset;
  }
  if (state.refusal != Code::NoError) {
    give_up_on_old_numbers(partition, std::exchange(state.refusal, Code::NoError));
  }
  // Pinned batches are sent again as they are, to learn their fate under the old epoch.
  if (state.gap && end_of_pinned(partition) == partition.batches.begin()) clear_numbers(partition);
  if (!partition.batches.empty() && partition.batches.front()->inherited) inherit_number(partition);
}

// It goes alone, to learn its fate under the earlier producer's id.
void Sequencer::inherit_number(Partition& partition) {
  Batch& batch = *partition.batches.front();
  if (batch.has_sequence() || !session_.identity().valid()) return;
  if (context_.spool->is_recognisable(partition, *batch.inherited)) {
    batch.header.producer = batch.inherited->producer;
    batch.header.base_sequence = batch.inherited->base_sequence;
    batch.outcome.persisted = Persisted::Possibly;
  } else {
    context_.spool->may_repeat(batch);
    batch.inherited = nullptr;
  }
}

// A spool would rather repeat a message than lose it. False if some are out of order for good.
bool Sequencer::risk_repeats(Partition& partition) {
  for (const BatchPtr& batch : partition.batches) {
    if (!batch->has_sequence()) break;
    if (batch->overtaken || !batch->possibly_persisted()) continue;
    context_.spool->may_repeat(*batch);
    batch->outcome.persisted = Persisted::No;
  }
  return end_of_pinned(partition) == partition.batches.begin();
}

// The epoch stays, so nothing that has one of the old numbers may be in the log or on its way.
bool Sequencer::can_restart(Partition& partition) const {
  const Sequencing& state = partition.sequencing;
  return !state.gap && context_.now >= state.stray_request_until &&
         end_of_pinned(partition) == partition.batches.begin();
}

bool Sequencer::plan_restart(Partition& partition, int64_t log_start_offset) {
  Sequencing& state = partition.sequencing;
  const bool all_deleted = state.end_offset > 0 && state.end_offset <= log_start_offset;
  state.restart_planned =
      state.refusal == Code::UnknownProducerId && all_deleted && can_restart(partition);
  return state.restart_planned;
}

bool Sequencer::mistaken_for_deleted(const Partition& partition, int64_t base_offset) {
  return base_offset >= 0 && base_offset < partition.sequencing.deleted_until;
}

void Sequencer::disown_numbers(Partition& partition) {
  if (!partition.batches.empty() && partition.batches.front()->has_sequence()) {
    partition.sequencing.refusal = Code::InconsistentClusterId;
  }
}

void Sequencer::give_up_on_old_numbers(Partition& partition, Code error) {
  const bool foreseen = partition.sequencing.gap && error != Code::InconsistentClusterId;
  const bool is_mended = context_.spool != nullptr && risk_repeats(partition);
  if (context_.settings.gapless && !foreseen && !is_mended) {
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

void Sequencer::note_unanswered(Partition& partition) {
  partition.sequencing.stray_request_until = context_.now + kRequestLifeMax;
}

void Sequencer::acknowledged(Partition& partition, const Batch& batch) {
  const int64_t offset = batch.outcome.base_offset;
  partition.sequencing.end_offset = offset < 0 ? 0 : offset + batch.header.record_count;
  if (partition.in_flight_to == partition.leader && !batch.inherited) {
    partition.sequencing.pipelining_until = context_.now + kStateTrustedFor;
  }
}

bool Sequencer::refused(Partition& partition, const Batch& batch, Code error) {
  if (partition.batches.begin() != batch.position) return true;
  partition.sequencing.refusal = error;
  return partition.sequencing.gap;
}

}  // namespace shim

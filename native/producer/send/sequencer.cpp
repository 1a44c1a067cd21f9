#include "producer/send/sequencer.h"

#include "producer/send/storage_proof.h"

namespace shim {
namespace {

// A broker forgets an idle producer, by default after a day. That time can be set lower, so
// pipelining stops this long after the last acknowledgement.
constexpr Micros kStateTrustedFor = 60 * kSecond;

// A request that was given up on may still arrive for as long as a broker keeps an idle connection.
constexpr Micros kRequestLifeMax = 600 * kSecond;

// A broker that refuses this many fresh numbers for one batch is taken to refuse all numbers.
constexpr int64_t kNumbersRefusedMax = 10;

// Whether a batch is pinned to its number. Brokers find duplicates only within an epoch, so a batch
// that may be stored could be doubled under a new number. A batch that was overtaken would be
// stored out of order.
bool must_keep_number(const Batch& batch) {
  return batch.sequence_status.in_doubt || batch.sequence_status.overtaken;
}

bool disowns_producer_id(Code error) {
  return error == Code::InvalidProducerIdMapping || error == Code::InvalidProducerEpoch ||
         error == Code::ProducerFenced;
}

// The position after the last pinned batch. No batch before that position may be renumbered.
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
    batch->header.producer = {};
    batch->header.base_sequence = -1;
    batch->sequence_status = {};
    batch->inherited = nullptr;
    batch->number_receipt = 0;
  }
}

}  // namespace

void Sequencer::recover(Partition& partition) {
  SHIM_ASSERT(partition.requests_in_flight == 0);
  Sequencing& state = partition.sequencing;
  if (std::exchange(state.restart_planned, false) && can_restart(partition)) {
    clear_numbers(partition);
    state.refusal = Code::NoError;
    state.next = 0;
    state.deleted_until = state.end_offset;
  }
  inherit_number(partition);
  if (state.refusal == Code::NoError && storage_proof::is_awaited_in_vain(partition))
    state.refusal = Code::OutOfOrderSequenceNumber;
  if (state.refusal != Code::NoError) {
    give_up_on_old_numbers(partition, std::exchange(state.refusal, Code::NoError));
  }
  // Pinned batches are first sent again unchanged, to learn whether the old epoch stored them.
  if (state.gap && end_of_pinned(partition) == partition.batches.begin()) clear_numbers(partition);
  inherit_number(partition);
}

// An inherited batch goes alone, to learn its fate under the earlier producer's id.
void Sequencer::inherit_number(Partition& partition) {
  const auto first = storage_proof::first_to_send(partition);
  if (first == partition.batches.end() || !(*first)->inherited || (*first)->has_sequence()) return;
  Batch& batch = **first;
  const bool is_numbered = numbers_batches_of(partition);
  if (is_numbered && !session_.identity().valid()) return;
  if (is_numbered && context_.journal->is_recognisable(partition.topic, *batch.inherited)) {
    batch.header.producer = batch.inherited->producer;
    batch.header.base_sequence = batch.inherited->base_sequence;
    batch.note_possibly_persisted();
  } else {
    context_.journal->announce_repeat(batch);
    batch.inherited = nullptr;
  }
}

// Unpins batches, so that they take new numbers and may be doubled. False if some must stay pinned:
// only under `Idempotence::Auto`, or with a spool, may a batch be sent after a later batch.
bool Sequencer::risk_repeats(Partition& partition, Code error) {
  const bool may_reorder = prefers_repeat_to_failure() && !context_.settings.gapless;
  for (const BatchPtr& batch : partition.batches) {
    if (!batch->has_sequence()) break;
    if (!must_keep_number(*batch) || (batch->sequence_status.overtaken && !may_reorder)) continue;
    log_repeat(partition, *batch, error);
    batch->sequence_status = {};
  }
  return end_of_pinned(partition) == partition.batches.begin();
}

void Sequencer::log_repeat(const Partition& partition, const Batch& batch, Code error) {
  if (context_.journal->announce_repeat(batch)) return;
  const char* order = batch.sequence_status.overtaken ? ", behind later ones" : "";
  context_.log(kLogWarning, "IDEMPOTENCE",
               std::to_string(batch.count()) + " message(s) may repeat in " + partition.name() +
                   ": the broker cannot tell whether it has them (" + code_text(error) +
                   "), so they are sent again" + order);
}

// A restart from sequence 0 keeps the epoch. So no batch with an old number may be in the log or
// still reach the broker, where it could be confused with a new batch.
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
  const bool is_mended = prefers_repeat_to_failure() && risk_repeats(partition, error);
  if (context_.settings.gapless && !foreseen && !is_mended) {
    context_.raise_fatal(error,
                         "The broker has lost track of what was written to " + partition.name());
  }
  partition.sequencing.gap = true;
  const auto end = end_of_pinned(partition);
  while (partition.batches.begin() != end) {
    queues_.fail(partition, *partition.batches.front(), error);
  }
}

bool Sequencer::wants_numbers(const Partition& partition) const {
  const std::optional<SendSettings>& spooled = partition.spooled_settings;
  return partition.settings().acks == -1 && (context_.settings.idempotence != Idempotence::Off ||
                                             (spooled && spooled->idempotence != Idempotence::Off));
}

bool Sequencer::numbers_batches_of(const Partition& partition) const {
  return session_.is_numbering() && wants_numbers(partition) && !partition.topic.refuses_numbers;
}

// A broker new to this producer accepts any first sequence, so a second batch could overtake a
// refused first one. Pipeline only after this leader has acknowledged a batch of this epoch.
size_t Sequencer::in_flight_max(const Partition& partition) const {
  if (!numbers_batches_of(partition)) {
    // Where the cluster refuses numbers, order is kept only with one batch in flight.
    const bool has_fallen_back = is_auto() && wants_numbers(partition);
    return has_fallen_back || partition.batches.front()->has_sequence() ? 1 : SIZE_MAX;
  }
  const Sequencing& state = partition.sequencing;
  return !state.gap && context_.now < state.pipelining_until ? kBatchesRemembered : 1;
}

bool Sequencer::can_number(Partition& partition, const Batch& next) {
  if (next.has_sequence()) return true;
  const Sequencing& state = partition.sequencing;
  if (state.gap && state.identity == session_.identity() && partition.requests_in_flight == 0) {
    session_.renew_identity();
  }
  if (wants_numbers(partition)) session_.expect_message(partition.settings());
  if (!numbers_batches_of(partition)) return true;
  if (!session_.identity().valid()) return false;
  if (state.identity == session_.identity()) return !state.gap;
  return partition.requests_in_flight == 0;
}

void Sequencer::number(Partition& partition, Batch& batch) {
  if (batch.has_sequence()) return;
  Sequencing& state = partition.sequencing;
  if (!numbers_batches_of(partition)) {
    state.pipelining_until = 0;  // If numbering resumes, nothing may overtake this batch's retry.
    return;
  }
  SHIM_ASSERT(session_.identity().valid());
  if (state.identity != session_.identity()) state = {.identity = session_.identity()};
  batch.header.producer = state.identity;
  batch.header.transactional = context_.settings.transactional_id.has_value();
  batch.header.base_sequence = state.next;
  state.next = advance_sequence(state.next, batch.header.record_count);
}

void Sequencer::note_unanswered(Partition& partition) {
  partition.sequencing.stray_request_until = context_.now + kRequestLifeMax;
}

void Sequencer::acknowledged(Partition& partition, const Batch& batch, int64_t base_offset) {
  const int64_t unix_ms = 1000 * context_.settings.unix_seconds();
  if (partition.batches.begin() != batch.position)
    storage_proof::draw_from(partition, batch, base_offset, unix_ms);
  const int64_t timestamp_ms = batch.outcome.log_append_time_ms >= 0
                                   ? batch.outcome.log_append_time_ms
                                   : batch.header.max_timestamp_ms;
  partition.sequencing.max_timestamp_ms = timestamp_ms;
  const int64_t offset = batch.outcome.base_offset;
  partition.sequencing.end_offset = offset < 0 ? 0 : offset + batch.header.record_count;
  // After a batch with old timestamps the broker may forget this producer at any moment.
  if (!storage_proof::is_remembered(timestamp_ms, unix_ms)) {
    partition.sequencing.pipelining_until = 0;
  } else if (partition.in_flight_to == partition.leader && !batch.inherited) {
    partition.sequencing.pipelining_until = context_.now + kStateTrustedFor;
  }
}

bool Sequencer::is_mended_by_renumbering(const Batch& batch, Code error) const {
  if (!batch.has_sequence() || context_.settings.transactional_id) return false;
  // Event Hubs answers this after a timeout.
  if (error == Code::InvalidProducerIdMapping) return true;
  if (error == Code::InvalidProducerEpoch && context_.journal->keeps_messages()) return true;
  if (disowns_producer_id(error)) return is_auto() || batch.inherited;
  return is_auto() &&
         (error == Code::UnsupportedForMessageFormat || error == Code::ClusterAuthorizationFailed);
}

bool Sequencer::refused(Partition& partition, Batch& batch, Code error) {
  if (error == Code::OutOfOrderSequenceNumber && storage_proof::await_from_next(partition, batch)) {
    context_.debug(Debug::Eos, "PROOF", [&] {
      return partition.name() + ": The broker does not recognise sequence " +
             std::to_string(batch.header.base_sequence) +
             ", so the next batch must prove it stored";
    });
    return true;
  }
  if (storage_proof::first_to_send(partition) != batch.position) return true;
  partition.sequencing.refusal = error;

  if (disowns_producer_id(error) && batch.header.producer.id == session_.identity().id)
    session_.discard_identity();
  if (!batch.sequence_status.in_doubt) batch.numbers_refused++;
  if (error == Code::ClusterAuthorizationFailed) {
    session_.stop_numbering(error);
  } else if (is_auto() && (error == Code::UnsupportedForMessageFormat ||
                           batch.numbers_refused >= kNumbersRefusedMax)) {
    stop_numbering(partition.topic, error);
  }
  return partition.sequencing.gap;
}

void Sequencer::stop_numbering(Topic& topic, Code cause) {
  topic.refuses_numbers = true;
  if (std::exchange(has_logged_unnumbered_topic_, true)) return;
  context_.log(kLogWarning, "IDEMPOTENCE",
               "Topic " + topic.name + " takes no idempotent writes (" + code_text(cause) +
                   "). Messages for such a topic are still sent in order, but a retry can "
                   "duplicate them");
}

}  // namespace shim

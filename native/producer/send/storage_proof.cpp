#include "producer/send/storage_proof.h"

namespace shim::storage_proof {
namespace {

// A broker forgets a producer a day, by default, after the timestamp of its last batch.
constexpr int64_t kRememberedForMs = int64_t{12} * 3600 * 1000;

// That day is a setting, which some clusters lower to minutes.
constexpr int64_t kSurelyRememberedForMs = int64_t{5} * 60 * 1000;

bool follows(const Batch& batch, ProducerIdentity producer, int32_t base_sequence) {
  const BatchHeader& header = batch.header;
  return batch.has_sequence() && header.producer == producer &&
         advance_sequence(header.base_sequence, header.record_count) == base_sequence;
}

bool can_prove(const Batch& next, const Batch& batch) {
  return next.sequence_status.in_doubt &&
         follows(batch, next.header.producer, next.header.base_sequence);
}

}  // namespace

BatchList::iterator first_to_send(Partition& partition) {
  return std::ranges::find_if(
      partition.batches, [](const BatchPtr& one) { return !one->sequence_status.awaits_proof; });
}

bool await_from_next(Partition& partition, Batch& batch) {
  SequenceStatus& status = batch.sequence_status;
  const auto after = std::next(batch.position);
  if (first_to_send(partition) != batch.position || !status.in_doubt || status.overtaken ||
      after == partition.batches.end()) {
    return false;
  }
  // An inherited batch takes its old number only when its turn comes.
  const auto& inherited = (*after)->inherited;
  status.awaits_proof =
      can_prove(**after, batch) ||
      (inherited && follows(batch, inherited->producer, inherited->base_sequence));
  return status.awaits_proof;
}

bool is_awaited_in_vain(Partition& partition) {
  const auto witness = first_to_send(partition);
  if (witness == partition.batches.begin()) return false;
  return witness == partition.batches.end() || !can_prove(**witness, **std::prev(witness));
}

bool is_remembered(int64_t timestamp_ms, int64_t unix_ms) {
  return timestamp_ms >= unix_ms - kRememberedForMs;
}

// The witness is the later batch that the broker has acknowledged. A broker that has forgotten the
// producer takes any sequence, and then the witness proves nothing. Only the timestamps can rule
// that out. Offsets cannot, as another producer's records may lie where the earlier batches would.
// Nor can a refusal of those batches, as the broker may know the producer from the witness alone.
void draw_from(Partition& partition, const Batch& witness, int64_t base_offset, int64_t unix_ms) {
  int64_t records = 0;
  int64_t oldest_timestamp_ms = partition.sequencing.max_timestamp_ms;
  bool were_refused = true;
  auto first = witness.position;
  for (; first != partition.batches.begin(); --first) {
    const Batch& earlier = **std::prev(first);
    const BatchHeader& later = (*first)->header;
    if (earlier.sequence_status.overtaken || !follows(earlier, later.producer, later.base_sequence))
      break;
    if (!earlier.sequence_status.in_doubt) return;
    were_refused &= earlier.sequence_status.awaits_proof;
    records += earlier.header.record_count;
    if (!partition.topic.uses_log_append_time || earlier.inherited)
      oldest_timestamp_ms = std::min(oldest_timestamp_ms, earlier.header.max_timestamp_ms);
  }
  // An earlier producer's batches may be in the log ahead of all that this producer has written.
  const Sequencing& own = partition.sequencing;
  int64_t offset = witness.inherited && own.identity.valid() ? 0 : own.end_offset;
  const bool is_contiguous = base_offset == offset + records;
  if (base_offset < offset + records || !is_remembered(oldest_timestamp_ms, unix_ms)) return;
  // A cluster may forget sooner than by default. So unless the offsets agree, a batch that is not
  // new and has yet to be refused is left to its own retry.
  const bool is_new = oldest_timestamp_ms >= unix_ms - kSurelyRememberedForMs;
  if (!is_new && !is_contiguous && !were_refused) return;

  // If other producers have written in between, the batches' offsets are unknown.
  for (; first != witness.position; ++first) {
    (*first)->sequence_status.proven_offset = is_contiguous ? offset : kNoOffset;
    offset += (*first)->header.record_count;
  }
}

}  // namespace shim::storage_proof

// Proves that a batch is in the log when the broker no longer recognises the batch as a duplicate.
//
// After a clean restart a broker remembers only each producer's last batch. The broker refuses a
// retry of an earlier batch as out of order, although that batch is stored. But a broker that knows
// a producer takes batches only in sequence, so an acknowledged batch proves that the batches
// before it are stored.
#pragma once

#include "producer/state/topic.h"

namespace shim::storage_proof {

// Whether a broker still knows a producer whose last batch has that timestamp.
bool is_remembered(int64_t timestamp_ms, int64_t unix_ms);

// The partition's oldest batch that is not waiting for proof from a later batch.
BatchList::iterator first_to_send(Partition& partition);

// For a batch that was refused as out of order. True if the batch now waits for the next batch's
// answer.
bool await_from_next(Partition& partition, Batch& batch);

// Whether batches wait for a proof that no batch can give any longer.
bool is_awaited_in_vain(Partition& partition);

// Marks the batches that an acknowledgement of `witness` proves to be stored. Call it before the
// partition's sequencing takes note of that acknowledgement.
void draw_from(Partition& partition, const Batch& witness, int64_t base_offset, int64_t unix_ms);

}  // namespace shim::storage_proof

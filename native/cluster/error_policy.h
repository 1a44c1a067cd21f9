#pragma once

#include "runtime/batch.h"

namespace shim {

enum class Action : uint8_t {
  Done,
  Retry,
  Reroute,     // Refresh metadata and retry. Nothing was tried, so no retry is spent.
  Split,       // Halve the batch; a lone record fails.
  Isolate,     // A record is invalid: fail it, and send the others again.
  Resequence,  // The broker would not take the sequence number.
  Fail,
  FailFatally,  // Only under `Idempotence::On`.
};

struct ErrorPolicy {
  Code code;
  Action action;
  Persisted persisted;  // By this attempt. A later attempt never turns "Possibly" back into "No".
  bool refresh_metadata = false;
};

// What the answer to a Produce request, or its absence, means for a batch.
ErrorPolicy produce_error_policy(Code code);

// Whether Kafka also gives this error after an append, when the leader loses the partition while it
// waits for the replicas. With any other refusal, an offset in the reply means nothing.
bool may_follow_append(Code code);

}  // namespace shim

#pragma once

#include "producer/producer.h"

namespace shim::samples {

// Makes a transactional call as the owner, with a timeout of zero.
inline TransactionCalls::Answer try_call(Producer& producer, TransactionCall call,
                                         TxnOffsetCommitRequest offsets = {}) {
  TransactionCalls& calls = producer.transactions();
  if (TransactionCalls::Answer conflict = calls.start(kOwner, call, std::move(offsets)))
    return conflict;
  TransactionCalls::Answer answer = calls.ask();
  calls.end(kOwner, true);
  return answer;
}

}  // namespace shim::samples

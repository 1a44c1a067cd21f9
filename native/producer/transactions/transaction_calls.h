#pragma once

#include "producer/reports/producer_context.h"
#include "producer/transactions/transactional_session.h"

namespace shim {

// The transactional calls of all handles. A handle calls `start`, then `ask` after each wake until
// there is an answer or its time is up, and then `end`.
//
// Only one call waits at a time. If a second call could end the transaction meanwhile, the waiting
// call would get the outcome of the next transaction.
class TransactionCalls {
 public:
  using Answer = TransactionalSession::Answer;
  using Thread = uintptr_t;  // Any number that tells callers' threads apart.

  // `session` is null without a transactional id. `expedite` ends the lingering of what is queued.
  TransactionCalls(ProducerContext& context, TransactionalSession* session,
                   std::function<void()> expedite)
      : context_(context), session_(session), expedite_(std::move(expedite)) {}

  // Returns a conflict, and starts nothing, if another call is in progress.
  Answer start(HandleId handle, TransactionCall call, TxnOffsetCommitRequest offsets = {},
               Thread thread = 0);

  Answer ask();

  // If the answer was not returned to the program, as when a callback throws, the same handle gets
  // it again by repeating the call before any other call is made.
  void end(HandleId handle, bool was_returned);

  void forget(HandleId handle);

  // An awaited send failed while it waited for queue room, so an open transaction must abort.
  void waiting_send_failed(Code error);

 private:
  struct Call {
    HandleId handle = kOwner;
    TransactionCall kind = TransactionCall::Init;
    std::optional<TxnOffsetCommitRequest> offsets;  // Until passed to the session.
    Answer answer;
  };

  Answer proceed();
  Answer begin();
  Answer commit();
  Answer abort();

  ProducerContext& context_;
  TransactionalSession* session_;
  std::function<void()> expedite_;
  Call last_;
  Thread thread_ = 0;
  bool in_progress_ = false;
  int64_t transactions_begun_ = 0;
  // The transaction that each handle's unfinished commit was meant for.
  std::map<HandleId, int64_t> unanswered_commits_;
};

}  // namespace shim

#pragma once

#include "producer/reports/producer_context.h"
#include "producer/transactions/transactional_session.h"

namespace shim {

// The transactional calls of all handles. A call is started, asked about after each signal until
// it has an answer or its caller gives up, and then ended.
//
// One call waits at a time. If another could end its transaction meanwhile, it would answer for
// the next one.
class TransactionCalls {
 public:
  using Answer = TransactionalSession::Answer;
  using Thread = uintptr_t;  // Any number that tells callers' threads apart.

  // `session` is null without a transactional id. `expedite` ends the lingering of what is queued.
  TransactionCalls(ProducerContext& context, TransactionalSession* session,
                   std::function<void()> expedite)
      : context_(context), session_(session), expedite_(std::move(expedite)) {}

  // Answers only if another call is in progress, and then nothing has started.
  Answer start(HandleId handle, TransactionCall call, TxnOffsetCommitRequest offsets = {},
               Thread thread = 0);

  Answer ask();

  // An answer that the caller was not told, as when a callback throws, is given again if the same
  // handle repeats the call before any other is made.
  void end(HandleId handle, bool was_told);

  void forget(HandleId handle);

  // A message that its handle held back for want of room will never be queued.
  void waiting_send_failed(Code error);

 private:
  struct Call {
    HandleId handle = kOwner;
    TransactionCall kind = TransactionCall::Init;
    std::optional<TxnOffsetCommitRequest> offsets;  // Until the session has them.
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
  std::map<HandleId, int64_t> unanswered_commits_;  // Which transaction each was meant for.
};

}  // namespace shim

#include "producer/transactions/transaction_calls.h"

namespace shim {
namespace {

constexpr std::array kCallNames{"rd_kafka_init_transactions", "rd_kafka_begin_transaction",
                                "rd_kafka_send_offsets_to_transaction",
                                "rd_kafka_commit_transaction", "rd_kafka_abort_transaction"};

// A conflict is retriable if the other call is the same call, or is on another thread, where it
// ends by itself. Retrying against a different call of this thread would only block that call.
TransactionResult conflict_with(TransactionCall other, TransactionCall call, bool same_thread) {
  const std::string name = kCallNames.at(static_cast<size_t>(other));
  return {{other == call ? Code::LocalPrevInProgress : Code::LocalConflict,
           name + " is still in progress"},
          other == call || !same_thread ? TransactionErrorKind::Retriable
                                        : TransactionErrorKind::Plain};
}

}  // namespace

TransactionCalls::Answer TransactionCalls::start(HandleId handle, TransactionCall call,
                                                 TxnOffsetCommitRequest offsets, Thread thread) {
  if (in_progress_) return conflict_with(last_.kind, call, thread == thread_);
  thread_ = thread;
  const bool is_repeat = last_.answer && last_.handle == handle && last_.kind == call;
  if (!is_repeat) last_ = {handle, call, std::move(offsets)};
  in_progress_ = true;
  return std::nullopt;
}

TransactionCalls::Answer TransactionCalls::ask() {
  if (!last_.answer) last_.answer = proceed();
  return last_.answer;
}

void TransactionCalls::end(HandleId handle, bool was_returned) {
  if (last_.handle != handle) return;
  in_progress_ = false;
  if (was_returned) last_.answer.reset();
}

void TransactionCalls::forget(HandleId handle) {
  end(handle, true);
  unanswered_commits_.erase(handle);
}

void TransactionCalls::waiting_send_failed(Code error) {
  if (session_ != nullptr) session_->waiting_send_failed(error);
}

TransactionCalls::Answer TransactionCalls::proceed() {
  if (context_.ending.is_shut_down()) return TransactionResult{{Code::LocalDestroy, ""}};
  if (session_ == nullptr)
    return TransactionResult{{Code::LocalNotConfigured, "Transactions need `transactional.id`"}};
  switch (last_.kind) {
    case TransactionCall::Init:
      return session_->init();
    case TransactionCall::Begin:
      return begin();
    case TransactionCall::SendOffsets:
      if (auto offsets = std::exchange(last_.offsets, std::nullopt)) {
        if (Answer refusal = session_->send_offsets(std::move(*offsets))) return refusal;
      }
      return session_->offsets_sent();
    case TransactionCall::Commit:
      return commit();
    case TransactionCall::Abort:
      break;
  }
  return abort();
}

TransactionCalls::Answer TransactionCalls::begin() {
  Answer answer = session_->begin();
  if (answer && !answer->failure) {
    transactions_begun_++;
    unanswered_commits_.erase(last_.handle);
  }
  return answer;
}

// A commit that timed out is resumed by a second call, which must not commit a later transaction.
// The handle's sends that wait for room belong to the transaction, so the commit waits for them.
TransactionCalls::Answer TransactionCalls::commit() {
  const auto meant = unanswered_commits_.try_emplace(last_.handle, transactions_begun_).first;
  Answer answer;
  if (meant->second != transactions_begun_) {
    answer = TransactionResult{
        {Code::LocalState,
         "Cannot resume the commit: another handle has ended that transaction and begun a "
         "new one"}};
  } else if (context_.handles[last_.handle].waiting_sends == 0) {
    answer = session_->commit();
  }
  if (answer) {
    unanswered_commits_.erase(meant);
  } else {
    expedite_();
  }
  return answer;
}

TransactionCalls::Answer TransactionCalls::abort() {
  Answer answer = session_->abort();
  if (!answer || !answer->failure) unanswered_commits_.erase(last_.handle);
  return answer;
}

}  // namespace shim

#pragma once

#include "producer/send/session.h"
#include "producer/transactions/transaction.h"

namespace shim {

struct TransactionResult {
  using Kind = TransactionErrorKind;

  Failure failure;
  Kind kind = Kind::Plain;
};

// Transactions, in the classic protocol or, where the cluster has it on, in version 2.
//
// A call that must wait returns no answer, and is made again after each wake until it has an
// answer. The work goes on between calls, so a call that timed out resumes in the same way.
class TransactionalSession final : public Session {
 public:
  using Answer = std::optional<TransactionResult>;

  TransactionalSession(Context& context, Cluster& cluster);

  Answer init();
  Answer begin();
  Answer commit();
  Answer abort();

  // Takes the group's fields and the offsets. Returns only a refusal: `offsets_sent` gives the
  // outcome.
  Answer send_offsets(TxnOffsetCommitRequest offsets);
  Answer offsets_sent();

  // An awaited send failed while it waited for queue room, so an open transaction must abort.
  void waiting_send_failed(Code error);

  // As librdkafka's statistics spell it.
  const char* state_name() const;

  bool is_numbering() const override { return true; }
  bool admits(Partition& partition) override;
  void renew_identity() override;
  void retire_identity() override { identity_is_retired_ = true; }
  std::string wait_reason() const override { return coordinators_.wait_reason(); }
  void batch_failed(const Batch& batch) override;
  void reply_lost() override { current_.reply_lost = true; }
  void all_settled() override { coordinators_.schedule(); }
  int16_t produce_version_max() const override;

 private:
  // What the caller has asked for so far.
  enum class State : uint8_t { Uninitialised, Initialising, Ready, Open, Committing, Aborting };
  enum class Renewal : uint8_t { None, Wanted, Required };

  // The caller's side, in transactional_session.cpp.
  void enter(State state);
  Answer refuse(const char* call) const;
  Answer failure_so_far() const;
  void require_abort(Failure cause);

  // The coordinator's side, in transactional_requests.cpp.
  void proceed();
  void request_identity(Link& link);
  void add_partitions(Link& link);
  void add_group(Link& link);
  void commit_offsets();
  void end(Link& link, bool commit);
  void finish();
  bool added(const Api& api, Code error);
  bool succeeded(const Api& api, Code error);
  void raise_fatal(const Api& api, Code error);
  template <class Message>
  Message stamped(Message message = {}) const;

  Coordinators coordinators_;
  State state_ = State::Uninitialised;
  Renewal renewal_ = Renewal::None;
  bool version_2_ = false;
  bool identity_is_retired_ = false;
  Transaction current_;
};

}  // namespace shim

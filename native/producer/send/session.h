#pragma once

#include "cluster/cluster.h"
#include "producer/state/topic.h"

namespace shim {

// The producer's id and epoch, and whether it may send. This base class is the plain producer,
// which has no id. `IdempotentSession` and `TransactionalSession` derive from it.
class Session {
 public:
  explicit Session(Context& context) : context_(context) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // Called when blocked partitions may be able to send. The listener only sets a timer.
  std::function<void()> on_resume;

  // Invalid while there is no producer id to number new batches with.
  ProducerIdentity identity() const { return identity_; }

  // What `produce` answers, if not success.
  Code refusal() const { return refusal_; }

  // After a fatal error, or in a transaction that must abort, nothing queued may be sent.
  bool is_halted() const { return context_.fatal || discarding_; }

  // Whether the partition may send. If not, `on_resume` follows when that may have changed.
  virtual bool admits(Partition& /*partition*/) { return true; }

  // Whether new batches get sequence numbers, or wait for the identity that those need.
  virtual bool is_numbering() const { return false; }

  virtual bool is_awaiting_identity() const { return !identity_.valid(); }

  // Call when a message for a topic with these settings will soon need a producer id.
  virtual void expect_message(const TopicSettings& /*topic*/) {}

  // The cluster refuses numbered batches, so new ones go without numbers.
  virtual void stop_numbering(Code /*cause*/) {}

  // The current identity's numbering has a gap, so new batches need a new epoch or id.
  virtual void renew_identity() {}

  // The producer id can no longer be used, under any epoch.
  virtual void discard_identity() {}

  // The current identity still works, but should be replaced when that disturbs no transaction.
  virtual void retire_identity() { renew_identity(); }

  // Why the session keeps partitions or calls waiting, for the text of a timeout. Empty if that is
  // not known.
  virtual std::string wait_reason() const { return ""; }

  virtual void batch_failed(const Batch& /*batch*/) {}
  virtual void reply_lost() {}
  virtual void all_settled() {}
  virtual int16_t produce_version_max() const { return kProduce.version_max; }

 protected:
  Context& context_;
  ProducerIdentity identity_;
  Code refusal_ = Code::NoError;
  bool discarding_ = false;
};

}  // namespace shim

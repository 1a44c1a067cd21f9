#pragma once

#include "producer/send/session.h"
#include "protocol/transaction_messages.h"

namespace shim {

// Gets a producer id from any broker. Without transactions, the producer raises its own epoch.
//
// Under `Idempotence::Auto` the session asks only once there is a message. If the cluster gives no
// id, the session falls back to unnumbered batches, and asks again every few minutes while there
// are messages.
class IdempotentSession final : public Session {
 public:
  IdempotentSession(Context& context, Cluster& cluster);

  bool is_numbering() const override { return !has_fallen_back_; }
  bool is_awaiting_identity() const override { return wants_identity_ && !has_fallen_back_; }
  void expect_message(const TopicSettings& topic) override;
  void stop_numbering(Code cause) override;
  void renew_identity() override;
  void discard_identity() override;
  std::string wait_reason() const override;

 private:
  bool is_optional() const { return context_.settings.idempotence != Idempotence::On; }
  void request();
  void handle_reply(Code error, const InitProducerIdResponse& reply);
  void handle_refusal(Code error);

  Cluster& cluster_;
  bool wants_identity_ = !is_optional();
  Link* asked_ = nullptr;  // The link whose reply is awaited.
  int64_t failures_ = 0;   // In a row.
  Instant first_failure_at_ = 0;
  Code last_error_ = Code::NoError;
  Instant retry_at_ = 0;
  Timer timer_;

  Micros fallback_after_;  // How long failures may last before the session falls back.
  bool has_fallen_back_ = false;
  bool has_logged_fallback_ = false;
};

}  // namespace shim

#pragma once

#include "producer/send/session.h"
#include "protocol/transaction_messages.h"

namespace shim {

// Gets a producer id from any broker. Without transactions, new epochs are ours to take.
class IdempotentSession final : public Session {
 public:
  IdempotentSession(Context& context, Cluster& cluster);

  void renew_identity() override;
  void discard_identity() override;
  std::string obstacle() const override;

 private:
  void request();
  void handle_reply(Code error, const InitProducerIdResponse& reply);

  Context& context_;
  Cluster& cluster_;
  Link* asked_ = nullptr;  // Whose answer we await.
  int64_t failures_ = 0;
  Code last_error_ = Code::NoError;
  Instant retry_at_ = 0;
  Timer timer_;
};

}  // namespace shim

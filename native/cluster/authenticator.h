#pragma once

#include "protocol/connection_messages.h"
#include "runtime/context.h"

namespace shim {

class Link;

// One link's SASL exchange: after version negotiation, and again before each SASL session ends.
// Meanwhile the link is not up, since a broker disconnects on any other request.
class Authenticator {
 public:
  Authenticator(Context& context, Link& link);

  void begin();

  // The connection has closed.
  void reset();

  bool awaits_kdc() const { return awaits_kdc_; }
  void handle_kdc_answer(const KdcAnswer& answer);

  // What to add to the text of a failure that comes in the middle of a login.
  std::string advice() const;

 private:
  void proceed();
  void handle_handshake(const SaslHandshakeResponse& reply);
  void ask_kdc();
  void send(const std::string& message);
  void handle_challenge(const SaslAuthenticateResponse& reply);
  void finish(int64_t session_lifetime_ms);
  void fail(const std::string& reason);

  Context& context_;
  Link& link_;
  Login login_;  // Of the current exchange or session.
  std::shared_ptr<SaslExchange> exchange_;
  bool awaits_kdc_ = false;  // Meanwhile the exchange belongs to another thread.
  bool in_conversation_ = false;
  Instant last_sent_at_ = 0;
  Instant next_allowed_at_ = 0;
  Timer session_timer_;
  Timer proceed_timer_;
  Timer kdc_timer_;
};

}  // namespace shim

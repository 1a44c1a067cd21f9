#pragma once

#include "runtime/sasl.h"
#include "runtime/timers.h"

namespace shim {

struct Context;

// When to get the next Kerberos ticket, and what to say when that fails.
class TicketRenewal {
 public:
  explicit TicketRenewal(Context& context);

  void ask();
  void handle_answer(const KdcAnswer& answer);

  // Call after a failed login. A broker's key may have changed, and a renewal drops the service
  // tickets that were made for the old key.
  void renew_early();

  // Why there is no valid ticket.
  std::string wait_reason() const;

 private:
  void fail(const std::string& problem);

  Context& context_;
  Instant expires_at_ = 0;
  Instant renewed_at_ = 0;
  bool asking_ = false;
  int64_t failures_ = 0;  // Since there was a valid ticket.
  std::string last_failure_;
  Timer timer_;
};

}  // namespace shim

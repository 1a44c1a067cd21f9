#pragma once

#include <set>

#include "runtime/sasl.h"
#include "runtime/ticket_renewal.h"
#include "runtime/timers.h"

namespace shim {

struct Context;

// What the next authentication will present and, for a token or a ticket, when to fetch another.
class Credentials {
 public:
  explicit Credentials(Context& context);

  // Asks for the first token or ticket, if the mechanism needs one. Call once a handle is open to
  // receive the notice.
  void start_refreshing();

  const Login& login() const { return login_; }

  // False while there is no valid token or ticket. `waiter` then fires when a token or ticket
  // arrives.
  bool ready_or_wake(Timer& waiter);

  // Why there is no valid token or ticket, for the text of a timeout. Empty if there is one.
  std::string wait_reason() const;

  void set_password(std::string username, std::string password);
  void set_token(Login login, Micros lifetime);
  void fail_token(const std::string& reason);
  void handle_ticket(const KdcAnswer& answer);

  // One producer's password or token, for another producer of the same program.
  struct Grant {
    Login login;
    Instant expires_at = kNever;
  };
  Grant grant() const { return {login_, expires_at_}; }

  // The lender does the refreshing from now on. Each producer renews its own Kerberos ticket.
  void borrow(const Grant& grant);

  // A broker refused the login. The token or ticket may have been revoked, so it is replaced early.
  void refused();

  Instant refresh_due() const { return refresh_due_; }

  // True for the one caller that is to fetch a token now. If that caller sets no token and reports
  // no failure, the refresh becomes due again.
  bool claim_refresh();

 private:
  bool uses_tickets() const;
  void wake_waiters();
  void schedule_refresh(Instant due);
  void announce_refresh();

  Context& context_;
  Login login_;
  Instant expires_at_ = kNever;
  Instant set_at_ = 0;
  Instant refresh_due_ = kNever;
  int64_t failures_ = 0;
  std::string last_failure_;
  bool announced_ = false;  // A notice was posted, and no caller has claimed the refresh yet.
  bool claimed_ = false;    // A caller has claimed the refresh, and has not answered yet.
  std::set<Timer*> waiters_;
  Timer refresh_timer_;
  TicketRenewal ticket_renewal_{context_};
};

}  // namespace shim

#include "runtime/credentials.h"

#include "runtime/context.h"

namespace shim {
namespace {

constexpr Backoff kFailureBackoff{500 * kMillisecond, 10 * kSecond};
constexpr Micros kRefreshTimeout = 10 * kSecond;

// Without a pause, a token source that keeps giving a nearly expired token would be asked in a
// loop.
constexpr Micros kRefreshPauseMin = 250 * kMillisecond;

}  // namespace

Credentials::Credentials(Context& context)
    : context_(context),
      login_(context.settings.sasl_login),
      refresh_timer_(context.timers, [this] { announce_refresh(); }) {
  const auto& sasl = context.settings.sasl;
  if (uses_tickets() || (sasl && sasl->uses_tokens())) expires_at_ = 0;
}

bool Credentials::uses_tickets() const {
  return context_.settings.sasl && context_.settings.sasl->uses_tickets();
}

void Credentials::start_refreshing() {
  if (expires_at_ != 0) return;
  if (uses_tickets()) return ticket_renewal_.ask();
  schedule_refresh(context_.now);
  announce_refresh();
}

bool Credentials::ready_or_wake(Timer& waiter) {
  if (context_.now < expires_at_) return true;
  waiters_.insert(&waiter);
  return false;
}

std::string Credentials::wait_reason() const {
  if (context_.now < expires_at_) return "";
  if (uses_tickets()) return ticket_renewal_.wait_reason();
  return failures_ > 0 ? last_failure_ : "No valid OAUTHBEARER token has been set";
}

void Credentials::set_password(std::string username, std::string password) {
  if (uses_tickets()) return;
  login_ = {std::move(username), std::move(password), ""};
}

void Credentials::set_token(Login login, Micros lifetime) {
  login_ = std::move(login);
  set_at_ = context_.now;
  expires_at_ = context_.now + lifetime;
  failures_ = 0;
  context_.debug(Debug::Security, "TOKEN", [&] {
    return "New OAUTHBEARER token, valid for " + std::to_string(lifetime / kMillisecond) + " ms";
  });
  schedule_refresh(context_.now + std::max(lifetime / 5 * 4, kRefreshPauseMin));
  wake_waiters();
}

void Credentials::handle_ticket(const KdcAnswer& answer) {
  ticket_renewal_.handle_answer(answer);
  login_.principal = answer.principal;
  expires_at_ = context_.now + answer.lifetime;
  wake_waiters();
}

void Credentials::borrow(const Grant& grant) {
  if (uses_tickets()) return;
  login_ = grant.login;
  expires_at_ = grant.expires_at;
  refresh_due_ = kNever;
  refresh_timer_.cancel();
  if (context_.now < expires_at_) wake_waiters();
}

void Credentials::wake_waiters() {
  for (Timer* waiter : std::exchange(waiters_, {})) waiter->set_no_later_than(context_.now);
}

void Credentials::fail_token(const std::string& reason) {
  last_failure_ = "Failed to acquire an OAUTHBEARER token: " + reason;
  context_.log(kLogError, "TOKEN", last_failure_);
  context_.post_error(Code::LocalAuthentication, last_failure_);
  schedule_refresh(context_.now + kFailureBackoff.after(++failures_, context_.random));
}

void Credentials::refused() {
  if (uses_tickets()) return ticket_renewal_.renew_early();
  const Instant early = std::max(context_.now, set_at_ + kFailureBackoff.max);
  const bool refreshing = claimed_ || failures_ > 0;
  if (refresh_due_ != kNever && !refreshing && early < refresh_due_) schedule_refresh(early);
}

bool Credentials::claim_refresh() {
  if (context_.now < refresh_due_) return false;
  schedule_refresh(context_.now + kRefreshTimeout);
  return claimed_ = true;
}

void Credentials::schedule_refresh(Instant due) {
  if (std::exchange(announced_, false)) context_.withdraw(Notice::Kind::TokenRefresh);
  claimed_ = false;
  refresh_due_ = due;
  refresh_timer_.set(due);
}

void Credentials::announce_refresh() {
  const bool needed = context_.has_unsettled_messages();
  if (context_.now >= expires_at_ && (announced_ ? needed : claimed_)) {
    context_.log(kLogWarning, "TOKEN",
                 announced_
                     ? "No valid OAUTHBEARER token: set one, or poll for the refresh callback"
                     : "No valid OAUTHBEARER token: the last refresh has not set one");
  }
  if (!std::exchange(announced_, true)) {
    context_.post({Notice::Kind::TokenRefresh, 0, "", ""});
  }
  refresh_timer_.set(context_.now + kRefreshTimeout);
}

}  // namespace shim

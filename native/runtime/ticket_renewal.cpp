#include "runtime/ticket_renewal.h"

#include "runtime/context.h"

namespace shim {
namespace {

constexpr Backoff kTicketBackoff{500 * kMillisecond, 10 * kSecond};

}  // namespace

TicketRenewal::TicketRenewal(Context& context)
    : context_(context), timer_(context.timers, [this] {
        if (!std::exchange(asking_, false)) return ask();
        const Micros waited = context_.settings.connection_setup_timeout;
        fail("the KDC has not answered within " + std::to_string(waited / kMillisecond) + " ms");
      }) {}

void TicketRenewal::ask() {
  context_.commands.emplace_back(
      AskKdc{AskKdc::kRenewal, [sasl = context_.settings.sasl] { return sasl->renew_ticket(); }});
  asking_ = true;
  timer_.set(context_.now + context_.settings.connection_setup_timeout);
}

// An answer that comes after its timeout is used too, or a slow KDC could never supply a ticket.
void TicketRenewal::handle_answer(const KdcAnswer& answer) {
  asking_ = false;
  expires_at_ = context_.now + answer.lifetime;
  if (!answer.problem.empty()) return fail(answer.problem);
  renewed_at_ = context_.now;
  failures_ = 0;
  last_failure_.clear();
  context_.debug(Debug::Security, "KERBEROS", [&] {
    return "Kerberos ticket of " + answer.principal + ", valid for " +
           std::to_string(answer.lifetime / kSecond) + " s";
  });
  timer_.set(context_.now + std::max(answer.lifetime / 5 * 4, kTicketBackoff.first));
}

void TicketRenewal::fail(const std::string& problem) {
  const Micros left = expires_at_ - context_.now;
  const std::string text = (left > 0 ? "Failed to renew the Kerberos ticket: "
                                     : "Failed to acquire a Kerberos ticket: ") +
                           problem;
  const bool is_new_failure = std::exchange(last_failure_, text) != text;
  if (is_new_failure) context_.log(left > 0 ? kLogWarning : kLogError, "KERBEROS", text);
  if (left > 0) {
    const Micros pause = std::min(context_.settings.relogin_pause, left / 2);
    return timer_.set(context_.now + std::max(pause, kTicketBackoff.first));
  }
  context_.post_error(Code::LocalAuthentication, text);
  timer_.set(context_.now + kTicketBackoff.after(++failures_, context_.random));
}

void TicketRenewal::renew_early() {
  if (asking_ || !last_failure_.empty()) return;
  const Micros pause = std::max(context_.settings.relogin_pause, kTicketBackoff.first);
  timer_.set_no_later_than(std::max(context_.now, renewed_at_ + pause));
}

std::string TicketRenewal::wait_reason() const {
  return last_failure_.empty() ? "No Kerberos ticket yet: the KDC has not answered" : last_failure_;
}

}  // namespace shim

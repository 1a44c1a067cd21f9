#include "cluster/authenticator.h"

#include "cluster/link.h"

namespace shim {
namespace {

// Kafka refuses a re-authentication within a second of the last.
constexpr Micros kReauthenticationPause = 1010 * kMillisecond;

// However short the session, other requests get this long before the next re-authentication.
constexpr Micros kSessionUseMin = 20 * kMillisecond;
constexpr int64_t kSessionMsMax = int64_t{1} << 40;

constexpr size_t kReasonBytesMax = 1000;

// A shorter secret may match ordinary words, and redacting those words would reveal the secret.
constexpr size_t kRedactedBytesMin = 12;

// A broker's words, made fit for one log line.
std::string printable(const std::string& text, const std::string& secret) {
  std::string line;
  for (size_t at = 0; at < text.size() && line.size() < kReasonBytesMax; at++) {
    if (secret.size() >= kRedactedBytesMin && text.compare(at, secret.size(), secret) == 0) {
      line += "[redacted]";
      at += secret.size() - 1;
    } else {
      line += static_cast<uint8_t>(text[at]) < ' ' ? ' ' : text[at];
    }
  }
  return line;
}

}  // namespace

Authenticator::Authenticator(Context& context, Link& link)
    : context_(context),
      link_(link),
      session_timer_(context.timers,
                     [this] {
                       link_.enter(Link::State::Reauthenticating);
                       proceed();
                     }),
      proceed_timer_(context.timers, [this] { proceed(); }),
      kdc_timer_(context.timers, [this] {
        link_.close({Code::LocalTimedOut, "Re-authentication timed out" + advice()});
      }) {}

void Authenticator::begin() {
  link_.enter(Link::State::Authenticating);
  if (!link_.version_for(kSaslHandshake) || !link_.version_for(kSaslAuthenticate)) {
    return fail("the broker does not offer SASL; check security.protocol");
  }
  proceed();
}

void Authenticator::reset() {
  exchange_.reset();
  in_conversation_ = false;
  awaits_kdc_ = false;
  next_allowed_at_ = 0;
  session_timer_.cancel();
  proceed_timer_.cancel();
  kdc_timer_.cancel();
}

std::string Authenticator::advice() const {
  if (awaits_kdc_) return "; the Kerberos KDC has not answered";
  return exchange_ ? exchange_->refusal_advice() : "";
}

void Authenticator::proceed() {
  const bool wanted = link_.state() == Link::State::Authenticating ||
                      link_.state() == Link::State::Reauthenticating;
  if (!wanted || in_conversation_) return;
  if (context_.now < next_allowed_at_) return proceed_timer_.set(next_allowed_at_);
  if (!context_.credentials.ready_or_wake(proceed_timer_)) return;
  in_conversation_ = true;
  const std::string mechanism = context_.settings.sasl->name();
  context_.debug(Debug::Security, "SASL", [&] {
    return link_.name() + (link_.established() ? ": Re-authenticating" : ": Authenticating") +
           " with " + mechanism;
  });
  // The handshake may follow requests that are still open: the broker answers those first.
  link_.call(SaslHandshakeRequest{mechanism}, [this](Code failure, SaslHandshakeResponse& reply) {
    if (failure == Code::NoError) handle_handshake(reply);
  });
}

void Authenticator::handle_handshake(const SaslHandshakeResponse& reply) {
  if (reply.error == Code::UnsupportedSaslMechanism) {
    std::string offered;
    for (const std::string& name : reply.mechanisms)
      offered += (offered.empty() ? "" : ", ") + name;
    return fail("the broker does not offer this mechanism, only: " + offered);
  }
  if (reply.error == Code::IllegalSaslState && !link_.established()) {
    return fail("the listener does not expect SASL; check security.protocol");
  }
  if (reply.error != Code::NoError) return fail(code_text(reply.error));
  const Login& login = context_.credentials.login();
  // A connection cannot change its principal. Nothing is in flight now, so reconnecting costs
  // little.
  if (link_.established() && login.principal != login_.principal) return link_.close({});
  login_ = login;
  exchange_ = context_.settings.sasl->begin(login_);
  context_.settings.sasl->uses_tickets() ? ask_kdc() : send(exchange_->first_message());
}

// The KDC is asked after the handshake, when no request is open that a failure would lose.
void Authenticator::ask_kdc() {
  context_.commands.emplace_back(
      AskKdc{link_.connection(), [exchange = exchange_, host = link_.address().host] {
               return exchange->fetch_service_ticket(host);
             }});
  awaits_kdc_ = true;
  // A first login is covered by the link's connection setup timeout.
  if (link_.established())
    kdc_timer_.set(context_.now + context_.settings.connection_setup_timeout);
}

void Authenticator::handle_kdc_answer(const KdcAnswer& answer) {
  if (!std::exchange(awaits_kdc_, false)) return;
  kdc_timer_.cancel();
  answer.problem.empty() ? send(exchange_->first_message()) : fail(answer.problem);
}

void Authenticator::send(const std::string& message) {
  last_sent_at_ = context_.now;
  const Bytes token{reinterpret_cast<const uint8_t*>(message.data()), message.size()};
  link_.call(SaslAuthenticateRequest{token}, [this](Code failure, SaslAuthenticateResponse& reply) {
    if (failure == Code::NoError) handle_challenge(reply);
  });
}

void Authenticator::handle_challenge(const SaslAuthenticateResponse& reply) {
  if (reply.error != Code::NoError) {
    const std::string message = reply.error_message.value_or("");
    return fail((message.empty() ? code_text(reply.error) : message) + advice());
  }
  SaslExchange::Step step =
      exchange_->answer({reinterpret_cast<const char*>(reply.token.data()), reply.token.size()});
  switch (step.kind) {
    case SaslExchange::Step::Kind::Send:
      return send(step.text);
    case SaslExchange::Step::Kind::Done:
      return finish(reply.session_lifetime_ms);
    case SaslExchange::Step::Kind::Failed:
      return fail(step.text);
  }
}

void Authenticator::finish(int64_t session_lifetime_ms) {
  const bool again = link_.established();
  reset();
  if (again) next_allowed_at_ = context_.now + kReauthenticationPause;
  if (session_lifetime_ms > 0) {
    // Later than a token's refresh at 80%, so that the new token is there by then.
    const Micros usable = std::min(session_lifetime_ms, kSessionMsMax) * kMillisecond / 100 * 85;
    session_timer_.set(std::max(last_sent_at_ + usable, context_.now + kSessionUseMin));
  }
  link_.become_up();
}

void Authenticator::fail(const std::string& reason) {
  context_.credentials.refused();
  link_.close({Code::LocalAuthentication,
               "SASL " + context_.settings.sasl->name() +
                   " authentication failed: " + printable(reason, login_.secret)});
}

}  // namespace shim

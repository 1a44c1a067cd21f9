// What the producer logic needs of a SASL mechanism. The mechanisms are in `net`, with OpenSSL.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/instant.h"

namespace shim {

struct Login {
  std::string principal;
  std::string secret;      // The password or the token.
  std::string extensions;  // For a token: `name=value` pairs, each ended by byte 1.
};

// What came of a wait for a Kerberos KDC.
struct KdcAnswer {
  std::string problem;  // Empty if all went well.

  // After a renewal, even a failed renewal, these describe the ticket that the producer now has.
  std::string principal;
  Micros lifetime = 0;
};

// The client's side of one authentication.
class SaslExchange {
 public:
  struct Step {
    enum class Kind : uint8_t { Send, Done, Failed };

    Kind kind;
    std::string text;  // What to send, or why it failed.
  };

  virtual ~SaslExchange() = default;

  // With Kerberos, this is the first step. It may block, so it runs as an `AskKdc`.
  virtual KdcAnswer fetch_service_ticket(const std::string& /*host*/) { return {}; }

  virtual std::string first_message() = 0;
  virtual Step answer(std::string_view challenge) = 0;

  // What to add to a broker's refusal, if brokers do not say why.
  virtual std::string refusal_advice() const { return ""; }
};

// Each producer has its own mechanism, which the producer's lock guards.
class SaslMechanism {
 public:
  virtual ~SaslMechanism() = default;

  virtual std::string name() const = 0;
  virtual bool uses_tokens() const { return false; }
  virtual bool uses_tickets() const { return false; }

  // May block, so it runs as an `AskKdc`: without the lock, and perhaps while another `AskKdc`
  // runs.
  virtual KdcAnswer renew_ticket() { return {}; }

  // The exchange must not outlive the mechanism.
  virtual std::unique_ptr<SaslExchange> begin(const Login& login) = 0;
};

}  // namespace shim

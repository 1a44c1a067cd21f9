// What the producer logic needs of a SASL mechanism. The mechanisms are in `net`, with OpenSSL.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace shim {

struct Login {
  std::string principal;
  std::string secret;      // The password or the token.
  std::string extensions;  // For a token: `name=value` pairs, each ended by byte 1.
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

  virtual std::string first_message() = 0;
  virtual Step answer(std::string_view challenge) = 0;
};

// One producer's, under its lock.
class SaslMechanism {
 public:
  virtual ~SaslMechanism() = default;

  virtual std::string name() const = 0;
  virtual bool uses_tokens() const { return false; }

  // The exchange must not outlive the mechanism.
  virtual std::unique_ptr<SaslExchange> begin(const Login& login) = 0;
};

}  // namespace shim

#pragma once

#include "runtime/sasl.h"

namespace shim {

// What a server's first message asks for.
struct ScramChallenge {
  // Too few iterations make a captured exchange cheap to crack, and too many hold up the IO thread.
  static constexpr int kIterationsMin = 4096;
  static constexpr int kIterationsMax = 100'000;

  std::string nonce;
  std::string salt;
  int iterations = 0;
  std::string error;  // If set, the other fields mean nothing.

  static ScramChallenge parse(std::string_view message, std::string_view client_nonce);
};

// RFC 5802, without channel binding or SASLprep, as Kafka speaks it.
class Scram final : public SaslMechanism {
 public:
  enum class Hash : uint8_t { Sha256, Sha512 };

  explicit Scram(Hash hash) : hash_(hash) {}

  std::string name() const override;
  std::unique_ptr<SaslExchange> begin(const Login& login) override;
  std::unique_ptr<SaslExchange> begin_with_nonce(const Login& login, std::string nonce);

 private:
  class Exchange;

  // Salting takes milliseconds, and every broker of a cluster asks for the same salt and count.
  struct Salted {
    std::string password;
    std::string salt;
    int iterations = 0;
    std::string result;
  };

  // Empty if OpenSSL fails.
  const std::string& salted_password(const std::string& password, const ScramChallenge& challenge);

  Hash hash_;
  Salted salted_;
};

}  // namespace shim

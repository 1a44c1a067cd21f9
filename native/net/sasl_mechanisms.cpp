#include "net/sasl_mechanisms.h"

#include "net/scram.h"

namespace shim {
namespace {

// The client speaks once. A server that accepts says nothing, and one that refuses a token says
// why.
class SingleMessage final : public SaslExchange {
 public:
  explicit SingleMessage(std::string message) : message_(std::move(message)) {}

  std::string first_message() override { return message_; }
  Step answer(std::string_view challenge) override {
    if (challenge.empty()) return {Step::Kind::Done, ""};
    return {Step::Kind::Failed, "the broker answered " + std::string(challenge)};
  }

 private:
  std::string message_;
};

// RFC 4616.
class Plain final : public SaslMechanism {
 public:
  std::string name() const override { return "PLAIN"; }
  std::unique_ptr<SaslExchange> begin(const Login& login) override {
    return std::make_unique<SingleMessage>('\0' + login.principal + '\0' + login.secret);
  }
};

// RFC 7628. The broker takes the principal from the token.
class OauthBearer final : public SaslMechanism {
 public:
  std::string name() const override { return "OAUTHBEARER"; }
  bool uses_tokens() const override { return true; }
  std::unique_ptr<SaslExchange> begin(const Login& login) override {
    return std::make_unique<SingleMessage>("n,,\1auth=Bearer " + login.secret + '\1' +
                                           login.extensions + '\1');
  }
};

}  // namespace

std::shared_ptr<SaslMechanism> make_sasl_mechanism(const std::string& name) {
  if (name == "PLAIN") return std::make_shared<Plain>();
  if (name == "OAUTHBEARER") return std::make_shared<OauthBearer>();
  if (name == "SCRAM-SHA-256") return std::make_shared<Scram>(Scram::Hash::Sha256);
  if (name == "SCRAM-SHA-512") return std::make_shared<Scram>(Scram::Hash::Sha512);
  return nullptr;
}

}  // namespace shim

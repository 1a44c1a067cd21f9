#include "net/sasl/sasl_mechanisms.h"

#include "net/sasl/scram.h"

namespace shim {
namespace {

// What it means when a reply that has no error code carries data.
enum class ReplyData : uint8_t { Ignored, Refusal };

// An exchange in which the client sends a single message.
class SingleMessage final : public SaslExchange {
 public:
  SingleMessage(std::string message, ReplyData reply_data)
      : message_(std::move(message)), reply_data_(reply_data) {}

  std::string first_message() override { return message_; }
  Step answer(std::string_view challenge) override {
    if (challenge.empty() || reply_data_ == ReplyData::Ignored) return {Step::Kind::Done, ""};
    return {Step::Kind::Failed, "the broker answered " + std::string(challenge)};
  }

 private:
  std::string message_;
  ReplyData reply_data_;
};

// RFC 4616. Only an error code means a refusal, as some brokers add data to a success.
class Plain final : public SaslMechanism {
 public:
  std::string name() const override { return "PLAIN"; }
  std::unique_ptr<SaslExchange> begin(const Login& login) override {
    return std::make_unique<SingleMessage>('\0' + login.principal + '\0' + login.secret,
                                           ReplyData::Ignored);
  }
};

// RFC 7628. The broker takes the principal from the token, and explains a refusal in a challenge.
class OauthBearer final : public SaslMechanism {
 public:
  std::string name() const override { return "OAUTHBEARER"; }
  bool uses_tokens() const override { return true; }
  std::unique_ptr<SaslExchange> begin(const Login& login) override {
    return std::make_unique<SingleMessage>(
        "n,,\1auth=Bearer " + login.secret + '\1' + login.extensions + '\1', ReplyData::Refusal);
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

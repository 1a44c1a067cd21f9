// A broker's SCRAM messages. An input is tried whole, and as the values of a well-formed message,
// which chance would seldom reach. No input knows the password, so none may complete an exchange.
#include <cstdint>
#include <cstdlib>

#include "net/sasl/scram.h"

namespace shim {
namespace {

void check_challenge(std::string_view message) {
  const ScramChallenge challenge = ScramChallenge::parse(message, "n");
  const bool sound = challenge.nonce.size() > 1 && challenge.nonce[0] == 'n' &&
                     !challenge.salt.empty() &&
                     challenge.iterations >= ScramChallenge::kIterationsMin &&
                     challenge.iterations <= ScramChallenge::kIterationsMax;
  if (challenge.error.empty() != sound) std::abort();
}

void check_signature(std::string_view message) {
  using Kind = SaslExchange::Step::Kind;
  // Kept, so that the password is salted once.
  static Scram scram(Scram::Hash::Sha256);
  const auto exchange = scram.begin_with_nonce({"user", "pencil", ""}, "n");
  if (exchange->answer("r=nn,s=c2FsdA==,i=4096").kind != Kind::Send) std::abort();
  if (exchange->answer(message).kind != Kind::Failed) std::abort();
}

}  // namespace
}  // namespace shim

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string text(input);
  shim::check_challenge(input);
  shim::check_challenge("r=" + text + ",s=c2FsdA==,i=4096");
  shim::check_challenge("r=nn,s=" + text + ",i=4096");
  shim::check_challenge("r=nn,s=c2FsdA==,i=" + text);
  shim::check_signature(input);
  shim::check_signature("v=" + text);
  return 0;
}

#include "net/sasl/scram.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <charconv>

#include "net/tls/openssl_support.h"

namespace shim {
namespace {

constexpr size_t kMessageBytesMax = 4096;
constexpr size_t kNonceBytes = 24;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* room_of(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }
int length_of(std::string_view text) { return static_cast<int>(text.size()); }

const EVP_MD* digest_of(Scram::Hash hash) {
  return hash == Scram::Hash::Sha256 ? EVP_sha256() : EVP_sha512();
}

// Empty unless `text` is exactly the encoding of some bytes.
std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int count = EVP_DecodeBlock(room_of(bytes), bytes_of(text), length_of(text));
  const auto padding = static_cast<int>(std::ranges::count(text, '='));
  bytes.resize(static_cast<size_t>(std::max(count - padding, 0)));
  return to_base64(bytes) == text ? bytes : "";
}

// These two are empty if OpenSSL fails.
std::string hmac(const EVP_MD* digest, std::string_view key, std::string_view data) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  HMAC(digest, key.data(), length_of(key), bytes_of(data), data.size(), room_of(result), &size);
  result.resize(size);
  return result;
}

std::string hash(const EVP_MD* digest, std::string_view data) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  EVP_Digest(data.data(), data.size(), room_of(result), &size, digest, nullptr);
  result.resize(size);
  return result;
}

std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) escaped += c == '=' ? "=3D" : c == ',' ? "=2C" : std::string(1, c);
  return escaped;
}

// Takes `name=value` and its comma off the front. Empty if something else is there.
std::string_view take_attribute(std::string_view& message, char name) {
  if (message.size() < 2 || message[0] != name || message[1] != '=') return {};
  const size_t end = std::min(message.find(','), message.size());
  const std::string_view value = message.substr(2, end - 2);
  message.remove_prefix(std::min(end + 1, message.size()));
  return value;
}

ScramChallenge refusal(std::string error) { return {"", "", 0, std::move(error)}; }

}  // namespace

ScramChallenge ScramChallenge::parse(std::string_view message, std::string_view client_nonce) {
  if (message.size() > kMessageBytesMax) return refusal("the broker's challenge is too long");
  if (const auto error = take_attribute(message, 'e'); !error.empty())
    return refusal("the broker answered " + std::string(error));
  const std::string_view nonce = take_attribute(message, 'r');
  std::string salt = from_base64(take_attribute(message, 's'));
  const std::string_view count = take_attribute(message, 'i');
  if (nonce.empty() || salt.empty() || count.empty())
    return refusal("the broker's challenge is malformed");
  if (!nonce.starts_with(client_nonce) || nonce.size() == client_nonce.size())
    return refusal("the broker's nonce does not extend ours");
  int iterations = 0;
  const char* end = count.data() + count.size();
  if (std::from_chars(count.data(), end, iterations).ptr != end || iterations < kIterationsMin ||
      iterations > kIterationsMax) {
    return refusal("the broker's iteration count is outside " + std::to_string(kIterationsMin) +
                   " to " + std::to_string(kIterationsMax));
  }
  return {std::string(nonce), std::move(salt), iterations, ""};
}

class Scram::Exchange final : public SaslExchange {
 public:
  Exchange(Scram& scram, const Login& login, std::string nonce)
      : scram_(scram),
        password_(login.secret),
        nonce_(std::move(nonce)),
        first_bare_("n=" + escape_name(login.principal) + ",r=" + nonce_) {}

  std::string first_message() override { return "n,," + first_bare_; }
  Step answer(std::string_view challenge) override {
    return server_signature_.empty() ? prove(challenge) : verify(challenge);
  }

 private:
  Step prove(std::string_view server_first) {
    if (nonce_.empty()) return {Step::Kind::Failed, "OpenSSL gave no random bytes"};
    const ScramChallenge challenge = ScramChallenge::parse(server_first, nonce_);
    if (!challenge.error.empty()) return {Step::Kind::Failed, challenge.error};
    const EVP_MD* digest = digest_of(scram_.hash_);
    const std::string& salted = scram_.salted_password(password_, challenge);
    const std::string final_bare = "c=biws,r=" + challenge.nonce;
    const std::string transcript = first_bare_ + ',' + std::string(server_first) + ',' + final_bare;
    std::string proof = hmac(digest, salted, "Client Key");
    const std::string signature = hmac(digest, hash(digest, proof), transcript);
    const std::string server_key = hmac(digest, salted, "Server Key");
    server_signature_ = hmac(digest, server_key, transcript);
    if (salted.empty() || proof.empty() || signature.size() != proof.size() || server_key.empty() ||
        server_signature_.empty()) {
      return {Step::Kind::Failed, "OpenSSL could not derive the keys"};
    }
    std::ranges::transform(proof, signature, proof.begin(), std::bit_xor<char>());
    return {Step::Kind::Send, final_bare + ",p=" + to_base64(proof)};
  }

  Step verify(std::string_view server_final) const {
    server_final = server_final.substr(0, kMessageBytesMax);
    if (const auto error = take_attribute(server_final, 'e'); !error.empty())
      return {Step::Kind::Failed, "the broker answered " + std::string(error)};
    const std::string theirs = from_base64(take_attribute(server_final, 'v'));
    if (theirs.size() == server_signature_.size() &&
        CRYPTO_memcmp(theirs.data(), server_signature_.data(), theirs.size()) == 0) {
      return {Step::Kind::Done, ""};
    }
    return {Step::Kind::Failed, "the broker's signature is wrong: it does not know the password"};
  }

  Scram& scram_;
  std::string password_;
  std::string nonce_;
  std::string first_bare_;
  std::string server_signature_;
};

std::string Scram::name() const {
  return hash_ == Hash::Sha256 ? "SCRAM-SHA-256" : "SCRAM-SHA-512";
}

std::unique_ptr<SaslExchange> Scram::begin(const Login& login) {
  std::string random(kNonceBytes, '\0');
  if (RAND_bytes(room_of(random), length_of(random)) != 1) random.clear();
  return begin_with_nonce(login, to_base64(random));
}

std::unique_ptr<SaslExchange> Scram::begin_with_nonce(const Login& login, std::string nonce) {
  return std::make_unique<Exchange>(*this, login, std::move(nonce));
}

const std::string& Scram::salted_password(const std::string& password,
                                          const ScramChallenge& challenge) {
  if (!salted_.result.empty() && salted_.password == password && salted_.salt == challenge.salt &&
      salted_.iterations == challenge.iterations) {
    return salted_.result;
  }
  const EVP_MD* digest = digest_of(hash_);
  std::string result(static_cast<size_t>(EVP_MD_size(digest)), '\0');
  if (PKCS5_PBKDF2_HMAC(password.data(), length_of(password), bytes_of(challenge.salt),
                        length_of(challenge.salt), challenge.iterations, digest, length_of(result),
                        room_of(result)) != 1) {
    result.clear();
  }
  salted_ = {password, challenge.salt, challenge.iterations, std::move(result)};
  return salted_.result;
}

}  // namespace shim

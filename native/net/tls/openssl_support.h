// Ownership, errors and text forms for OpenSSL's objects.
#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shim {

template <auto kFree>
struct FreeWith {
  template <class Object>
  void operator()(Object* object) const {
    kFree(object);
  }
};

template <class Object, auto kFree>
using Owned = std::unique_ptr<Object, FreeWith<kFree>>;

using OwnedBio = Owned<BIO, BIO_free>;

// The root cause in this thread's error queue. It empties the queue, which Node's own calls read
// too.
inline std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason given";
}

// Settings, certificates or keys that cannot be used. The text holds no secret.
class TlsError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // Unless `ok`, throws `what` with OpenSSL's reason.
  static void check(bool ok, const char* what) {
    if (!ok) throw TlsError(what + (": " + take_openssl_error()));
  }
};

// `bytes` must outlive the result.
inline OwnedBio read_from(std::string_view bytes) {
  OwnedBio bio(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())));
  TlsError::check(bio != nullptr, "OpenSSL cannot read the data");
  return bio;
}

// Without this callback, OpenSSL would ask for a password on the terminal.
inline int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) {
  return -1;
}

template <class Write>
std::string to_pem(Write write) {
  const OwnedBio sink(BIO_new(BIO_s_mem()));
  TlsError::check(sink && write(sink.get()) == 1, "its contents cannot be converted");
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<size_t>(size)};
}

// Not encrypted.
inline std::string private_key_pem(EVP_PKEY* key) {
  return to_pem([key](BIO* sink) {
    return PEM_write_bio_PrivateKey(sink, key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

inline std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  const int length = EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                     reinterpret_cast<const unsigned char*>(bytes.data()),
                                     static_cast<int>(bytes.size()));
  text.resize(static_cast<size_t>(length));
  return text;
}

}  // namespace shim

// Ownership and errors for OpenSSL's objects.
#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>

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

// Settings that OpenSSL refuses.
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

}  // namespace shim

#pragma once

#include <openssl/ssl.h>

#include "net/tls/openssl_support.h"

namespace shim {

// An empty text leaves OpenSSL's default.
struct TlsOptions {
  // PEM text.
  std::string authorities;
  std::string revocations;
  std::string chain;  // The client's certificate first.
  std::string key;    // Not encrypted.

  std::string ciphers;
  std::string curves;
  std::string signature_algorithms;
  bool openssl_store = false;  // Also trust the CAs in OpenSSL's default file and folder.
  bool verify_chain = true;
  bool verify_host = true;
  bool has_verify_callback = false;  // The handshake only records its checks, for that callback.
};

// What a producer's TLS connections share. It never changes, and a session may outlive it.
class TlsContext {
 public:
  using Session = Owned<SSL, SSL_free>;

  // Throws TlsError.
  explicit TlsContext(const TlsOptions& options);

  // A client session that names `host` and expects its certificate. Null on failure.
  Session open(std::string host) const;

  bool has_verify_callback() const { return has_verify_callback_; }

 private:
  void trust(const TlsOptions& options);
  void identify(const TlsOptions& options);
  void choose_ciphers(std::string_view list);

  Owned<SSL_CTX, SSL_CTX_free> context_;
  bool verify_host_;
  bool has_verify_callback_;
};

}  // namespace shim

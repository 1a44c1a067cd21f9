#pragma once

#include <string>

namespace shim {

// One step of OpenSSL's walk along a broker's certificate chain, kept for the caller's callback.
struct CertificateCheck {
  int depth = 0;  // 0 is the broker's own certificate.
  int error = 0;  // An X509_V_ERR_* number.
  std::string error_text;
  std::string der;
};

}  // namespace shim

#pragma once

#include <string>
#include <string_view>

namespace shim {

// A PKCS#12 store as PEM text. Any part may be empty.
struct Pkcs12Contents {
  std::string key;          // Not encrypted.
  std::string certificate;  // The key's.
  std::string others;
};

// Throws TlsError.
Pkcs12Contents read_pkcs12(std::string_view bytes, const std::string& password);

}  // namespace shim

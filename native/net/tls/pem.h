// Certificates and keys in the forms that people keep them, turned into clean PEM text. Each
// function throws a TlsError that calls the input `source`, and never quotes the input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/tls/pkcs12.h"

namespace shim {

// The certificates in PEM text, which may have none. This function does not call OpenSSL.
std::vector<std::string> find_certificates(const std::string& source, std::string_view bytes);

// Every certificate in PEM text, or the one in DER.
std::string certificates_to_pem(const std::string& source, std::string_view bytes);

// Every revocation list in PEM text, or the one in DER.
std::string revocations_to_pem(const std::string& source, std::string_view bytes);

// A private key in PEM or DER form, decrypted.
std::string key_to_pem(const std::string& source, std::string_view bytes,
                       const std::string& password, const std::string& password_property);

// The contents of a PKCS#12 store.
Pkcs12Contents key_store_to_pem(const std::string& source, std::string_view bytes,
                                const std::string& password);

}  // namespace shim

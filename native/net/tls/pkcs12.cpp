#include "net/tls/pkcs12.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "net/tls/openssl_support.h"

namespace shim {
namespace {

void free_certificates(STACK_OF(X509) * certificates) { sk_X509_pop_free(certificates, X509_free); }

std::string certificate_pem(X509* certificate) {
  return to_pem([certificate](BIO* sink) { return PEM_write_bio_X509(sink, certificate); });
}

[[noreturn]] void throw_parse_failure() {
  const bool wrong_password = ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE;
  const std::string reason = take_openssl_error();
  if (wrong_password) throw TlsError("the password is wrong");
  throw TlsError("it cannot be decrypted (" + reason +
                 "); if it uses an obsolete cipher, such as RC2, convert it with "
                 "`openssl pkcs12 -legacy -in OLD -out TEMPORARY` and "
                 "`openssl pkcs12 -export -in TEMPORARY -out NEW`");
}

}  // namespace

Pkcs12Contents read_pkcs12(std::string_view bytes, const std::string& password) {
  ERR_clear_error();
  const Owned<PKCS12, PKCS12_free> store(d2i_PKCS12_bio(read_from(bytes).get(), nullptr));
  TlsError::check(store != nullptr, "it is not a PKCS#12 store");
  EVP_PKEY* found_key = nullptr;
  X509* found_certificate = nullptr;
  STACK_OF(X509)* found_others = nullptr;
  const int parsed =
      PKCS12_parse(store.get(), password.c_str(), &found_key, &found_certificate, &found_others);
  const Owned<STACK_OF(X509), free_certificates> others(found_others);
  if (parsed != 1) throw_parse_failure();
  const Owned<EVP_PKEY, EVP_PKEY_free> key(found_key);
  const Owned<X509, X509_free> certificate(found_certificate);

  Pkcs12Contents contents;
  if (key) contents.key = private_key_pem(key.get());
  if (certificate) contents.certificate = certificate_pem(certificate.get());
  for (int i = 0; i < sk_X509_num(others.get()); i++)
    contents.others += certificate_pem(sk_X509_value(others.get(), i));
  ERR_clear_error();
  return contents;
}

}  // namespace shim

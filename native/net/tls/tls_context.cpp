#include "net/tls/tls_context.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <vector>

namespace shim {
namespace {

// Every object of one kind in PEM text.
template <class Object, auto kFree, auto kRead>
std::vector<Owned<Object, kFree>> read_all(const std::string& pem, const char* what) {
  const OwnedBio source = read_from(pem);
  std::vector<Owned<Object, kFree>> objects;
  while (Object* object = kRead(source.get(), nullptr, no_password, nullptr))
    objects.emplace_back(object);
  const bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  TlsError::check(at_end && !objects.empty(), what);
  ERR_clear_error();
  return objects;
}

auto read_certificates(const std::string& pem, const char* what) {
  return read_all<X509, X509_free, PEM_read_bio_X509_AUX>(pem, what);
}

}  // namespace

TlsContext::TlsContext(const TlsOptions& options)
    : context_(SSL_CTX_new(TLS_client_method())),
      verify_host_(options.verify_host),
      has_verify_callback_(options.has_verify_callback) {
  SSL_CTX* context = context_.get();
  TlsError::check(context != nullptr, "TLS is not available");
  ERR_clear_error();
  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Without renegotiation, a write never has to wait for a read.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_verify(context, options.verify_chain ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  trust(options);
  identify(options);
  choose_ciphers(options.ciphers);
  TlsError::check(
      options.curves.empty() || SSL_CTX_set1_curves_list(context, options.curves.c_str()) == 1,
      "`ssl.curves.list` is not valid");
  TlsError::check(options.signature_algorithms.empty() ||
                      SSL_CTX_set1_sigalgs_list(context, options.signature_algorithms.c_str()) == 1,
                  "`ssl.sigalgs.list` is not valid");
  ERR_clear_error();
}

void TlsContext::trust(const TlsOptions& options) {
  X509_STORE* store = SSL_CTX_get_cert_store(context_.get());
  TlsError::check(!options.openssl_store || X509_STORE_set_default_paths(store) == 1,
                  "OpenSSL's CA store cannot be opened");
  ERR_clear_error();
  if (!options.authorities.empty()) {
    const char* what = "A CA certificate cannot be read";
    for (const auto& authority : read_certificates(options.authorities, what))
      TlsError::check(X509_STORE_add_cert(store, authority.get()) == 1, what);
  }
  if (options.revocations.empty()) return;
  const char* what = "`ssl.crl.location` holds no valid revocation list";
  for (const auto& list :
       read_all<X509_CRL, X509_CRL_free, PEM_read_bio_X509_CRL>(options.revocations, what)) {
    TlsError::check(X509_STORE_add_crl(store, list.get()) == 1, what);
  }
  X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK);
}

void TlsContext::identify(const TlsOptions& options) {
  if (options.chain.empty()) return;
  SSL_CTX* context = context_.get();
  const char* what = "The client's certificate cannot be used";
  const auto chain = read_certificates(options.chain, what);
  TlsError::check(SSL_CTX_use_certificate(context, chain.front().get()) == 1, what);
  for (size_t i = 1; i < chain.size(); i++)
    TlsError::check(SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1, what);
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(read_from(options.key).get(), nullptr, no_password, nullptr));
  TlsError::check(key != nullptr, "The client's key cannot be read");
  TlsError::check(X509_check_private_key(chain.front().get(), key.get()) == 1 &&
                      SSL_CTX_use_PrivateKey(context, key.get()) == 1,
                  "The client's key does not belong to its certificate");
}

// OpenSSL keeps the suites of TLS 1.3, whose names start with TLS_, in a list of their own.
void TlsContext::choose_ciphers(std::string_view list) {
  std::string modern;
  std::string older;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find_first_of(":, "));
    list.remove_prefix(std::min(name.size() + 1, list.size()));
    std::string& names = name.starts_with("TLS_") ? modern : older;
    if (!name.empty()) names.append(names.empty() ? "" : ":").append(name);
  }
  SSL_CTX* context = context_.get();
  const char* what = "`ssl.cipher.suites` is not valid";
  TlsError::check(older.empty() || SSL_CTX_set_cipher_list(context, older.c_str()) == 1, what);
  TlsError::check(modern.empty() || SSL_CTX_set_ciphersuites(context, modern.c_str()) == 1, what);
  if (older.empty() && !modern.empty()) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
}

TlsContext::Session TlsContext::open(std::string host) const {
  Session session(SSL_new(context_.get()));
  if (!session) return nullptr;
  SSL_set_connect_state(session.get());
  // Neither a certificate nor SNI has a host name's trailing dot, or an IPv6 address's zone.
  if (host.size() > 1 && host.back() == '.') host.pop_back();
  if (host.find(':') != std::string::npos) host = host.substr(0, host.find('%'));
  // An empty name would turn the check off.
  if (host.empty()) return nullptr;
  const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(host.c_str()));
  if (!address && SSL_set_tlsext_host_name(session.get(), host.c_str()) != 1) return nullptr;
  if (!verify_host_) return session;
  X509_VERIFY_PARAM* checks = SSL_get0_param(session.get());
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const int set = address ? X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str())
                          : X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size());
  return set == 1 ? std::move(session) : nullptr;
}

}  // namespace shim

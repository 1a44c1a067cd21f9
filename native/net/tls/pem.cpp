#include "net/tls/pem.h"

#include <openssl/pem.h>

#include <algorithm>

#include "net/tls/openssl_support.h"

namespace shim {
namespace {

constexpr std::string_view kPemBegin = "-----BEGIN ";
constexpr std::string_view kPemDashes = "-----";
constexpr std::string_view kPemSpaces = " \t\n\v\f\r\xa0";
constexpr size_t kPemLineLength = 64;
constexpr size_t kPemLabelLengthMax = 40;
constexpr size_t kNotFound = std::string_view::npos;

// A key in OpenSSL's older format names its cipher in headers. This removes them from `body`.
std::string take_encryption_headers(std::string_view& body) {
  constexpr std::string_view kName = "DEK-Info:";
  const size_t name = body.find(kName);
  if (name == kNotFound) return "";
  const size_t start = body.find_first_not_of(kPemSpaces, name + kName.size());
  const size_t end = body.find_first_of(kPemSpaces, start);
  if (end == kNotFound) return "";
  const std::string cipher(body.substr(start, end - start));
  body.remove_prefix(end);
  return "Proc-Type: 4,ENCRYPTED\nDEK-Info: " + cipher + "\n\n";
}

std::string pem_block(const std::string& label, std::string_view body) {
  std::string block = "-----BEGIN " + label + "-----\n" + take_encryption_headers(body);
  size_t length = 0;
  for (const char letter : body) {
    if (kPemSpaces.find(letter) != kNotFound) continue;
    block += letter;
    if (++length % kPemLineLength == 0) block += '\n';
  }
  if (length % kPemLineLength != 0) block += '\n';
  return block + "-----END " + label + "-----\n";
}

std::string der_as_pem_block(const std::string& label, std::string_view der) {
  return pem_block(label, to_base64(der));
}

// Environment variables and YAML spell the ends of lines as `\n` or `\r\n`.
std::string unescape_newlines(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char letter : bytes) {
    if ((letter == 'n' || letter == 'r') && text.ends_with('\\')) {
      text.back() = '\n';
    } else {
      text += letter;
    }
  }
  return text;
}

// The text may be indented, or be on one line.
template <class IsWanted>
std::vector<std::string> find_pem_blocks(const std::string& source, std::string_view bytes,
                                         IsWanted is_wanted) {
  const std::string text = unescape_newlines(bytes);
  std::vector<std::string> blocks;
  for (size_t at = text.find(kPemBegin); at != kNotFound; at = text.find(kPemBegin, at)) {
    at += kPemBegin.size();
    const size_t label_end = std::min(text.find('-', at), text.size());
    if (label_end - at > kPemLabelLengthMax) continue;
    const std::string label = text.substr(at, label_end - at);
    if (!is_wanted(label)) continue;
    const size_t body = label_end + kPemDashes.size();
    const size_t body_end = text.find(kPemDashes, body);
    if (body_end == kNotFound ||
        !std::string_view(text).substr(body_end).starts_with("-----END " + label)) {
      throw TlsError(source + " is cut short: a BEGIN line has no END line");
    }
    blocks.push_back(pem_block(label, std::string_view(text).substr(body, body_end - body)));
  }
  return blocks;
}

std::string join_pem_blocks(const std::vector<std::string>& blocks) {
  std::string text;
  for (const std::string& block : blocks) text += block;
  return text;
}

bool is_der(std::string_view bytes) {
  constexpr char kSequence = 0x30;
  return bytes.starts_with(kSequence) && bytes.find(kPemBegin) == kNotFound;
}

std::vector<std::string> key_candidates(const std::string& source, std::string_view bytes) {
  std::vector<std::string> blocks;
  if (is_der(bytes)) {
    for (const std::string kind : {"", "RSA ", "EC ", "ENCRYPTED "})
      blocks.push_back(der_as_pem_block(kind + "PRIVATE KEY", bytes));
    return blocks;
  }
  blocks = find_pem_blocks(source, bytes,
                           [](const std::string& label) { return label.ends_with("PRIVATE KEY"); });
  if (blocks.empty()) throw TlsError(source + " holds no private key in PEM or DER form");
  blocks.resize(1);
  return blocks;
}

int copy_password(char* room, int size, int /*writing*/, void* data) {
  const std::string_view password = *static_cast<const std::string_view*>(data);
  if (password.size() > static_cast<size_t>(size)) return -1;
  std::ranges::copy(password, room);
  return static_cast<int>(password.size());
}

// Empties this thread's error queue.
bool take_unsupported_cipher_error() {
  bool found = false;
  while (const unsigned long error = ERR_get_error()) {
    const int library = ERR_GET_LIB(error);
    const int reason = ERR_GET_REASON(error);
    found |= library == ERR_LIB_EVP && reason == ERR_R_UNSUPPORTED;
    // A standalone binary's OpenSSL does not even know the names of such ciphers.
    found |= library == ERR_LIB_PEM && reason == PEM_R_UNSUPPORTED_ENCRYPTION;
  }
  return found;
}

std::string why_key_is_unread(const std::string& pem, const std::string& password,
                              const std::string& property) {
  if (pem.starts_with("-----BEGIN OPENSSH "))
    return "is in OpenSSH's format; convert it with `ssh-keygen -p -m PKCS8 -f FILE`";
  if (pem.find("ENCRYPTED") == kNotFound)
    return "holds a damaged key, or one that `" + property + "` does not open";
  return "is encrypted, and `" + property + (password.empty() ? "` is not set" : "` is wrong");
}

}  // namespace

std::vector<std::string> find_certificates(const std::string& source, std::string_view bytes) {
  return find_pem_blocks(source, bytes, [](const std::string& label) {
    return label == "CERTIFICATE" || label == "TRUSTED CERTIFICATE" || label == "X509 CERTIFICATE";
  });
}

std::string certificates_to_pem(const std::string& source, std::string_view bytes) {
  const auto found = is_der(bytes) ? std::vector{der_as_pem_block("CERTIFICATE", bytes)}
                                   : find_certificates(source, bytes);
  if (found.empty()) throw TlsError(source + " holds no certificate in PEM or DER form");
  // Only the first certificate is checked here, or a large bundle would be parsed twice.
  const Owned<X509, X509_free> first(
      PEM_read_bio_X509_AUX(read_from(found.front()).get(), nullptr, no_password, nullptr));
  ERR_clear_error();
  if (!first) throw TlsError(source + " holds a damaged certificate, or is not in PEM or DER form");
  return join_pem_blocks(found);
}

std::string revocations_to_pem(const std::string& source, std::string_view bytes) {
  if (is_der(bytes)) return der_as_pem_block("X509 CRL", bytes);
  const auto found =
      find_pem_blocks(source, bytes, [](const std::string& label) { return label == "X509 CRL"; });
  if (found.empty()) throw TlsError(source + " holds no revocation list");
  return join_pem_blocks(found);
}

std::string key_to_pem(const std::string& source, std::string_view bytes,
                       const std::string& password, const std::string& password_property) {
  const std::vector<std::string> candidates = key_candidates(source, bytes);
  std::string_view password_view = password;
  bool has_obsolete_cipher = false;
  ERR_clear_error();
  for (const std::string& pem : candidates) {
    const Owned<EVP_PKEY, EVP_PKEY_free> key(
        PEM_read_bio_PrivateKey(read_from(pem).get(), nullptr, copy_password, &password_view));
    has_obsolete_cipher |= take_unsupported_cipher_error();
    if (key) return private_key_pem(key.get());
  }
  if (has_obsolete_cipher) {
    throw TlsError(source +
                   " is encrypted with an obsolete cipher, such as DES or RC2, that OpenSSL "
                   "lacks; convert it with `openssl pkey -provider legacy -provider default "
                   "-aes256 -in OLD -out NEW`");
  }
  throw TlsError(source + " " + why_key_is_unread(candidates.front(), password, password_property));
}

Pkcs12Contents key_store_to_pem(const std::string& source, std::string_view bytes,
                                const std::string& password) {
  if (bytes.starts_with("\xfe\xed\xfe\xed"))
    throw TlsError(source + " is a Java key store; convert it to PKCS#12 with keytool");
  try {
    return read_pkcs12(bytes, password);
  } catch (const TlsError& error) {
    throw TlsError(source + " cannot be opened: " + error.what());
  }
}

}  // namespace shim

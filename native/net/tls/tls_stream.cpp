#include "net/tls/tls_stream.h"

#include <algorithm>
#include <array>

namespace shim {
namespace {

constexpr size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;

// A large request goes out in pieces of this size: few system calls, yet each piece is still in
// the cache when the kernel copies it, and the broker decrypts one while we encrypt the next.
constexpr size_t kPieceBytes = 16 * kRecordBytes;

// A larger buffer is not kept for the next request.
constexpr size_t kSpareBytesMax = size_t{4} << 20;

constexpr size_t kChecksMax = 100;

std::string verification_advice(long result, const std::string& host) {
  switch (result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return "; it does not name the host " + host;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return "; its CA is unknown: check ssl.ca.location";
    default:
      return "";
  }
}

const char* protocol_advice(int reason, bool certificate_asked_for) {
  switch (reason) {
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
      return "; the port may be plaintext: check security.protocol";
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "; the broker needs a client certificate that it trusts";
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
      return "; the broker may need a client certificate, or other ciphers";
    default:
      // On Java 8, Kafka breaks such a handshake off without the alert that would say why.
      return certificate_asked_for ? "; the broker may need a client certificate that it trusts"
                                   : "";
  }
}

}  // namespace

// With this BIO, OpenSSL reads the socket's bytes without a copy, and writes straight into the
// buffer to be sent.
BIO_METHOD* TlsStream::make_transport() {
  BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "rdkafka-shim");
  if (method == nullptr) return nullptr;
  BIO_meth_set_read(method, [](BIO* bio, char* room, int size) {
    Bytes& incoming = static_cast<TlsStream*>(BIO_get_data(bio))->incoming_;
    BIO_clear_retry_flags(bio);
    if (incoming.empty()) {
      BIO_set_retry_read(bio);
      return -1;
    }
    const size_t count = std::min(incoming.size(), static_cast<size_t>(size));
    std::memcpy(room, incoming.data(), count);
    incoming = incoming.subspan(count);
    return static_cast<int>(count);
  });
  BIO_meth_set_write(method, [](BIO* bio, const char* bytes, int size) {
    BIO_clear_retry_flags(bio);
    try {
      static_cast<TlsStream*>(BIO_get_data(bio))
          ->outgoing_->append({reinterpret_cast<const uint8_t*>(bytes), static_cast<size_t>(size)});
      return size;
    } catch (const std::bad_alloc&) {
      return -1;
    }
  });
  BIO_meth_set_ctrl(method, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1L : 0L;
  });
  return method;
}

TlsStream::TlsStream(const TlsContext& context, const std::string& host, Socket& socket)
    : host_(host), socket_(socket) {
  // Never freed, as the process may exit under a connection.
  static const BIO_METHOD* const transport = make_transport();
  ERR_clear_error();
  session_ = context.open(host);
  BIO* bio = session_ && transport != nullptr ? BIO_new(transport) : nullptr;
  if (bio == nullptr) {
    session_.reset();
    return;
  }
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
  if (context.has_verify_callback()) SSL_set_verify(session_.get(), SSL_VERIFY_PEER, record_check);
}

// Records each check and lets the handshake go on, since the verify callback cannot run on the IO
// thread.
int TlsStream::record_check(int passed, X509_STORE_CTX* walk) noexcept {
  const auto* session = static_cast<const SSL*>(
      X509_STORE_CTX_get_ex_data(walk, SSL_get_ex_data_X509_STORE_CTX_idx()));
  auto& checks = static_cast<TlsStream*>(BIO_get_data(SSL_get_rbio(session)))->checks_;
  X509* certificate = X509_STORE_CTX_get_current_cert(walk);
  const int size = certificate != nullptr ? i2d_X509(certificate, nullptr) : 0;
  if (size <= 0 || checks.size() >= kChecksMax) return 0;
  const int error = passed != 0 ? X509_V_OK : X509_STORE_CTX_get_error(walk);
  if (passed == 0 && error == X509_V_OK) return 0;
  try {
    std::string der(static_cast<size_t>(size), '\0');
    auto* room = reinterpret_cast<uint8_t*>(der.data());
    i2d_X509(certificate, &room);
    checks.push_back({X509_STORE_CTX_get_error_depth(walk), error,
                      X509_verify_cert_error_string(error), std::move(der)});
  } catch (const std::bad_alloc&) {
    return 0;
  }
  X509_STORE_CTX_set_error(walk, X509_V_OK);
  return 1;
}

TlsStream::Outcome TlsStream::receive(Bytes bytes, FrameReader& plaintext) {
  if (!session_) return {0, "TLS cannot start: " + take_openssl_error()};
  incoming_ = bytes;
  ERR_clear_error();
  int result = established_ ? 1 : SSL_do_handshake(session_.get());
  // With an anonymous cipher, OpenSSL has nothing to verify and does not object.
  if (result == 1 && !established_ && SSL_get_verify_mode(session_.get()) != SSL_VERIFY_NONE &&
      SSL_get_peer_cert_chain(session_.get()) == nullptr) {
    return {0, "TLS handshake failed: the broker shows no certificate; check ssl.cipher.suites"};
  }
  established_ = result == 1;
  std::array<uint8_t, kRecordBytes> room;
  while (result > 0) {
    result = SSL_read(session_.get(), room.data(), static_cast<int>(room.size()));
    if (result > 0) plaintext.feed({room.data(), static_cast<size_t>(result)});
  }
  const int cause = SSL_get_error(session_.get(), result);
  incoming_ = {};
  // The handshake's next flight, a key update, or the alert that tells the broker what went wrong.
  const int status = outgoing_->empty() ? 0 : flush(false);
  if (cause == SSL_ERROR_WANT_READ) return {status, ""};
  if (cause == SSL_ERROR_ZERO_RETURN) return {UV_EOF, ""};
  return {0, describe_failure()};
}

TlsStream::Outcome TlsStream::send(std::span<const Bytes> segments) {
  ERR_clear_error();
  bool ok = true;
  for (Bytes rest : segments) {
    while (ok && !rest.empty()) {
      const bool whole_records = record_.empty() && rest.size() >= kRecordBytes;
      const size_t count = whole_records
                               ? std::min(rest.size() / kRecordBytes * kRecordBytes, kPieceBytes)
                               : std::min(rest.size(), kRecordBytes - record_.size());
      if (whole_records) {
        ok = encrypt(rest.first(count));
      } else {
        record_.append(rest.first(count));
      }
      rest = rest.subspan(count);
      if (record_.size() == kRecordBytes) ok = encrypt(record_.bytes());
    }
  }
  if (!ok || (!record_.empty() && !encrypt(record_.bytes()))) return {0, describe_failure()};
  return {flush(true), ""};
}

// Empties `record_`. It always leaves some bytes for `flush`, because that last write triggers the
// `written` callback.
bool TlsStream::encrypt(Bytes bytes) {
  if (outgoing_->size() >= kPieceBytes && !socket_full_) {
    outgoing_written_ = socket_.write_now(outgoing_->bytes());
    socket_full_ = outgoing_written_ < outgoing_->size();
    if (!socket_full_) {
      outgoing_->clear();
      outgoing_written_ = 0;
    }
  }
  const int result = SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size()));
  record_.clear();
  return result > 0;
}

int TlsStream::flush(bool announced) {
  const Bytes unwritten = outgoing_->bytes().subspan(std::exchange(outgoing_written_, 0));
  socket_full_ = false;
  const int status = socket_.write({&unwritten, 1}, outgoing_, announced);
  std::swap(outgoing_, spare_);
  if (spare_->capacity() > kSpareBytesMax) spare_.reset();
  if (outgoing_.use_count() != 1) outgoing_ = std::make_shared<Buffer>();
  outgoing_->clear();
  return status;
}

std::string TlsStream::describe_failure() {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const long verify_result = SSL_get_verify_result(session_.get());
  const bool verifying = !established_ && SSL_get_verify_mode(session_.get()) != SSL_VERIFY_NONE;
  const bool asked = !established_ && SSL_get0_peer_CA_list(session_.get()) != nullptr;
  std::string text = take_openssl_error() + protocol_advice(reason, asked);
  if (verifying && verify_result != X509_V_OK) {
    text = std::string("the broker's certificate is refused: ") +
           X509_verify_cert_error_string(verify_result) + verification_advice(verify_result, host_);
  }
  return (established_ ? "TLS failed: " : "TLS handshake failed: ") + text;
}

}  // namespace shim

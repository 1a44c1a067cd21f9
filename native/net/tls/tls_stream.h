#pragma once

#include "cluster/certificate_check.h"
#include "net/sockets/socket.h"
#include "net/tls/tls_context.h"
#include "protocol/frame_reader.h"

namespace shim {

// TLS over a connected socket, which must outlive it. On the IO thread. It has no callbacks, and
// cannot be used after a failure.
class TlsStream {
 public:
  struct Outcome {
    int status = 0;     // A libuv error, if the stream ended or the socket failed.
    std::string error;  // If TLS failed.

    bool failed() const { return status < 0 || !error.empty(); }
  };

  TlsStream(const TlsContext& context, const std::string& host, Socket& socket);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream() = default;

  bool established() const { return established_; }

  std::vector<CertificateCheck> take_checks() { return std::move(checks_); }

  // Takes bytes from the socket, or none to begin the handshake.
  Outcome receive(Bytes bytes, FrameReader& plaintext);

  // Call only after the handshake. The socket's `written` callback runs once for all the segments,
  // which are
  // not needed after the call.
  Outcome send(std::span<const Bytes> segments);

 private:
  static BIO_METHOD* make_transport();
  static int record_check(int passed, X509_STORE_CTX* walk) noexcept;

  bool encrypt(Bytes bytes);
  int flush(bool announced);
  std::string describe_failure();

  std::string host_;
  Socket& socket_;
  TlsContext::Session session_;
  bool established_ = false;
  std::vector<CertificateCheck> checks_;  // Only if there is a verify callback.

  Bytes incoming_;  // What OpenSSL has yet to read, during `receive`.
  Buffer record_;   // Short pieces of plaintext, gathered to fill a record.
  std::shared_ptr<Buffer> outgoing_ = std::make_shared<Buffer>();
  std::shared_ptr<Buffer> spare_;  // Shared with the last write until that ends.
  size_t outgoing_written_ = 0;
  bool socket_full_ = false;
};

}  // namespace shim

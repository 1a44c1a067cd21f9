#pragma once

#include <optional>

#include "net/sockets/resolver.h"
#include "net/sockets/socket.h"
#include "net/tls/tls_stream.h"
#include "protocol/frame_reader.h"
#include "runtime/context.h"

namespace shim {

// None of these may destroy the connection that calls it.
class ConnectionObserver {
 public:
  virtual ~ConnectionObserver() = default;

  virtual void connected(ConnectionId connection) = 0;
  // In place of `connected`, when a verify callback must accept the certificates first.
  virtual void presented(ConnectionId connection, std::vector<CertificateCheck> checks) = 0;
  virtual void written(ConnectionId connection) = 0;
  virtual void frame_arrived(ConnectionId connection, Bytes frame) = 0;
  virtual void closed(ConnectionId connection, const Failure& why) = 0;
};

// Frames to and from one broker, at the first of its addresses that answers. On the IO thread.
class Connection {
 public:
  Connection(uv_loop_t& loop, const NetSettings& settings, ConnectionObserver& observer,
             Connect target);

  void open(Resolution resolution);
  void send(Frame frame);

 private:
  template <class Work>
  void guarded(Work work);
  void write(Frame frame);
  void try_next_address(int last_status);
  void begin_stream();
  void receive(Bytes bytes);
  void decrypt(Bytes bytes);
  void deliver_frames();
  void fail(const Failure& why);
  void fail_with_status(int status);
  void fail_with_outcome(const TlsStream::Outcome& outcome);

  uv_loop_t& loop_;
  const NetSettings& settings_;
  ConnectionObserver& observer_;
  Connect target_;
  std::vector<sockaddr_storage> addresses_;
  size_t addresses_tried_ = 0;
  std::optional<Socket> socket_;
  std::optional<TlsStream> tls_;  // Writes to the socket.
  FrameReader reader_;
  bool answered_ = false;
};

}  // namespace shim

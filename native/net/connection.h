#pragma once

#include <optional>

#include "net/resolver.h"
#include "net/socket.h"
#include "producer/context.h"
#include "protocol/frame_reader.h"

namespace shim {

// None of these may destroy the connection that calls it.
class ConnectionObserver {
 public:
  virtual ~ConnectionObserver() = default;

  virtual void connected(ConnectionId connection) = 0;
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
  void try_next_address(int last_status);
  void receive(Bytes bytes);
  void fail(const Failure& why);
  void fail_with_status(int status);

  uv_loop_t& loop_;
  const NetSettings& settings_;
  ConnectionObserver& observer_;
  Connect target_;
  std::vector<sockaddr_storage> addresses_;
  size_t addresses_tried_ = 0;
  std::optional<Socket> socket_;
  FrameReader reader_;
  bool answered_ = false;
};

}  // namespace shim

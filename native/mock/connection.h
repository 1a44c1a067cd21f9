#pragma once

#include <uv.h>

#include <functional>

#include "mock/cluster.h"
#include "protocol/frame_reader.h"

namespace shim::mock {

// One client's socket. A connection passes requests to the handler, and carries out their outcomes
// in request order. It belongs to the loop's thread, and frees itself once it has closed.
class Connection {
 public:
  using Handler = std::function<Outcome(Bytes frame)>;
  using Set = std::set<Connection*>;

  // The connection is in `open` until it starts to close.
  static void accept(uv_stream_t* listening, Set& open, Handler handler);

  void close();

 private:
  struct Pending {
    Outcome outcome;
    uint64_t due_ns;
  };

  Connection(uv_loop_t* loop, Set& open, Handler handler);

  uv_stream_t* stream() { return reinterpret_cast<uv_stream_t*>(&socket_); }
  void on_read(ssize_t size);
  void pump();
  bool takes_requests(uint64_t now_ns) const;
  bool take_request();
  void carry_out_due();
  void write(Buffer frame);
  void wait();

  Set& open_;
  Handler handler_;
  uv_tcp_t socket_{};
  uv_timer_t timer_{};
  int handles_open_ = 2;
  FrameReader frames_{kRequestBytesMax};
  std::array<uint8_t, 64 << 10> chunk_;
  std::deque<Pending> pending_;
  size_t pending_bytes_ = 0;
  size_t writes_ = 0;
  uint64_t muted_until_ns_ = 0;
  bool reading_ = false;
  bool ending_ = false;
  bool closed_ = false;
};

}  // namespace shim::mock

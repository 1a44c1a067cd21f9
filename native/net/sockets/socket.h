#pragma once

#include <uv.h>

#include <functional>
#include <memory>
#include <vector>

#include "net/net_settings.h"
#include "protocol/bytes.h"

namespace shim {

// One TCP connection attempt and its stream, on the IO thread. It may be destroyed at any time,
// also from its own callbacks, and no callback runs afterwards. A status is a libuv error code, or
// 0.
class Socket {
 public:
  struct Callbacks {
    std::function<void(int status)> connected;
    std::function<void(Bytes bytes)> received;
    std::function<void()> written;
    std::function<void(int status)> broken;
  };

  Socket(uv_loop_t& loop, const NetSettings& settings, Callbacks callbacks);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Each returns a status; on failure no callback follows.
  int connect(const sockaddr_storage& address);

  // `owner` keeps the segments' bytes alive until they are written. Unless `announced`, the
  // `written` callback does not run for them.
  int write(std::span<const Bytes> segments, std::shared_ptr<void> owner, bool announced = true);

  // Writes what the system takes at once, and gives its count. An error is left for `write` to
  // find.
  size_t write_now(Bytes bytes);

 private:
  struct Handle;
  Handle* handle_;  // libuv frees it, once it has closed.
};

}  // namespace shim

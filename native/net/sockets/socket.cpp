#include "net/sockets/socket.h"

#include <algorithm>
#include <array>

namespace shim {
namespace {

constexpr unsigned kKeepaliveAfterSeconds = 60;

struct Write {
  uv_write_t request{};
  std::shared_ptr<void> owner;
  bool announced;
};

uv_buf_t as_buffer(Bytes bytes) {
  char* start = reinterpret_cast<char*>(const_cast<uint8_t*>(bytes.data()));
  return uv_buf_init(start, static_cast<unsigned>(bytes.size()));
}

}  // namespace

struct Socket::Handle {
  NetSettings settings;
  Callbacks callbacks;
  bool abandoned = false;
  uv_tcp_t tcp{};
  uv_connect_t connecting{};
  std::array<char, size_t{64} << 10> inbox{};

  template <class UvHandle>
  static Handle& of(UvHandle* handle) {
    return *static_cast<Handle*>(handle->data);
  }
  uv_handle_t* handle() { return reinterpret_cast<uv_handle_t*>(&tcp); }
  uv_stream_t* stream() { return reinterpret_cast<uv_stream_t*>(&tcp); }

  int start_reading() {
    uv_tcp_nodelay(&tcp, settings.no_delay ? 1 : 0);
    uv_tcp_keepalive(&tcp, settings.keepalive ? 1 : 0, kKeepaliveAfterSeconds);
    if (settings.send_buffer_bytes > 0) uv_send_buffer_size(handle(), &settings.send_buffer_bytes);
    if (settings.receive_buffer_bytes > 0)
      uv_recv_buffer_size(handle(), &settings.receive_buffer_bytes);
    return uv_read_start(
        stream(),
        [](uv_handle_t* from, size_t /*suggested*/, uv_buf_t* buffer) {
          auto& space = of(from).inbox;
          *buffer = uv_buf_init(space.data(), static_cast<unsigned>(space.size()));
        },
        [](uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
          const Handle& self = of(from);
          if (self.abandoned || count == 0) return;
          if (count < 0) return self.callbacks.broken(static_cast<int>(count));
          self.callbacks.received(
              {reinterpret_cast<const uint8_t*>(buffer->base), static_cast<size_t>(count)});
        });
  }
};

Socket::Socket(uv_loop_t& loop, const NetSettings& settings, Callbacks callbacks)
    : handle_(new Handle{settings, std::move(callbacks)}) {
  uv_tcp_init(&loop, &handle_->tcp);
  handle_->tcp.data = handle_;
}

Socket::~Socket() {
  handle_->abandoned = true;
  uv_close(handle_->handle(), [](uv_handle_t* closed) { delete &Handle::of(closed); });
}

int Socket::connect(const sockaddr_storage& address) {
  return uv_tcp_connect(&handle_->connecting, &handle_->tcp,
                        reinterpret_cast<const sockaddr*>(&address),
                        [](uv_connect_t* request, int status) {
                          Handle& self = Handle::of(request->handle);
                          if (!self.abandoned)
                            self.callbacks.connected(status < 0 ? status : self.start_reading());
                        });
}

size_t Socket::write_now(Bytes bytes) {
  const uv_buf_t buffer = as_buffer(bytes);
  return static_cast<size_t>(std::max(uv_try_write(handle_->stream(), &buffer, 1), 0));
}

int Socket::write(std::span<const Bytes> segments, std::shared_ptr<void> owner, bool announced) {
  std::vector<uv_buf_t> buffers;
  buffers.reserve(segments.size());
  for (const Bytes segment : segments) buffers.push_back(as_buffer(segment));
  auto* write = new Write{{}, std::move(owner), announced};
  write->request.data = write;
  const int status =
      uv_write(&write->request, handle_->stream(), buffers.data(),
               static_cast<unsigned>(buffers.size()), [](uv_write_t* request, int result) {
                 const Handle& self = Handle::of(request->handle);
                 const bool announce = static_cast<Write*>(request->data)->announced;
                 delete static_cast<Write*>(request->data);
                 if (self.abandoned) return;
                 if (result < 0) return self.callbacks.broken(result);
                 if (announce) self.callbacks.written();
               });
  if (status < 0) delete write;
  return status;
}

}  // namespace shim

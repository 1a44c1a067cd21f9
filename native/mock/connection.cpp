#include "mock/connection.h"

#include <algorithm>

namespace shim::mock {
namespace {

// Past these limits of unsent replies, the connection reads no more requests.
constexpr size_t kUnsentRepliesMax = 1024;
constexpr size_t kUnsentBytesMax = size_t{4} << 20;

template <class Handle>
Connection& owner(Handle* handle) {
  return *static_cast<Connection*>(handle->data);
}

}  // namespace

Connection::Connection(uv_loop_t* loop, Set& open, Handler handler)
    : open_(open), handler_(std::move(handler)) {
  uv_tcp_init(loop, &socket_);
  uv_timer_init(loop, &timer_);
  socket_.data = timer_.data = this;
  open_.insert(this);
}

void Connection::accept(uv_stream_t* listening, Set& open, Handler handler) {
  auto* connection = new Connection(listening->loop, open, std::move(handler));
  if (uv_accept(listening, connection->stream()) != 0) return connection->close();
  uv_tcp_nodelay(&connection->socket_, 1);
  connection->pump();
}

void Connection::close() {
  if (std::exchange(closed_, true)) return;
  open_.erase(this);
  const auto on_closed = [](uv_handle_t* handle) {
    if (--owner(handle).handles_open_ == 0) delete &owner(handle);
  };
  uv_close(reinterpret_cast<uv_handle_t*>(&socket_), on_closed);
  uv_close(reinterpret_cast<uv_handle_t*>(&timer_), on_closed);
}

void Connection::on_read(ssize_t size) {
  if (size < 0) return close();
  try {
    frames_.feed({chunk_.data(), static_cast<size_t>(size)});
  } catch (const std::bad_alloc&) {
    return close();
  }
  pump();
}

void Connection::pump() {
  try {
    do {
      carry_out_due();
    } while (take_request());
    if (!closed_) wait();
  } catch (const std::bad_alloc&) {
    close();
  }
}

bool Connection::takes_requests(uint64_t now_ns) const {
  return !closed_ && !ending_ && now_ns >= muted_until_ns_ &&
         pending_.size() + writes_ < kUnsentRepliesMax &&
         pending_bytes_ + socket_.write_queue_size < kUnsentBytesMax;
}

bool Connection::take_request() {
  const uint64_t now_ns = uv_hrtime();
  if (!takes_requests(now_ns)) return false;
  muted_until_ns_ = 0;
  const auto frame = frames_.next();
  if (!frame && !frames_.refused_size()) return false;
  Outcome outcome = frame ? handler_(*frame) : Outcome{};
  if (outcome.mute_us > 0) muted_until_ns_ = now_ns + static_cast<uint64_t>(outcome.mute_us) * 1000;
  ending_ = outcome.action == Outcome::Action::Disconnect;
  if (outcome.action == Outcome::Action::NoReply) return true;
  const uint64_t due_ns = now_ns + static_cast<uint64_t>(outcome.delay_us) * 1000;
  pending_bytes_ += outcome.frame.size();
  pending_.push_back({std::move(outcome), due_ns});
  return true;
}

void Connection::carry_out_due() {
  while (!closed_ && !pending_.empty() && pending_.front().due_ns <= uv_hrtime()) {
    Outcome outcome = std::move(pending_.front().outcome);
    pending_.pop_front();
    pending_bytes_ -= outcome.frame.size();
    if (outcome.action == Outcome::Action::Disconnect) return close();
    write(std::move(outcome.frame));
  }
}

void Connection::write(Buffer frame) {
  struct Write {
    uv_write_t request;
    Buffer frame;
  };
  auto* write = new Write{{}, std::move(frame)};
  write->request.data = write;
  const uv_buf_t bytes = uv_buf_init(reinterpret_cast<char*>(write->frame.data()),
                                     static_cast<unsigned>(write->frame.size()));
  const auto on_written = [](uv_write_t* request, int status) {
    Connection& connection = owner(request->handle);
    delete static_cast<Write*>(request->data);
    connection.writes_--;
    status == 0 ? connection.pump() : connection.close();
  };
  if (uv_write(&write->request, stream(), &bytes, 1, on_written) != 0) {
    delete write;
    return close();
  }
  writes_++;
}

// Arranges for the next pump: on more bytes, on a due outcome, or when the muting ends.
void Connection::wait() {
  const uint64_t now_ns = uv_hrtime();
  const bool reads = takes_requests(now_ns);
  if (reads && !reading_) {
    uv_read_start(
        stream(),
        [](uv_handle_t* handle, size_t, uv_buf_t* room) {
          auto& chunk = owner(handle).chunk_;
          *room = uv_buf_init(reinterpret_cast<char*>(chunk.data()),
                              static_cast<unsigned>(chunk.size()));
        },
        [](uv_stream_t* from, ssize_t size, const uv_buf_t*) { owner(from).on_read(size); });
  }
  if (!reads && reading_) uv_read_stop(stream());
  reading_ = reads;

  uint64_t wake_ns = pending_.empty() ? UINT64_MAX : pending_.front().due_ns;
  // A muting that ended a moment ago still needs its pump, for the requests that are buffered.
  if (muted_until_ns_ > now_ns || (muted_until_ns_ != 0 && reads)) {
    wake_ns = std::min(wake_ns, muted_until_ns_);
  }
  if (wake_ns == UINT64_MAX) return;
  const uint64_t wait_ms = (std::max(wake_ns, now_ns) - now_ns) / 1'000'000 + 1;
  uv_update_time(timer_.loop);
  uv_timer_start(&timer_, [](uv_timer_t* timer) { owner(timer).pump(); }, wait_ms, 0);
}

}  // namespace shim::mock

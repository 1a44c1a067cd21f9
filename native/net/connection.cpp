#include "net/connection.h"

namespace shim {

Connection::Connection(uv_loop_t& loop, const NetSettings& settings, ConnectionObserver& observer,
                       Connect target)
    : loop_(loop),
      settings_(settings),
      observer_(observer),
      target_(std::move(target)),
      reader_(settings.receive_bytes_max) {}

void Connection::open(Resolution resolution) {
  if (resolution.addresses.empty()) {
    return fail(
        {Code::LocalResolve, "Failed to resolve '" + target_.host + "': " + resolution.error});
  }
  addresses_ = std::move(resolution.addresses);
  // An address that swallows packets uses up the whole attempt, so the next starts at another.
  const auto first = static_cast<std::ptrdiff_t>(target_.attempt % addresses_.size());
  std::rotate(addresses_.begin(), addresses_.begin() + first, addresses_.end());
  try_next_address(0);
}

void Connection::try_next_address(int last_status) {
  while (addresses_tried_ < addresses_.size()) {
    socket_.emplace(loop_, settings_,
                    Socket::Callbacks{[this](int status) {
                                        status < 0 ? try_next_address(status)
                                                   : observer_.connected(target_.connection);
                                      },
                                      [this](Bytes bytes) { receive(bytes); },
                                      [this] { observer_.written(target_.connection); },
                                      [this](int status) { fail_with_status(status); }});
    last_status = socket_->connect(addresses_[addresses_tried_++]);
    if (last_status == 0) return;
  }
  fail({Code::LocalTransport, std::string("Connect failed: ") + uv_strerror(last_status)});
}

void Connection::send(Frame frame) {
  if (!socket_) return;
  const auto owner = std::make_shared<Frame>(std::move(frame));
  if (const int status = socket_->write(owner->finish(), owner); status < 0)
    fail_with_status(status);
}

void Connection::receive(Bytes bytes) {
  reader_.feed(bytes);
  while (const auto frame = reader_.next()) {
    answered_ = true;
    observer_.frame_arrived(target_.connection, *frame);
  }
  if (const auto size = reader_.refused_size()) {
    fail({Code::LocalBadMsg, "A reply claims " + std::to_string(*size) +
                                 " bytes, outside 0 to receive.message.max.bytes (" +
                                 std::to_string(settings_.receive_bytes_max) + ")" +
                                 (answered_ ? "" : "; this may not be a plaintext Kafka port")});
  }
}

void Connection::fail_with_status(int status) {
  std::string text =
      status == UV_EOF ? kDisconnected : std::string("Connection lost: ") + uv_strerror(status);
  if (reader_.mid_frame()) {
    text += " in the middle of a reply, which is truncated";
  } else if (!answered_) {
    text += " before any reply; check the port and security.protocol";
  }
  fail({Code::LocalTransport, std::move(text)});
}

void Connection::fail(const Failure& why) {
  socket_.reset();
  observer_.closed(target_.connection, why);
}

}  // namespace shim

#include "net/sockets/connection.h"

#include "net/tls/tls_credentials.h"

namespace shim {
namespace {

// An alert or a handshake message, and the first byte of its version.
bool starts_tls_record(int32_t frame_size) {
  return frame_size >> 16 == 0x1503 || frame_size >> 16 == 0x1603;
}

}  // namespace

Connection::Connection(uv_loop_t& loop, const NetSettings& settings, ConnectionObserver& observer,
                       Connect target)
    : loop_(loop),
      settings_(settings),
      observer_(observer),
      target_(std::move(target)),
      reader_(settings.receive_bytes_max) {}

// No exception may pass through libuv. The error's text is short enough to need no allocation.
template <class Work>
void Connection::guarded(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    fail({Code::LocalCritSysResource, "Out of memory"});
  }
}

void Connection::open(Resolution resolution) {
  if (resolution.addresses.empty()) {
    return fail(
        {Code::LocalResolve, "Failed to resolve '" + target_.host + "': " + resolution.error});
  }
  addresses_ = std::move(resolution.addresses);
  // An address that drops packets uses up the attempt's whole timeout, so each attempt starts with
  // a different address.
  const auto first = static_cast<std::ptrdiff_t>(target_.attempt % addresses_.size());
  std::rotate(addresses_.begin(), addresses_.begin() + first, addresses_.end());
  try_next_address(0);
}

void Connection::try_next_address(int last_status) {
  while (addresses_tried_ < addresses_.size()) {
    const auto connected = [this](int status) {
      guarded([&] { status < 0 ? try_next_address(status) : begin_stream(); });
    };
    socket_.emplace(
        loop_, settings_,
        Socket::Callbacks{connected, [this](Bytes bytes) { guarded([&] { receive(bytes); }); },
                          [this] { observer_.written(target_.connection); },
                          [this](int status) { guarded([&] { fail_with_status(status); }); }});
    last_status = socket_->connect(addresses_[addresses_tried_++]);
    if (last_status == 0) return;
  }
  fail({Code::LocalTransport, std::string("Connect failed: ") + uv_strerror(last_status)});
}

void Connection::begin_stream() {
  if (!settings_.tls) return observer_.connected(target_.connection);
  tls_.emplace(*settings_.tls->context(), target_.host, *socket_);
  decrypt({});
}

void Connection::send(Frame frame) {
  if (socket_) guarded([&] { write(std::move(frame)); });
}

void Connection::write(Frame frame) {
  if (tls_) {
    if (const TlsStream::Outcome outcome = tls_->send(frame.finish()); outcome.failed())
      fail_with_outcome(outcome);
    return;
  }
  const auto owner = std::make_shared<Frame>(std::move(frame));
  if (const int status = socket_->write(owner->finish(), owner); status < 0)
    fail_with_status(status);
}

void Connection::receive(Bytes bytes) {
  if (tls_) return decrypt(bytes);
  reader_.feed(bytes);
  deliver_frames();
}

void Connection::decrypt(Bytes bytes) {
  const bool was_established = tls_->established();
  const TlsStream::Outcome outcome = tls_->receive(bytes, reader_);
  if (!was_established && tls_->established()) {
    settings_.tls->context()->has_verify_callback()
        ? observer_.presented(target_.connection, tls_->take_checks())
        : observer_.connected(target_.connection);
  }
  // Replies that came whole before a failure still count.
  deliver_frames();
  if (socket_ && outcome.failed()) fail_with_outcome(outcome);
}

void Connection::deliver_frames() {
  while (const auto frame = reader_.next()) {
    answered_ = true;
    observer_.frame_arrived(target_.connection, *frame);
  }
  const auto size = reader_.refused_size();
  if (size && !answered_ && !tls_ && starts_tls_record(*size)) {
    fail({Code::LocalTransport, "The port speaks TLS: set security.protocol to ssl or sasl_ssl"});
  } else if (size) {
    fail({Code::LocalBadMsg, "A reply claims " + std::to_string(*size) +
                                 " bytes, outside 0 to receive.message.max.bytes (" +
                                 std::to_string(settings_.receive_bytes_max) + ")" +
                                 (answered_ ? "" : "; this may not be a plaintext Kafka port")});
  }
}

void Connection::fail_with_outcome(const TlsStream::Outcome& outcome) {
  outcome.status < 0 ? fail_with_status(outcome.status) : fail({Code::LocalSsl, outcome.error});
}

void Connection::fail_with_status(int status) {
  std::string text =
      status == UV_EOF ? kDisconnected : std::string("Connection lost: ") + uv_strerror(status);
  if (reader_.mid_frame()) {
    text += " in the middle of a reply, which is truncated";
  } else if (tls_ && !tls_->established()) {
    text += " during the TLS handshake; the port may be plaintext: check security.protocol";
  } else if (tls_ && !answered_) {
    text += " after the TLS handshake; the broker may need a client certificate that it trusts";
  } else if (!answered_) {
    text += " before any reply; check the port and security.protocol";
  }
  fail({Code::LocalTransport, std::move(text)});
}

void Connection::fail(const Failure& why) {
  tls_.reset();
  socket_.reset();
  observer_.closed(target_.connection, why);
}

}  // namespace shim

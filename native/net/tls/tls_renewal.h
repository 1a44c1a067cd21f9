#pragma once

#include <optional>

#include "net/threads/detached_calls.h"
#include "net/tls/tls_credentials.h"
#include "runtime/instant.h"

namespace shim {

// Holds each new connection until the TLS files have been read again. On the IO thread, without the
// producer's lock. The files are read on a detached thread, as a network mount can hang.
class TlsRenewal {
 public:
  struct Progress {
    std::vector<Connect> released;
    std::vector<Print> log_lines;
  };

  // `on_read` runs on any thread, and never after `stop`.
  TlsRenewal(std::shared_ptr<TlsCredentials> credentials, std::function<void()> on_read)
      : credentials_(std::move(credentials)), reads_(std::move(on_read)) {}

  void hold(Connect target) { awaiting_next_read_.push_back(std::move(target)); }

  // Call after `hold`, after `on_read`, and at the deadline.
  Progress advance(Instant now);
  Instant deadline() const { return state_ == State::Reading ? read_deadline_ : kNever; }

  void stop() { reads_.stop(); }

 private:
  enum class State : uint8_t { Idle, Reading, Overdue };
  using Answer = std::optional<TlsCredentials::Snapshot>;  // Empty for lack of a thread or memory.

  void start_read(Instant now);

  std::shared_ptr<TlsCredentials> credentials_;
  DetachedCalls<Answer> reads_;
  State state_ = State::Idle;
  Instant read_deadline_ = 0;
  std::vector<Connect> awaiting_this_read_;
  // The read under way may have passed a file before that file changed.
  std::vector<Connect> awaiting_next_read_;
};

}  // namespace shim

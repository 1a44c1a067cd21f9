#include "net/tls/tls_renewal.h"

#include "runtime/context.h"

namespace shim {
namespace {

constexpr Micros kFileReadTimeout = 3 * kSecond;

void move_connects(std::vector<Connect>& from, std::vector<Connect>& to) {
  for (Connect& target : std::exchange(from, {})) to.push_back(std::move(target));
}

Print unread_files_warning(const std::string& cause) {
  return {kLogWarning, "RENEWAL",
          "New connections keep the last good certificates and keys: " + cause};
}

}  // namespace

TlsRenewal::Progress TlsRenewal::advance(Instant now) {
  Progress progress;
  if (state_ == State::Idle && awaiting_next_read_.empty()) return progress;
  for (Answer& answer : reads_.take_answers()) {
    state_ = State::Idle;
    move_connects(awaiting_this_read_, progress.released);
    progress.log_lines =
        answer ? credentials_->renew(std::move(*answer))
               : std::vector{unread_files_warning("no thread or memory is left to read the files")};
  }
  if (now >= deadline()) {
    state_ = State::Overdue;
    progress.log_lines.push_back(unread_files_warning("reading the files has taken over 3 s"));
  }
  if (state_ == State::Overdue) {
    move_connects(awaiting_this_read_, progress.released);
    move_connects(awaiting_next_read_, progress.released);
  } else if (state_ == State::Idle && !awaiting_next_read_.empty()) {
    start_read(now);
  }
  return progress;
}

void TlsRenewal::start_read(Instant now) {
  reads_.run(
      [files = credentials_->renewable_files()]() -> Answer {
        try {
          return TlsCredentials::read(files);
        } catch (const std::bad_alloc&) {
          return std::nullopt;
        }
      },
      [](const char* /*reason*/) { return Answer(); });
  state_ = State::Reading;
  read_deadline_ = now + kFileReadTimeout;
  move_connects(awaiting_next_read_, awaiting_this_read_);
}

}  // namespace shim

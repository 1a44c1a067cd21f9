// What the producer asks of the world outside it.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "runtime/frame.h"
#include "runtime/sasl.h"

namespace shim {

// Never reused, so a late event of a closed connection is recognised and ignored.
using ConnectionId = uint64_t;

// The reason given to `handle_closed` when a broker ends a connection in good order, as it does
// with idle ones.
inline constexpr const char* kDisconnected = "Disconnected by the broker";

// Answered by `handle_connected` or `handle_closed`.
struct Connect {
  ConnectionId connection;
  std::string host;
  uint16_t port;
  size_t attempt;  // How many attempts in a row have failed before this attempt.
};

// Answered by `handle_written`, in order, unless the connection closes.
struct Send {
  ConnectionId connection;
  Frame frame;
};

// Not answered. Unwritten bytes are dropped.
struct Disconnect {
  ConnectionId connection;
};

// Fill `batch->compressed`, or leave it empty on failure. Answered by `handle_compressed`.
struct Compress {
  BatchPtr batch;
  Codec codec;
  int level;
};

// Run `write` without the producer's lock, as it is slow. Answered by `handle_statistics`.
struct WriteStatistics {
  std::function<std::string()> write;
};

// Run `ask` on a thread that nobody waits for, as a Kerberos KDC may take any time. Answered by
// `handle_kdc_answer`, or never.
struct AskKdc {
  static constexpr ConnectionId kRenewal = 0;

  ConnectionId connection;  // The connection that is logging in, or `kRenewal`.
  std::function<KdcAnswer()> ask;
};

// Run `work` without the producer's lock, after the earlier work of its lane, and then destroy
// `work`. Answered by `handle_disk_done` with `done`.
struct UseDisk {
  // A sync can take seconds, so it has a lane of its own and delays no other file work.
  enum class Lane : uint8_t { Files, Sync };

  Lane lane;
  std::function<void()> work;
  std::function<void()> done;
};

// Much memory has been freed, which the allocator would otherwise keep. Not answered.
struct ReturnMemory {};

// A log line that no callback wants.
struct Print {
  int level;
  std::string facility;
  std::string text;
};

using Command = std::variant<Connect, Send, Disconnect, Compress, WriteStatistics, AskKdc, UseDisk,
                             ReturnMemory, Print>;

}  // namespace shim

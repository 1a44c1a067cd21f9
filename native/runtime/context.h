#pragma once

#include <string>
#include <vector>

#include "runtime/batch_pool.h"
#include "runtime/command.h"
#include "runtime/credentials.h"
#include "runtime/notice.h"
#include "runtime/settings.h"
#include "runtime/timers.h"

namespace shim {

// Syslog's numbers.
inline constexpr int kLogCritical = 2;
inline constexpr int kLogError = 3;
inline constexpr int kLogWarning = 4;
inline constexpr int kLogInfo = 6;
inline constexpr int kLogDebug = 7;

struct Failure {
  Code code = Code::NoError;
  std::string text;

  explicit operator bool() const { return code != Code::NoError; }
};

class Journal;

// What every part of one producer shares.
struct Context {
  Context(Settings initial, uint64_t seed, Instant start)
      : settings(std::move(initial)), random(seed), now(start) {}
  virtual ~Context() = default;

  Settings settings;
  Random random;
  Instant now;
  Timers timers;
  Timers lasting_timers;  // These timers still run after a breakdown has stopped `timers`.
  BatchPool pool{lasting_timers, now, settings, [this] { commands.emplace_back(ReturnMemory{}); }};
  Credentials credentials{*this};
  std::vector<Command> commands;
  Journal* journal = nullptr;  // The producer sets it.
  bool posts_traffic = false;  // Whether a handle has asked for requests or brokers' states.
  Failure fatal;               // Once set, nothing more is accepted or sent.

  // Gives the notice to every handle that wants its kind.
  virtual void post(Notice notice) = 0;

  // Takes back the notices of a kind that no handle has taken yet.
  virtual void withdraw(Notice::Kind kind) = 0;

  // Has the handles woken, as something that a handle may be waiting for has happened.
  virtual void signal() = 0;

  virtual bool has_unsettled_messages() const = 0;

  void log(int level, std::string facility, std::string text, std::string debug_context = "");

  // Whether statistics are on, and so whether to fill the tallies' windows.
  bool measures() const { return settings.statistics_interval > 0; }

  // `describe` runs only if the context is on.
  template <class Describe>
  void debug(Debug context, const char* facility, Describe describe) {
    if (((settings.debug_contexts >> static_cast<int>(context)) & 1) != 0) {
      log(kLogDebug, facility, describe(), kDebugNames.at(static_cast<size_t>(context)));
    }
  }

  // For the error callback.
  void post_error(Code code, std::string text);

  // Only the first fatal error is kept.
  void raise_fatal(Code code, std::string text);
  void announce_fatal();
};

}  // namespace shim

#pragma once

#include <string>
#include <vector>

#include "producer/batch_pool.h"
#include "producer/command.h"
#include "producer/credentials.h"
#include "producer/mailboxes.h"
#include "producer/settings.h"
#include "producer/timers.h"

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

// What every part of one producer shares.
struct Context {
  Context(Settings initial, uint64_t seed, Instant start)
      : settings(std::move(initial)), random(seed), now(start) {}

  Settings settings;
  Random random;
  Instant now;
  Timers timers;
  BatchPool pool{timers, now};
  Mailboxes mailboxes{timers};
  Credentials credentials{*this};
  std::vector<Command> commands;
  Failure fatal;  // Once set, nothing more is accepted or sent.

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

  // Only the first counts.
  void raise_fatal(Code code, std::string text);
};

}  // namespace shim

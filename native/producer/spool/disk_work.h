#pragma once

#include <optional>

#include "producer/spool/disk.h"
#include "runtime/context.h"

namespace shim::spool {

using DiskFailure = std::optional<DiskError>;

// Has `work` run without the producer's lock, and then `done` with it. Jobs of a lane keep their
// order. `work` must own all that it touches.
inline void run_on_disk(Context& context, UseDisk::Lane lane, std::function<void()> work,
                        std::function<void(const DiskFailure&)> done) {
  const auto failure = std::make_shared<DiskFailure>();
  auto attempt = [failure, work = std::move(work),
                  no_memory = DiskError("ENOMEM", "Out of memory")]() mutable {
    try {
      try {
        work();
      } catch (const DiskError& error) {
        *failure = error;
      }
    } catch (const std::bad_alloc&) {
      *failure = std::move(no_memory);
    }
  };
  context.commands.emplace_back(
      UseDisk{lane, std::move(attempt), [failure, done = std::move(done)] { done(*failure); }});
}

// For the log and the error callback.
inline void report_trouble(Context& context, Code code, const std::string& text) {
  context.log(kLogError, "SPOOL", text);
  context.post_error(code, text);
}

}  // namespace shim::spool

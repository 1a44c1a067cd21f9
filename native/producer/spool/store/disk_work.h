#pragma once

#include <optional>

#include "producer/spool/disk.h"
#include "runtime/context.h"

namespace shim::spool {

using DiskFailure = std::optional<DiskError>;

// Work on the disk whose failure is kept and not thrown, even if there is no memory.
class DiskWork {
 public:
  explicit DiskWork(std::function<void()> work) : work_(std::move(work)) {}

  // Runs the work, and drops what the work owns.
  void run() {
    try {
      try {
        std::exchange(work_, nullptr)();
      } catch (const DiskError& error) {
        failure = error;
      }
    } catch (const std::bad_alloc&) {
      failure = std::move(no_memory_);
    }
  }

  DiskFailure failure;

 private:
  std::function<void()> work_;
  DiskError no_memory_{"ENOMEM", "Out of memory"};
};

// Has `work` run without the producer's lock, and then `done` with it. Jobs of a lane keep their
// order. `work` must own all that it touches.
inline void run_on_disk(Context& context, UseDisk::Lane lane, std::function<void()> work,
                        std::function<void(const DiskFailure&)> done) {
  const auto job = std::make_shared<DiskWork>(std::move(work));
  context.commands.emplace_back(
      UseDisk{lane, [job] { job->run(); }, [job, done = std::move(done)] { done(job->failure); }});
}

// For the log and the error callback.
inline void report_error(Context& context, Code code, const std::string& text) {
  context.log(kLogError, "SPOOL", text);
  context.post_error(code, text);
}

}  // namespace shim::spool

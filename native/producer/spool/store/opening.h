// Takes a directory for a spool, and finds out what the last producer left in it.
#pragma once

#include "producer/spool/store/contents.h"
#include "runtime/settings.h"

namespace shim::spool {

// Another producer has the directory.
struct InUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether a spool has messages to send, or empty if it is in use. It changes no message and no
// progress, and throws as `open_spool` does.
std::optional<bool> has_unsent(const std::shared_ptr<Disk>& disk);

// What the last holder of the lock wrote into the lock file. 0 says nothing.
struct LockText {
  uint64_t version = 0;
  uint64_t process_id = 0;
  size_t bytes_max = 0;
};

LockText read_lock_text(Disk& disk);

// Throws a `std::runtime_error` that names the cause, having changed no spool that it refuses. A
// disk that is too full to write to is no cause, as the spool must still be drained.
// `random` must differ from one opening to the next.
Contents open_spool(std::shared_ptr<Disk> disk, const SpoolSettings& settings, int64_t process_id,
                    uint32_t random);

}  // namespace shim::spool

// Takes a directory for a spool, and finds out what the last producer left in it.
#pragma once

#include "producer/spool/store/contents.h"
#include "runtime/settings.h"

namespace shim::spool {

// Throws a `std::runtime_error` that names the cause, having changed no spool that it refuses. A
// disk that is too full to write to is no cause, as the spool must still be drained.
// `random` must differ from one opening to the next.
Contents open_spool(std::shared_ptr<Disk> disk, const SpoolSettings& settings, int64_t process_id,
                    uint32_t random);

}  // namespace shim::spool

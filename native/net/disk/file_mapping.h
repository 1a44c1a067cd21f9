#pragma once

#include <uv.h>

#include "producer/spool/disk.h"

namespace shim {

// Maps the start of an open file, which may then be closed. Gives 0 or a libuv error.
//
// A page that its device cannot give or take raises SIGBUS, or its like on Windows. That is caught:
// plain memory takes the file's place, and the mapping is no longer sound.
int map_file(uv_os_fd_t file, size_t bytes, std::shared_ptr<spool::Mapping>& mapping);

}  // namespace shim

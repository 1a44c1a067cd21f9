#pragma once

#include "producer/spool/disk.h"

namespace shim {

// The directory at an absolute path, which must exist. Its files are for their owner only.
std::shared_ptr<spool::Disk> open_directory(std::string path);

}  // namespace shim

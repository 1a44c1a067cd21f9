#pragma once

#include "producer/spool/disk.h"

namespace shim {

// How `Disk::lock` treats an adopter: a producer that holds the directory only to send what an
// ended producer left there.
enum class Claim : uint8_t {
  IfFree,       // An adopter keeps the directory.
  FromAdopter,  // An adopter is asked to give the directory up, and the call waits for that.
  AsAdopter,    // The caller is an adopter, and must watch `is_directory_wanted`.
};

// The directory at an absolute path, which must exist. Its files are for their owner only.
std::shared_ptr<spool::Disk> open_directory(std::string path, Claim claim = Claim::FromAdopter);

// Whether another waits for the directory that the caller has adopted.
bool is_directory_wanted(const std::string& path);

// Whether anyone has the lock of `Disk::lock`. The question creates no file, and makes no call of
// `Disk::lock` fail. Throws a DiskError.
bool is_directory_locked(const std::string& path, const std::string& lock_name);

}  // namespace shim

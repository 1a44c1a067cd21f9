// What the spool needs of a directory. `net` has the real one, and the simulator a model.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/bytes.h"

namespace shim::spool {

struct DiskError : std::runtime_error {
  DiskError(std::string errno_name, const std::string& text)
      : std::runtime_error(text), name(std::move(errno_name)) {}

  std::string name;  // Such as "ENOSPC".
};

// A file as memory. What is stored in it outlives the process, without waiting for the device.
class Mapping {
 public:
  virtual ~Mapping() = default;

  virtual std::span<uint8_t> bytes() = 0;

  // Ask after each write. If false, the file has failed, and this and later writes are lost.
  virtual bool is_sound() = 0;

  // Call before `Disk::sync`.
  virtual void flush() = 0;
};

struct FileInfo {
  std::string name;
  size_t bytes = 0;
};

// Any thread may call it. Every method but `unlock` may throw a DiskError.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual std::string path_of(const std::string& name) const = 0;
  virtual std::vector<FileInfo> list() = 0;

  // Creates the file if it is missing. False if another producer has the lock. A lock ends with the
  // process that holds it.
  // The lock outlasts the file's removal.
  virtual bool lock(const std::string& name) = 0;
  virtual void write_lock_file(Bytes text) = 0;
  virtual void unlock() = 0;

  // Gives the number of bytes read, which is less at the end of the file.
  virtual size_t read(const std::string& name, size_t offset, std::span<uint8_t> out) = 0;

  // Replaces the start of a file, and cuts it to `file_bytes`.
  virtual void rewrite(const std::string& name, Bytes start, size_t file_bytes) = 0;

  // Makes a file with this content, in place of any that has the name.
  virtual void create(const std::string& name, Bytes content) = 0;

  // Creates the file, or adds zeros to it, so that the device has set aside `bytes` for it.
  virtual std::shared_ptr<Mapping> map(const std::string& name, size_t bytes) = 0;

  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  virtual void sync(const std::string& name) = 0;

  // After a failed sync, Linux marks the file's pages clean, so the next sync would succeed and
  // write nothing. This call marks every page dirty. Another thread may be writing to the pages.
  virtual void write_again(const std::string& name) = 0;

  virtual void sync_directory() = 0;
};

}  // namespace shim::spool

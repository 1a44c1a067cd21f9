#pragma once

#include "producer/spool/store/segment_reading.h"

namespace shim::spool {

// Copies the messages that are still needed from some segments into one new file. It owns all that
// it touches, so it runs without the producer's lock.
struct Packing {
  struct Source {
    SegmentSection section;
    Ranges needed;
  };

  // Takes sources from the front for as long as they are whole and fit in `bytes_max`, and writes
  // and syncs the file unless it would save no block. Throws a DiskError.
  void write(Disk& disk);

  std::vector<Source> sources;
  std::vector<size_t> source_blocks;
  std::string name;
  size_t bytes_max = 0;
  size_t block_bytes = 0;

  // The results.
  size_t sources_taken = 0;  // 0 if there is no file.
  FramePlace end;
  Serial end_serial = 0;
};

}  // namespace shim::spool

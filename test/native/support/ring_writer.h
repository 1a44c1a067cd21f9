#pragma once

#include "producer/producer.h"

namespace shim::samples {

// Does what lib/binding/ring.ts does.
class RingWriter {
 public:
  // False if no lease takes the message, and then `submit` must follow. It needs no lock.
  bool write(const Topic& topic, const Message& message);

  // This group needs the producer's lock.
  void connect(Producer& producer, HandleId handle);
  Code submit(Producer& producer);
  void resize(Producer& producer);

  bool is_leased() const { return control_.tail != 0; }
  bool is_steady() const { return is_leased() && control_.is_steady != 0; }
  int32_t ring_bytes() const { return ring_bytes_; }

 private:
  struct Known {
    int32_t checked_at = 0;
    int32_t partition_count = 0;
  };

  HandleId handle_ = kOwner;
  RingControl control_;
  std::vector<uint64_t> memory_;
  int32_t ring_bytes_ = -1;
  std::map<int32_t, Known> known_;  // By topic.
  int32_t last_topic_ = -1;
  std::optional<LargeContent> beside_;
};

}  // namespace shim::samples

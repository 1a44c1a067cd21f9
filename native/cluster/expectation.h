#pragma once

#include "protocol/metadata_messages.h"
#include "runtime/instant.h"

namespace shim {

// What the controller has said of a topic. Brokers learn of the change a little later, and until
// then describe the topic as it was.
struct Expectation {
  // After this long a broker is believed again: the topic may have changed once more.
  static constexpr Micros kLifetime = 10 * kSecond;

  int32_t partition_count = 0;  // At least.
  bool is_new = false;          // Any topic that had its name before is gone.
  Uuid id{};
  Instant until = 0;
  bool met = false;

  bool is_contradicted_by(const TopicMetadata& described) const {
    if (described.error == Code::UnknownTopicOrPart || described.error == Code::LeaderNotAvailable)
      return true;
    if (described.error != Code::NoError) return false;
    const auto count = std::ssize(described.partitions);
    if (count < std::max(partition_count, 1)) return true;
    if (id != Uuid{} && described.id != Uuid{}) return id != described.id;
    return is_new && !met && partition_count > 0 && count > partition_count;
  }
};

}  // namespace shim

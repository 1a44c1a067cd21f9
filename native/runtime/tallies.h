// What statistics are made from. Nothing here is counted per message.
#pragma once

#include <cstddef>
#include <map>

#include "runtime/instant.h"

namespace shim {

// The spread of a measure since the last statistics.
class Window {
 public:
  void add(int64_t value);

  int64_t count() const { return count_; }
  int64_t sum() const { return sum_; }
  int64_t min() const { return min_; }
  int64_t max() const { return max_; }
  int64_t mean() const { return count_ == 0 ? 0 : sum_ / count_; }
  int64_t deviation() const;

  // The value that this share of the samples does not exceed, to within 1%.
  int64_t quantile(double share) const;

  size_t histogram_bytes() const { return buckets_.size() * sizeof(*buckets_.begin()); }

 private:
  int64_t count_ = 0;
  int64_t sum_ = 0;
  int64_t min_ = 0;
  int64_t max_ = 0;
  double sum_of_squares_ = 0;
  std::map<int64_t, int64_t> buckets_;  // Counts, by the highest value of each.
};

// Requests, and the messages in them.
struct RequestCount {
  int64_t requests = 0;
  int64_t messages = 0;
};

struct LinkTally {
  Instant state_since = 0;
  int64_t connects = 0;
  int64_t disconnects = 0;

  std::map<int16_t, int64_t> requests;  // By API key.
  int64_t bytes_sent = 0;
  int64_t requests_lost = 0;  // With their connection.
  int64_t timeouts = 0;
  int64_t batches_resent = 0;
  Instant sent_at = kNever;

  int64_t replies = 0;
  int64_t bytes_received = 0;
  int64_t bad_replies = 0;
  int64_t mismatched_replies = 0;
  Instant received_at = kNever;

  // Filled only while statistics are on.
  Window queue_wait;
  Window write_wait;
  Window round_trip;
  Window throttle_ms;
};

struct PartitionTally {
  int64_t messages_sent = 0;
  int64_t bytes_sent = 0;
  int64_t messages_settled = 0;
};

struct TopicTally {
  Instant opened_at = kNever;
  Instant described_at = kNever;
  Window batch_bytes;
  Window batch_messages;
};

}  // namespace shim

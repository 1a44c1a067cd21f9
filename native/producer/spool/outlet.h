#pragma once

#include "producer/state/load.h"
#include "producer/state/topic.h"

namespace shim::spool {

// All that a spool needs of the producer behind it.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // The cluster is asked about a topic for as long as it is retained.
  virtual Topic& retain_topic(const std::string& name) = 0;
  virtual void release_topic(Topic& topic) = 0;
  virtual void refresh_topic(Topic& topic) = 0;
  virtual int32_t choose_partition(Topic& topic, Field key) = 0;

  // Sets how the partition's next messages are sent. The partition must have no message in memory.
  virtual void use_settings(Topic& topic, int32_t partition, const SendSettings& settings) = 0;

  // Queues a message for its partition, and counts it. `is_queued` is set once the message is in a
  // batch, also if the call then throws.
  virtual void enqueue(Topic& topic, const Message& message, bool& is_queued) = 0;

  // The same for a batch of the owner's that must be sent as it is.
  virtual void enqueue(Topic& topic, const BatchPtr& batch) = 0;

  // A batch of one message, on no partition.
  virtual BatchPtr start_batch(const Topic& topic, const Message& first) = 0;

  // Ends a batch that is on no partition, and whose messages are counted.
  virtual void fail(const BatchPtr& batch, Code error) = 0;

  // Ends a partition's batches with `LocalRetry`, for the spool to take back.
  enum class Recall : uint8_t { NeverSent, AllButInFlight };
  virtual void recall(Topic& topic, int32_t partition, Recall which) = 0;

  // Sends what is queued without waiting for `linger.ms`.
  virtual void expedite() = 0;

  // Tries the partitions again for which `Journal::may_send` gave false.
  virtual void resume() = 0;

  // Changes the count of a handle's unsettled messages.
  virtual void count(HandleId handle, Load load) = 0;
  virtual Load unserved_reports() const = 0;
  virtual bool is_open(HandleId handle) const = 0;
  virtual bool is_draining(HandleId handle) const = 0;  // It is ending, and cannot wait for room.
  virtual bool is_shut_down() const = 0;

  // In words, why a partition sends nothing, or for -1, why its topic has no partitions.
  virtual std::string wait_reason(const Topic& topic, int32_t partition) const = 0;

  // Until a broker has given them, the cluster's id is empty and the producer's is negative.
  virtual const std::string& cluster_id() const = 0;
  virtual int64_t producer_id() const = 0;
};

}  // namespace shim::spool

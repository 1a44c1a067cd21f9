#pragma once

#include "cluster/topic_info.h"
#include "runtime/batch.h"
#include "runtime/settings.h"
#include "runtime/tallies.h"

namespace shim {

struct Topic;

// Where a partition stands in the idempotent producer's numbering.
struct Sequencing {
  ProducerIdentity identity;
  int32_t next = 0;
  bool gap = false;              // A number was used up without being stored.
  Code refusal = Code::NoError;  // The broker would not take the oldest batch's number.
  Instant pipelining_until = 0;  // Until then, the leader is trusted to remember this producer.

  // Of our last acknowledged batch.
  int64_t end_offset = 0;  // Past its last record; 0 if unknown.
  int64_t max_timestamp_ms = INT64_MAX;

  // For numbering from 0 again within an epoch: see `Sequencer::plan_restart`.
  int64_t deleted_until = 0;  // What `end_offset` was at the last restart from sequence 0.
  Instant stray_request_until = 0;
  bool restart_planned = false;
};

// A partition's queue of batches. The producer's lock guards it.
struct Partition : PartitionInfo {
  Partition(Topic& owner, int32_t number) : PartitionInfo(number), topic(owner) {}
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;

  std::string name() const;  // As in "orders [3]".
  void check_invariants() const;

  // Of all its batches. `topic.h` defines these.
  inline const TopicSettings& settings() const;
  inline size_t batch_bytes_max() const;
  inline Instant deadline_of(const Batch& batch) const;

  Batch* open_batch = nullptr;  // The last batch, while it takes records.
  size_t last_batch_bytes = 0;
  Topic& topic;

  // Every unsettled batch, in produce order. Those in flight come before `unsent`.
  BatchList batches;
  BatchList::iterator unsent = batches.end();

  size_t requests_in_flight = 0;  // Includes requests whose batches have settled meanwhile.
  int32_t in_flight_to = -1;
  bool recovering = false;  // After an error, batches go one at a time, oldest first.
  bool paused = false;      // By the caller. Its batches wait, and still expire.
  Instant retry_at = 0;
  std::string last_refusal;  // The error of the last retried attempt, until an attempt succeeds.

  std::optional<SendSettings> spooled_settings;  // In place of its topic's.
  Sequencing sequencing;
  PartitionTally tally;
};

}  // namespace shim

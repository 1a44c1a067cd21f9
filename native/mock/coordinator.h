#pragma once

#include <set>

#include "mock/topics.h"
#include "protocol/transaction_messages.h"

namespace shim::mock {

// Producer ids, transactions and the group offsets that they commit. Markers are written at once.
// Errors are those of the newest request versions.
class Coordinator {
 public:
  struct Answer {
    Code error = Code::NoError;
    ProducerIdentity producer;
  };

  // The transactional id and producer that a request names.
  struct Claim {
    const std::string& transactional_id;
    ProducerIdentity producer;
  };

  // Whether a request adds its partition or group to the transaction, or needs it to be added
  // already.
  enum class Joining : uint8_t { Add, Verify };

  explicit Coordinator(Topics& topics) : topics_(topics) {}

  Answer init_producer(const InitProducerIdRequest& request);
  Code join_partition(const Claim& claim, const TopicPartition& partition, Joining joining);
  Code join_group(const Claim& claim, const std::string& group_id, Joining joining);
  Code stage_offsets(const TxnOffsetCommitRequest& request, Joining joining);
  Code end_classic(const Claim& claim, bool commit);
  Answer end_with_bump(const Claim& claim, bool commit);

  // Aborts the transactions that have outlived their timeout, and fences their producers.
  void advance(int64_t now_us);

  std::optional<int64_t> committed_offset(const std::string& group_id,
                                          const TopicPartition& partition) const;

  // Whether the cluster has `transaction.version` 2. A request's own version decides its protocol.
  bool version2() const { return version2_; }
  void set_version2(bool enabled) { version2_ = enabled; }

  // The epoch that new producer ids start with, so that a test can reach the last one.
  void set_first_epoch(int16_t epoch) { first_epoch_ = epoch; }

 private:
  enum class State : uint8_t { Empty, Ongoing, Committed, Aborted };
  using Offsets = std::map<TopicPartition, int64_t>;

  struct Transaction {
    ProducerIdentity producer;
    // The identity before the last epoch bump. A request may repeat with it if the reply was lost.
    ProducerIdentity bumped_from;
    State state = State::Empty;
    int32_t timeout_ms = 0;
    int64_t deadline_us = 0;
    std::set<TopicPartition> partitions;
    std::map<std::string, Offsets> offsets_by_group;
  };

  Code check(const Claim& claim) const;
  Transaction& begin(const Claim& claim);
  void finish(const std::string& transactional_id, bool commit, bool bump);
  void fence(const std::string& transactional_id);
  ProducerIdentity successor(ProducerIdentity producer);

  Topics& topics_;
  int64_t now_us_ = 0;
  int64_t next_producer_id_ = 1000;
  int16_t first_epoch_ = 0;
  bool version2_ = true;
  std::map<std::string, Transaction> transactions_;
  std::set<std::pair<int64_t, std::string>> deadlines_;
  std::map<std::string, Offsets> committed_by_group_;
};

}  // namespace shim::mock

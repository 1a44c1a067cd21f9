#pragma once

#include <deque>
#include <set>

#include "cluster/coordinators.h"

namespace shim {

// What the coordinator knows, or must still be told, of the transaction in progress.
struct Transaction {
  using PartitionName = std::pair<std::string, int32_t>;

  std::set<PartitionName> partitions_added;
  std::set<PartitionName> partitions_to_add;
  std::deque<TxnOffsetCommitRequest> offsets_to_send;
  std::set<std::string> groups_added;

  bool open_on_broker = false;
  bool add_unanswered = false;  // So the transaction may be open on the coordinator after all.
  bool commit_sent = false;     // From here on, an abort could contradict the commit.
  bool commit_unanswered = false;
  bool reply_lost = false;  // That request could still arrive, during the next transaction.
  bool numbering_broken = false;
  bool ended = false;

  Failure abort_cause;
  Failure abort_refusal;  // The abort is not sent again until the caller has been told.
};

}  // namespace shim

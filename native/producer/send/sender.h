#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "producer/send/produce_request.h"
#include "producer/send/result_handler.h"

namespace shim {

// Decides when each partition sends, and packs those that are ready into requests.
class Sender {
 public:
  Sender(Context& context, Cluster& cluster, Topics& topics, Metadata& metadata, Session& session,
         PartitionQueues& queues);

  // Call after any change to a partition. The partition is then listed as ready, or waits for a
  // timer or an event that will schedule it again.
  void schedule(Partition& partition);

  // What is queued now does not wait for `linger.ms`.
  void expedite();

  // Makes the batches that are due at about `latest` leave together, no later than that. Returns
  // when they leave.
  Instant plan_departure(Instant latest);

  // Call before topics are removed.
  void forget(const std::set<const Topic*>& topics);

  void check_invariants() const;

 private:
  struct ReadyList {
    ReadyList(Timers& timers, std::function<void()> send_ready)
        : timer(timers, std::move(send_ready)) {}

    std::deque<Partition*> partitions;
    Timer timer;
  };

  // What a partition waits for: the lists that it is on, and its timers.
  struct Wait {
    Wait(Timers& timers, const std::function<void()>& wake)
        : send_timer(timers, wake), expiry_timer(timers, wake) {}

    int32_t listed_for_broker = -1;
    bool listed_as_lingering = false;
    bool listed_as_blocked = false;
    Timer send_timer;
    Timer expiry_timer;
  };

  Wait& wait_of(Partition& partition);
  const Wait* find_wait(const Partition& partition) const;
  Batch* next_to_send(Partition& partition, Wait& wait);
  bool pipeline_has_room(const Partition& partition) const;
  Instant departure_for(const Batch& batch);
  bool lingers(Partition& partition, Wait& wait, Batch& batch);
  bool is_blocked(Partition& partition, const Batch& batch);
  void block(Partition& partition);
  void resume_blocked();

  ReadyList& ready_list(int32_t broker_id);
  void send_ready(int32_t broker_id);
  std::vector<SentBatch> collect_batches(Link& link, std::deque<Partition*>& ready,
                                         int16_t version);
  bool make_fit(const Link& link, Partition& partition, size_t room);
  bool prepare(Partition& partition, Batch& batch, int16_t version);
  void drop_zstd(Batch& batch);
  void send(Link& link, int16_t version, std::vector<SentBatch> batches);
  Micros reply_timeout(const Link& link, const SentBatches& sent) const;
  bool handle_reply(Link& link, const SentBatches& sent, Code failure, Reader* body);

  Context& context_;
  Cluster& cluster_;
  Topics& topics_;
  Metadata& metadata_;
  Session& session_;
  PartitionQueues& queues_;
  Sequencer sequencer_;
  ResultHandler results_;

  // Never iterate this map: the order of addresses varies, so a simulator seed would not replay.
  // A topic's waits are by partition, which spares a cache miss for each of thousands of
  // partitions.
  std::unordered_map<const Topic*, std::vector<std::unique_ptr<Wait>>> waits_;
  std::map<int32_t, ReadyList> ready_;  // By broker.
  std::vector<Partition*> lingering_;
  std::vector<Partition*> blocked_;
  Instant expedited_at_ = -kNever;
  Instant next_departure_ = 0;
  Timer resume_timer_;
  bool zstd_dropped_ = false;
};

}  // namespace shim

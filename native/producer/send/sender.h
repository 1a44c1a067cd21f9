#pragma once

#include <deque>
#include <map>

#include "producer/send/produce_request.h"
#include "producer/send/verdicts.h"

namespace shim {

// Decides when each partition sends, and packs those that are ready into requests.
class Sender {
 public:
  Sender(Context& context, Cluster& cluster, Topics& topics, Metadata& metadata, Session& session,
         Backlog& backlog);

  // Call after any change to a partition. It ends up listed as ready, or waiting for a timer or an
  // event that will review it again.
  void review(Partition& partition);

  // What is queued now does not wait for `linger.ms`.
  void expedite();

  // Call before topics are removed.
  void forget(const std::set<const Topic*>& topics);

 private:
  struct ReadyList {
    ReadyList(Timers& timers, std::function<void()> pump) : timer(timers, std::move(pump)) {}

    std::deque<Partition*> partitions;
    Timer timer;
  };

  Batch* next_to_send(Partition& partition);
  bool pipeline_has_room(const Partition& partition) const;
  Instant departure_for(const Batch& batch);
  bool lingers(Partition& partition, const Batch& batch);
  bool held(Partition& partition, const Batch& batch);
  void hold(Partition& partition);
  void resume_held();

  ReadyList& ready_list(int32_t broker_id);
  void pump(int32_t broker_id);
  std::vector<SentBatch> gather(Link& link, std::deque<Partition*>& ready, int16_t version);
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
  Backlog& backlog_;
  Sequencer sequencer_;
  Verdicts verdicts_;

  std::map<int32_t, ReadyList> ready_;  // By broker.
  std::vector<Partition*> lingering_;
  std::vector<Partition*> held_;
  Instant expedited_at_ = -kNever;
  Instant next_departure_ = 0;
  Timer resume_timer_;
  bool zstd_dropped_ = false;
};

}  // namespace shim

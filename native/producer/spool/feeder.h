#pragma once

#include "producer/queue/intake.h"
#include "producer/queue/topic_lifetimes.h"
#include "producer/spool/read_ahead.h"

namespace shim::spool {

// The parts of the producer that a spool works with.
struct Host {
  ProducerContext& context;
  Topics& topics;
  TopicLifetimes& topic_lifetimes;
  const Metadata& metadata;
  Session& session;
  PartitionQueues& queues;
  Sender& sender;
  Intake& intake;
};

// Holds the messages that are only on the disk, and queues them in order as memory has room. Until
// then each counts for its handle as a message of no bytes.
class Feeder {
 public:
  Feeder(const Host& host, Store& store);

  bool is_empty() const { return unfed_.empty(); }

  // Takes a message that has just been stored. It goes straight to the queue if that is its turn.
  void accept(const Arrival& arrival, Position position);

  bool has_work() const;

  // Does a slice of the work, so that sockets and handles get their turn.
  void feed();

  // Each of its messages fails, and will be reported when it has been read.
  void purge();

  // Stops for good, and answers the promises that wait. It resumes if it threw.
  void let_go(Code error);

  // The serials before this one are an earlier producer's.
  Serial first_own() const { return first_own_; }
  int64_t messages_numbered() const { return std::ssize(members_); }

 private:
  // A batch that an earlier producer numbered, while its messages are gathered again.
  struct Regrouping {
    std::shared_ptr<const BatchNumber> number;  // Null if it is of no use.
    int32_t partition = 0;
    size_t missing = 0;
    BatchPtr batch;
  };

  // A handle keeps something for this message, and must hear of it whatever the disk does.
  struct Promised {
    Serial serial;
    Ticket ticket;
    int32_t topic;
    int32_t partition;
  };

  struct HeldTopic {
    Topic* topic;
    Instant newest = -kNever;  // So that the times in a batch never go back.
  };

  void inherit_numbers();
  bool memory_has_room() const;
  void count_on_disk(HandleId sender, const std::optional<Promised>& promised);
  HeldTopic& hold(std::string_view name, const StoredMessage* inherited);
  void take(Serial serial, const StoredMessage& stored);
  Ticket ticket_of(Serial serial, const StoredMessage& stored) const;
  std::optional<Micros> age_of(Serial serial, const StoredMessage& stored,
                               const Topic& topic) const;
  void enqueue(Topic& topic, Message message);
  void regroup(Regrouping& group, Topic& topic, const Message& message);
  void note_member(Regrouping& group);
  void fail(const Topic& topic, const Message& message, Code error);
  void collect(BatchPtr& batch, const Topic& topic, const Message& message);
  void fail_promised(Code error, Serial serial);
  void fail_regroupings(Code error);
  void report_failures();
  void leave_disk(const Message& message);
  void lose_before(Serial end);
  void write_off();
  void finish();

  const Host host_;
  ProducerContext& context_;
  Store& store_;
  ReadAhead reads_;
  const Serial first_own_;

  std::deque<Range> unfed_;
  std::vector<int64_t> unfed_by_handle_;
  int64_t unfed_count_ = 0;
  std::deque<Promised> promised_;
  std::optional<Promised> stranded_;  // Stored, and then memory ran out.
  Serial purged_until_ = 0;
  bool has_let_go_ = false;

  std::deque<Regrouping> regroupings_;
  std::map<Serial, Regrouping*> members_;
  std::map<std::string, HeldTopic, std::less<>> topics_;
  std::map<std::tuple<int32_t, int32_t, Code>, BatchPtr> failures_;  // By topic and partition.
};

}  // namespace shim::spool

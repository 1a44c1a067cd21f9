#pragma once

#include "mock/cluster.h"
#include "support/ring_writer.h"

namespace shim::sim {

// A broken promise.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* promise);

struct Log {
  std::string topic;
  int32_t partition;
  std::shared_ptr<mock::PartitionLog> records;
};

std::vector<Log> logs_of(mock::Cluster& cluster);

// What the settings promise beyond truthful reports.
struct Promises {
  bool no_duplicates = false;
  bool order = false;
  // Even of messages that failed. Only a new producer id lets such a one arrive out of order.
  bool order_of_failed = false;
};

// Gives each message unique contents, notes its report, and holds both against the brokers' logs.
// The producer's lock guards it.
class Ledger {
 public:
  // Every message's timestamp is within a second after this.
  static constexpr int64_t kFirstTimestampMs = 1'700'000'000'000;

  struct Draft {
    int32_t partition = kUnassignedPartition;
    size_t padding = 0;
    HandleId sender = kOwner;
    bool own_partitioner = false;
    bool lent = false;     // Its value is offered as a loan, whatever its size.
    bool awaited = false;  // Only with a spool.
  };

  struct Entry {
    std::string topic;
    int32_t topic_index = -1;
    TopicSettings settings;
    Draft draft;
    Instant produced_at = 0;
    bool leased = false;    // It was accepted unseen.
    bool borrowed = false;  // The core took the loan.
    std::weak_ptr<const Loan> loan;

    bool reported = false;
    Code error = Code::NoError;
    std::string detail;
    Persisted persisted = Persisted::No;
    int32_t partition = kUnassignedPartition;
    int64_t offset = kNoOffset;
    Instant enqueued_at = 0;
    Instant settled_at = 0;

    bool delivered() const { return reported && error == Code::NoError; }
  };

  Code produce(Producer& producer, Topic& topic, const Draft& draft);

  // Call once for each handle, before it produces.
  void connect(Producer& producer, HandleId handle) {
    rings_.erase(handle);
    rings_[handle].connect(producer, handle);
  }
  samples::RingWriter& ring(HandleId handle) { return rings_.at(handle); }

  // Takes the handle's events, and plays its partitioner.
  void serve(Producer& producer, HandleId handle);

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry& operator[](size_t id) const { return entries_.at(id); }
  size_t size() const { return entries_.size(); }
  size_t unreported() const { return unreported_; }
  int64_t loans_out() const;
  bool all_delivered(size_t from = 0) const;
  std::string describe(size_t id) const;

  std::function<void(const Notice&)> on_notice;
  // Takes the reports in the ledger's place, as with a spool a message need not have exactly one.
  std::function<void(const Batch&, HandleId)> on_report;

  mock::LoggedRecord contents(size_t id) const;
  // Throws unless the record is one of the messages, unchanged.
  size_t identify(const mock::LoggedRecord& record) const;
  void require(bool holds, size_t id, const char* complaint) const;

  // Throws a Violation. A topic that was created again has several logs for a partition.
  void check(const std::vector<Log>& logs,
             const std::function<Promises(const Log&)>& promises_for) const;
  void check(const std::vector<Log>& logs, Promises promises) const {
    check(logs, [promises](const Log& /*log*/) { return promises; });
  }

  // By message, whether a read-committed reader sees it.
  std::vector<bool> committed(const std::vector<Log>& logs) const;

 private:
  void play_partitioner(Producer& producer, HandleId handle);
  void note(const Batch& batch, HandleId handle);
  void check_log(const Log& log, Promises promises, std::vector<bool>& found_as_reported) const;

  std::vector<Entry> entries_;
  size_t unreported_ = 0;
  size_t undecided_ = 0;  // Unreported messages with a partitioner of their own.
  std::map<HandleId, samples::RingWriter> rings_;
};

}  // namespace shim::sim

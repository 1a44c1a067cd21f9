#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/batch_header.h"
#include "protocol/wire.h"

namespace shim::mock {

// The most that one batch may decompress to.
inline constexpr size_t kRecordsBytesMax = size_t{256} << 20;

enum class Isolation : uint8_t { ReadUncommitted, ReadCommitted };

struct LoggedRecord {
  int64_t offset = 0;
  int64_t timestamp_ms = 0;
  NullableString key;
  NullableString value;
  std::vector<std::pair<std::string, NullableString>> headers;
};

struct Appended {
  Code error = Code::NoError;
  int64_t base_offset = -1;
  int64_t append_time_ms = -1;
  bool stored = false;  // A duplicate succeeds without being stored.
};

// One partition's batches, and what its leader remembers about each producer.
class PartitionLog {
 public:
  // `records` are valid, and compressed as the header says. An `append_time_ms` other than -1
  // replaces their timestamps.
  Appended append(const BatchHeader& header, Bytes records, int64_t append_time_ms);

  // Ends the producer's transaction here, and fences its older epochs. It takes one offset.
  void append_marker(ProducerIdentity producer, bool commit);

  void drop_oldest_batch();

  // Acts as the expiry of producer state does, which spares producers with an open transaction.
  void forget_producers();

  // A broker that restarts cleanly reads its producers from a snapshot, which has only each
  // producer's last batch.
  void forget_all_but_last_batches();

  int64_t start_offset() const { return start_offset_; }
  // Read-committed readers end at the first record of the oldest open transaction.
  int64_t end_offset(Isolation isolation) const;
  std::vector<LoggedRecord> read(Isolation isolation) const;
  std::optional<LoggedRecord> first_record_since(int64_t timestamp_ms) const;

 private:
  struct Batch {
    BatchHeader header;
    int64_t base_offset;
    int64_t append_time_ms;
    std::vector<uint8_t> records;
    bool aborted = false;
  };

  struct RememberedBatch {
    int32_t first_sequence;
    int32_t record_count;
    int64_t base_offset;
    int64_t timestamp_ms;
  };

  struct Producer {
    int16_t epoch = -1;
    std::vector<RememberedBatch> recent;
    std::optional<int64_t> transaction_start;
  };

  std::optional<Appended> screen(const BatchHeader& header) const;
  Producer& producer_at_epoch(ProducerIdentity identity);
  static void decode(const Batch& batch, std::vector<LoggedRecord>& out);

  std::deque<Batch> batches_;
  std::map<int64_t, Producer> producers_;
  int64_t start_offset_ = 0;
  int64_t next_offset_ = 0;
};

}  // namespace shim::mock

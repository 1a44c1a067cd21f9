#include "producer/statistics/topic_snapshot.h"

namespace shim {
namespace {

// Readers of librdkafka's statistics expect these of every partition, though nothing is consumed.
void write_idle_consumer(JsonWriter& json) {
  json.text("fetch_state", "none");
  for (const char* name : {"fetchq_cnt", "fetchq_size", "rxmsgs", "rxbytes", "rx_ver_drops"})
    json.number(name, 0);
  for (const char* name : {"query_offset", "next_offset", "app_offset", "stored_offset",
                           "committed_offset", "eof_offset", "lo_offset", "hi_offset", "ls_offset"})
    json.number(name, kNoOffset);
  json.number("commited_offset", kNoOffset);  // librdkafka has both spellings.
  for (const char* name :
       {"consumer_lag", "consumer_lag_stored", "stored_leader_epoch", "committed_leader_epoch"})
    json.number(name, -1);
}

// The sequence number that the broker's next answer will be about.
int32_t sequence_awaited(const Partition& partition) {
  const Batch* oldest = partition.batches.empty() ? nullptr : partition.batches.front().get();
  return oldest != nullptr && oldest->has_sequence() ? oldest->header.base_sequence
                                                     : partition.sequencing.next;
}

}  // namespace

void write_window(JsonWriter& json, std::string_view name, const Window& window) {
  json.object(name, [&] {
    json.number("min", window.min());
    json.number("max", window.max());
    json.number("avg", window.mean());
    json.number("sum", window.sum());
    json.number("stddev", window.deviation());
    json.number("p50", window.quantile(0.5));
    json.number("p75", window.quantile(0.75));
    json.number("p90", window.quantile(0.9));
    json.number("p95", window.quantile(0.95));
    json.number("p99", window.quantile(0.99));
    json.number("p99_99", window.quantile(0.9999));
    json.number("outofrange", 0);
    json.number("hdrsize", window.histogram_bytes());
    json.number("cnt", window.count());
  });
}

TopicSnapshot::TopicSnapshot(Topic& topic, Instant now)
    : name_(topic.name),
      age_ms_(age(now, topic.tally.opened_at, kMillisecond)),
      metadata_age_ms_(age(now, topic.tally.described_at, kMillisecond)),
      batch_bytes_(std::exchange(topic.tally.batch_bytes, {})),
      batch_messages_(std::exchange(topic.tally.batch_messages, {})) {
  partitions_.reserve(topic.partitions.size() + 1);
  for (const auto& partition : topic.partitions) partitions_.push_back(view_of(*partition));
  PartitionView& unassigned = partitions_.emplace_back();
  for (const WaitingChunk& chunk : topic.waiting) unassigned.open += load_of(*chunk.batch);
}

TopicSnapshot::PartitionView TopicSnapshot::view_of(const Partition& partition) {
  PartitionView view{partition.index,        partition.leader,
                     partition.leader_epoch, partition.index >= partition.topic.partition_count,
                     partition.tally,        sequence_awaited(partition)};
  for (const BatchPtr& batch : partition.batches) {
    if (batch->state == Batch::State::InFlight) {
      view.in_flight += load_of(*batch).messages;
    } else {
      (batch->state == Batch::State::Open ? view.open : view.sealed) += load_of(*batch);
    }
  }
  return view;
}

void TopicSnapshot::write(JsonWriter& json) const {
  json.object(name_, [&] {
    json.text("topic", name_);
    json.number("age", age_ms_);
    json.number("metadata_age", metadata_age_ms_);
    write_window(json, "batchsize", batch_bytes_);
    write_window(json, "batchcnt", batch_messages_);
    json.object("partitions", [&] {
      for (const PartitionView& partition : partitions_) write_partition(json, partition);
    });
  });
}

void TopicSnapshot::write_by_leader(std::map<int32_t, JsonWriter>& lists) const {
  for (const PartitionView& partition : partitions_) {
    if (partition.leader < 0) continue;
    JsonWriter& json = lists[partition.leader];
    json.object(name_ + "-" + std::to_string(partition.index), [&] {
      json.text("topic", name_);
      json.number("partition", partition.index);
    });
  }
}

void TopicSnapshot::write_partition(JsonWriter& json, const PartitionView& partition) {
  json.object(std::to_string(partition.index), [&] {
    const Load open = partition.open;
    const Load sealed = partition.sealed;
    const int64_t sent = partition.in_flight;
    json.number("partition", partition.index);
    json.number("broker", partition.leader);
    json.number("leader", partition.leader);
    json.number("leader_epoch", partition.leader_epoch);
    json.truth("desired", false);
    json.truth("unknown", partition.unknown);
    json.number("msgq_cnt", open.messages);
    json.number("msgq_bytes", open.bytes);
    json.number("xmit_msgq_cnt", sealed.messages);
    json.number("xmit_msgq_bytes", sealed.bytes);
    json.number("msgs_inflight", sent);
    json.number("txmsgs", partition.tally.messages_sent);
    json.number("txbytes", partition.tally.bytes_sent);
    json.number("msgs", partition.tally.messages_settled + open.messages + sealed.messages + sent);
    json.number("next_ack_seq", partition.sequence_awaited);
    json.number("next_err_seq", partition.sequence_awaited);
    json.number("acked_msgid", partition.tally.messages_settled);
    write_idle_consumer(json);
  });
}

}  // namespace shim

#include "producer/statistics/statistics.h"

#include "producer/statistics/json_writer.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

// A partition's unsettled messages.
struct Depths {
  Load open;    // In the batch that still takes records.
  Load sealed;  // Waiting to be sent, or sent again.
  int64_t in_flight = 0;
};

Load load_of(const Batch& batch) {
  return {static_cast<int64_t>(batch.count()), batch.value_bytes};
}

Depths depths_of(const Partition& partition) {
  Depths depths;
  for (const BatchPtr& batch : partition.batches) {
    if (batch->state == Batch::State::InFlight) {
      depths.in_flight += load_of(*batch).messages;
    } else {
      (batch->state == Batch::State::Open ? depths.open : depths.sealed) += load_of(*batch);
    }
  }
  return depths;
}

// -1 for what has not happened.
int64_t age(Instant now, Instant then, Micros unit = 1) {
  return then == kNever ? -1 : (now - then) / unit;
}

int64_t requests_sent(const LinkTally& tally) {
  int64_t all = 0;
  for (const auto& [key, count] : tally.requests) all += count;
  return all;
}

// Starts the window afresh.
void write_window(JsonWriter& json, std::string_view name, Window& live) {
  const Window window = std::exchange(live, {});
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

const char* state_name(const Link& link) {
  switch (link.state()) {
    case Link::State::Down:
      return link.tally.connects == 0 ? "INIT" : "DOWN";
    case Link::State::Connecting:
      return "CONNECT";
    case Link::State::Negotiating:
      return "APIVERSION_QUERY";
    case Link::State::Authenticating:
      return "AUTH_REQ";
    case Link::State::Reauthenticating:
      return "REAUTH";
    case Link::State::Up:
      break;
  }
  return "UP";
}

// Where librdkafka's name for a request is not Kafka's.
std::string_view request_name(const Api& api) {
  return api.key == kApiVersions.key ? "ApiVersion" : api.name;
}

void write_link(JsonWriter& json, Link& link, Instant now) {
  LinkTally& tally = link.tally;
  json.text("name", link.name());
  json.number("nodeid", link.broker_id);
  json.text("nodename", link.address().text());
  json.text("source", link.broker_id < 0 ? "configured" : "learned");
  json.text("state", state_name(link));
  json.number("stateage", now - tally.state_since);
  const auto [unwritten, unanswered] = link.open_requests();
  json.number("outbuf_cnt", unwritten.requests);
  json.number("outbuf_msg_cnt", unwritten.messages);
  json.number("waitresp_cnt", unanswered.requests);
  json.number("waitresp_msg_cnt", unanswered.messages);
  json.number("tx", requests_sent(tally));
  json.number("txbytes", tally.bytes_sent);
  json.number("txerrs", tally.requests_lost);
  json.number("txretries", tally.batches_resent);
  json.number("txidle", age(now, tally.sent_at));
  json.number("req_timeouts", tally.timeouts);
  json.number("rx", tally.replies);
  json.number("rxbytes", tally.bytes_received);
  json.number("rxerrs", tally.bad_replies);
  json.number("rxcorriderrs", tally.mismatched_replies);
  json.number("rxidle", age(now, tally.received_at));
  for (const char* consumers : {"rxpartial", "zbuf_grow", "buf_grow"}) json.number(consumers, 0);
  json.number("connects", tally.connects);
  json.number("disconnects", tally.disconnects);
  write_window(json, "int_latency", tally.queue_wait);
  write_window(json, "outbuf_latency", tally.write_wait);
  write_window(json, "rtt", tally.round_trip);
  write_window(json, "throttle", tally.throttle_ms);
  json.object("req", [&] {
    for (const Api* api : kApis) json.number(request_name(*api), tally.requests[api->key]);
  });
}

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

struct PartitionView {
  int32_t index = kUnassignedPartition;
  int32_t leader = -1;
  int32_t leader_epoch = -1;
  bool unknown = false;
  Depths depths;
  PartitionTally tally;
  int32_t sequence_awaited = 0;
};

// The sequence number that the broker's next answer will be about.
int32_t sequence_awaited(const Partition& partition) {
  const Batch* oldest = partition.batches.empty() ? nullptr : partition.batches.front().get();
  return oldest != nullptr && oldest->has_sequence() ? oldest->header.base_sequence
                                                     : partition.sequencing.next;
}

void write_partition(JsonWriter& json, const PartitionView& partition) {
  json.object(std::to_string(partition.index), [&] {
    const auto& [open, sealed, sent] = partition.depths;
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

void write_topic(JsonWriter& json, Topic& topic, Instant now) {
  json.text("topic", topic.name);
  json.number("age", age(now, topic.tally.opened_at, kMillisecond));
  json.number("metadata_age", age(now, topic.tally.described_at, kMillisecond));
  write_window(json, "batchsize", topic.tally.batch_bytes);
  write_window(json, "batchcnt", topic.tally.batch_messages);
  json.object("partitions", [&] {
    for (const auto& one : topic.partitions) {
      write_partition(
          json, {one->index, one->leader, one->leader_epoch, one->index >= topic.partition_count,
                 depths_of(*one), one->tally, sequence_awaited(*one)});
    }
    PartitionView unassigned;
    for (const WaitingChunk& chunk : topic.waiting) unassigned.depths.open += load_of(*chunk.batch);
    write_partition(json, unassigned);
  });
}

}  // namespace

Statistics::Statistics(ProducerContext& context, Cluster& cluster, Topics& topics,
                       const Session& session)
    : context_(context),
      cluster_(cluster),
      topics_(topics),
      session_(session),
      started_at_(context.now),
      timer_(context.timers, [this] { post(); }) {
  if (context.measures()) timer_.set(context.now + context.settings.statistics_interval);
}

void Statistics::observe_session() {
  if (!context_.measures() || !context_.settings.idempotent) return;
  const auto enter = [this](DatedState& state, std::string_view name) {
    if (name != state.name) state = {name, context_.now};
  };
  const ProducerIdentity identity = session_.identity();
  if (identity.valid() && identity != std::exchange(identity_, identity)) identities_++;
  const char* healthy = identity.valid() ? "Assigned" : "WaitPID";
  enter(idempotence_, context_.fatal ? "FatalError" : healthy);
  const auto* transactions = context_.settings.transactional_id
                                 ? static_cast<const TransactionalSession*>(&session_)
                                 : nullptr;
  enter(transaction_, transactions != nullptr ? transactions->state_name() : "Init");
}

void Statistics::post() {
  timer_.set(context_.now + context_.settings.statistics_interval);
  observe_session();
  JsonWriter json;
  write_client(json);
  json.object("brokers", [&] { write_brokers(json); });
  json.object("topics", [&] {
    for (const auto& topic : topics_.all()) {
      if (topic->in_use())
        json.object(topic->name, [&] { write_topic(json, *topic, context_.now); });
    }
  });
  if (context_.settings.idempotent) json.object("eos", [&] { write_session(json); });
  if (context_.fatal) {
    json.object("fatal", [&] {
      json.text("error", code_text(context_.fatal.code));
      json.text("reason", context_.fatal.text);
      json.number("cnt", 1);
    });
  }
  write_totals(json);
  context_.post({Notice::Kind::Statistics, 0, "", std::move(json).finish()});
}

void Statistics::write_client(JsonWriter& json) const {
  const Settings& settings = context_.settings;
  json.text("name", settings.name);
  json.text("client_id", settings.client_id);
  json.text("type", "producer");
  json.number("ts", context_.now);
  json.number("time", settings.unix_seconds());
  json.number("age", context_.now - started_at_);
  json.number("replyq", context_.mailboxes.events_waiting());
  json.number("msg_cnt", context_.mailboxes.queued().messages);
  json.number("msg_size", context_.mailboxes.queued().bytes);
  json.number("msg_max",
              settings.queue_messages_max == INT64_MAX ? 0 : settings.queue_messages_max);
  json.number("msg_size_max", settings.queue_bytes_max);
  json.number("simple_cnt", 0);
  json.number("metadata_cache_cnt", std::ranges::count_if(topics_.all(), [](const auto& topic) {
                return topic->partition_count > 0;
              }));
}

void Statistics::write_brokers(JsonWriter& json) const {
  std::map<int32_t, std::vector<const Partition*>> by_leader;
  for (const auto& topic : topics_.all()) {
    if (!topic->in_use()) continue;
    for (const auto& one : topic->partitions) {
      if (one->leader >= 0) by_leader[one->leader].push_back(one.get());
    }
  }
  for (Link* link : cluster_.links()) {
    json.object(link->name(), [&] {
      write_link(json, *link, context_.now);
      json.object("toppars", [&] {
        for (const Partition* led : by_leader[link->broker_id]) {
          json.object(led->topic.name + "-" + std::to_string(led->index), [&] {
            json.text("topic", led->topic.name);
            json.number("partition", led->index);
          });
        }
      });
    });
  }
}

void Statistics::write_session(JsonWriter& json) const {
  json.text("idemp_state", idempotence_.name);
  json.number("idemp_stateage", age(context_.now, idempotence_.since, kMillisecond));
  json.text("txn_state", transaction_.name);
  json.number("txn_stateage", age(context_.now, transaction_.since, kMillisecond));
  json.truth("txn_may_enq", context_.settings.transactional_id && !context_.fatal &&
                                session_.refusal() == Code::NoError);
  json.number("producer_id", session_.identity().id);
  json.number("producer_epoch", session_.identity().epoch);
  json.number("epoch_cnt", identities_);
}

void Statistics::write_totals(JsonWriter& json) const {
  int64_t requests = 0;
  LinkTally links;
  for (const Link* link : cluster_.links()) {
    requests += requests_sent(link->tally);
    links.bytes_sent += link->tally.bytes_sent;
    links.replies += link->tally.replies;
    links.bytes_received += link->tally.bytes_received;
  }
  PartitionTally partitions;
  for (const auto& topic : topics_.all()) {
    for (const auto& partition : topic->partitions) {
      partitions.messages_sent += partition->tally.messages_sent;
      partitions.bytes_sent += partition->tally.bytes_sent;
    }
  }
  json.number("tx", requests);
  json.number("tx_bytes", links.bytes_sent);
  json.number("rx", links.replies);
  json.number("rx_bytes", links.bytes_received);
  json.number("txmsgs", partitions.messages_sent);
  json.number("txmsg_bytes", partitions.bytes_sent);
  json.number("rxmsgs", 0);
  json.number("rxmsg_bytes", 0);
}

}  // namespace shim

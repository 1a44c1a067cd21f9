#include "producer/statistics/statistics.h"

#include "producer/queue/front_stage.h"
#include "producer/statistics/topic_snapshot.h"
#include "producer/transactions/transactional_session.h"

namespace shim {
namespace {

int64_t requests_sent(const LinkTally& tally) {
  int64_t all = 0;
  for (const auto& [key, count] : tally.requests) all += count;
  return all;
}

// Where librdkafka's name for a request is not Kafka's.
std::string_view request_name(const Api& api) {
  return api.key == kApiVersions.key ? "ApiVersion" : api.name;
}

// An admin link has no id, so that a reader finds each broker and its partitions once.
int32_t node_id_of(const Link& link) { return link.is_for_admin ? -1 : link.broker_id; }

const char* source_of(const Link& link) {
  if (link.is_for_admin) return "logical";
  return link.broker_id < 0 ? "configured" : "learned";
}

void write_link(JsonWriter& json, Link& link, Instant now) {
  LinkTally& tally = link.tally;
  json.text("name", link.name());
  json.number("nodeid", node_id_of(link));
  json.text("nodename", link.address().text());
  json.text("source", source_of(link));
  json.text("state", link.state_name());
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
  write_window(json, "int_latency", std::exchange(tally.queue_wait, {}));
  write_window(json, "outbuf_latency", std::exchange(tally.write_wait, {}));
  write_window(json, "rtt", std::exchange(tally.round_trip, {}));
  write_window(json, "throttle", std::exchange(tally.throttle_ms, {}));
  json.object("req", [&] {
    for (const Api* api : kApis) json.number(request_name(*api), tally.requests[api->key]);
  });
}

// Everything for one statistics event. The parts that do not grow with the topics are already text.
struct Snapshot {
  struct Broker {
    std::string name;
    int32_t id;
    JsonWriter members;
  };

  JsonWriter head;
  std::vector<Broker> brokers;
  std::vector<TopicSnapshot> topics;
  JsonWriter tail;
};

std::string write_snapshot(const Snapshot& snapshot) {
  std::map<int32_t, JsonWriter> by_leader;
  for (const TopicSnapshot& topic : snapshot.topics) topic.write_by_leader(by_leader);
  JsonWriter json = snapshot.head;
  json.object("brokers", [&] {
    for (const Snapshot::Broker& broker : snapshot.brokers) {
      json.object(broker.name, [&] {
        json.members(broker.members);
        json.object("toppars", [&] { json.members(by_leader[broker.id]); });
      });
    }
  });
  json.object("topics", [&] {
    for (const TopicSnapshot& topic : snapshot.topics) topic.write(json);
  });
  json.members(snapshot.tail);
  return std::move(json).finish();
}

}  // namespace

Statistics::Statistics(ProducerContext& context, Cluster& cluster, Topics& topics,
                       const Session& session)
    : context_(context),
      cluster_(cluster),
      topics_(topics),
      session_(session),
      started_at_(context.now),
      timer_(context.timers, [this] { take_snapshot(); }) {
  if (context.measures()) timer_.set(context.now + context.settings.statistics_interval);
}

void Statistics::observe_session() {
  if (!context_.measures() || context_.settings.idempotence == Idempotence::Off) return;
  const auto enter = [this](DatedState& state, std::string_view name) {
    if (name != state.name) state = {name, context_.now};
  };
  const ProducerIdentity identity = session_.identity();
  if (identity.valid() && identity != std::exchange(identity_, identity)) identities_++;
  const char* without_id = session_.is_awaiting_identity() ? "WaitPID" : "Init";
  const char* healthy = identity.valid() ? "Assigned" : without_id;
  enter(idempotence_, context_.fatal ? "FatalError" : healthy);
  const auto* transactions = context_.settings.transactional_id
                                 ? static_cast<const TransactionalSession*>(&session_)
                                 : nullptr;
  enter(transaction_, transactions != nullptr ? transactions->state_name() : "Init");
}

void Statistics::take_snapshot() {
  timer_.set(context_.now + context_.settings.statistics_interval);
  if (std::exchange(is_being_written_, true)) return;
  observe_session();
  const auto snapshot = std::make_shared<Snapshot>();
  write_client(snapshot->head);
  for (Link* link : cluster_.links()) {
    snapshot->brokers.push_back({link->name(), node_id_of(*link), {}});
    write_link(snapshot->brokers.back().members, *link, context_.now);
  }
  snapshot->topics.reserve(topics_.all().size());
  for (const auto& topic : topics_.all()) {
    if (topic->in_use()) snapshot->topics.emplace_back(*topic, context_.now);
  }
  JsonWriter& json = snapshot->tail;
  if (context_.settings.idempotence != Idempotence::Off)
    json.object("eos", [&] { write_session(json); });
  if (context_.front != nullptr) {
    json.object("spool", [&] {
      context_.front->summary().for_each(
          [&](const char* name, int64_t number) { json.number(name, number); });
    });
  }
  if (context_.fatal) {
    json.object("fatal", [&] {
      json.text("error", code_text(context_.fatal.code));
      json.text("reason", context_.fatal.text);
      json.number("cnt", 1);
    });
  }
  write_totals(json);
  context_.commands.emplace_back(WriteStatistics{[snapshot] { return write_snapshot(*snapshot); }});
}

void Statistics::post(std::string json) {
  is_being_written_ = false;
  if (!json.empty()) context_.post({Notice::Kind::Statistics, 0, "", std::move(json)});
}

void Statistics::write_client(JsonWriter& json) const {
  const Settings& settings = context_.settings;
  json.text("name", settings.name);
  json.text("client_id", settings.client_id);
  json.text("type", "producer");
  json.number("ts", context_.now);
  json.number("time", settings.unix_seconds());
  json.number("age", context_.now - started_at_);
  json.number("replyq", context_.handles.events_waiting());
  json.number("msg_cnt", context_.handles.queued().messages);
  json.number("msg_size", context_.handles.queued().bytes);
  json.number("msg_max",
              settings.queue_messages_max == INT64_MAX ? 0 : settings.queue_messages_max);
  json.number("msg_size_max", settings.queue_bytes_max);
  json.number("simple_cnt", 0);
  json.number("metadata_cache_cnt", std::ranges::count_if(topics_.all(), [](const auto& topic) {
                return topic->partition_count > 0;
              }));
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
  PartitionTally partitions = topics_.removed_tally();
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

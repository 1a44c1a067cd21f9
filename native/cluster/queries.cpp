#include "cluster/queries.h"

#include "cluster/error_policy.h"

namespace shim {
namespace {

// JavaScript keeps offsets as doubles, which would round larger numbers.
constexpr int64_t kOffsetMax = (int64_t{1} << 53) - 1;

bool is_retriable(Code error) {
  const Action action = produce_error_policy(error).action;
  return action == Action::Retry || action == Action::Reroute;
}

}  // namespace

Queries::Queries(Context& context, Cluster& cluster, Metadata& metadata)
    : context_(context),
      cluster_(cluster),
      metadata_(metadata),
      timer_(context.timers, [this] { advance_all(); }) {
  cluster.on_change.emplace_back([this](Link& /*link*/) {
    if (!queries_.empty()) timer_.set_no_later_than(context_.now);
  });
}

Queries::Id Queries::ask(HandleId asker, MetadataRequest request) {
  Query& query = queries_[++last_id_];
  query.asker = asker;
  query.request = std::move(request);
  proceed(query);
  return last_id_;
}

Queries::Id Queries::ask(HandleId asker, const Watermarks& watermarks) {
  MetadataRequest request;
  request.topics.emplace().push_back({{}, watermarks.topic});
  const Id id = ask(asker, std::move(request));
  queries_.at(id).watermarks = watermarks;
  return id;
}

std::optional<Queries::Answer> Queries::take_answer(Id id) {
  const auto found = queries_.find(id);
  if (found == queries_.end() || !found->second.answered) return std::nullopt;
  return std::move(queries_.extract(found).mapped().answer);
}

bool Queries::is_with_broker(Id id) const {
  const auto found = queries_.find(id);
  return found != queries_.end() && found->second.asked != nullptr;
}

void Queries::withdraw_all(HandleId asker) {
  std::erase_if(queries_, [asker](const auto& entry) { return entry.second.asker == asker; });
}

Queries::Query* Queries::find_open(Id id) {
  const auto found = queries_.find(id);
  return found == queries_.end() || found->second.answered ? nullptr : &found->second;
}

void Queries::advance_all() {
  for (auto& [id, query] : queries_) {
    if (query.answered) continue;
    if (query.retry_at > context_.now) {
      timer_.set_no_later_than(query.retry_at);
    } else if (query.leader >= 0) {
      if (query.asked == nullptr) request_offset(id, query);
    } else if (query.asked == nullptr || query.asked->stalled()) {
      // Any broker can describe the cluster, so another broker is asked if the first has stalled.
      request_metadata(id, query);
    }
  }
}

void Queries::request_metadata(Id id, Query& query) {
  Link* link = cluster_.any_link();
  if (link == nullptr) return;
  query.asked = link;
  metadata_.ask(*link, query.request, [this, id, link](Code failure, MetadataResponse& reply) {
    Query* open = find_open(id);
    if (open == nullptr || open->leader >= 0) return;
    // A broker that is still starting lists no brokers.
    if (failure != Code::NoError || reply.error != Code::NoError || reply.brokers.empty()) {
      if (open->asked == link) retry(*open);
    } else if (open->watermarks) {
      find_leader(*open, reply);
    } else {
      open->answer.broker_id = link->broker_id;
      open->answer.broker_name = link->name();
      open->answer.metadata = std::move(reply);
      finish(*open, Code::NoError);
    }
  });
}

void Queries::find_leader(Query& query, const MetadataResponse& reply) {
  if (reply.topics.empty() || !query.watermarks) return retry(query);
  const TopicMetadata& topic = reply.topics.front();
  if (topic.error == Code::UnknownTopicOrPart) return finish(query, Code::LocalUnknownPartition);
  if (topic.error != Code::NoError)
    return is_retriable(topic.error) ? retry(query) : finish(query, topic.error);
  const auto partition =
      std::ranges::find(topic.partitions, query.watermarks->partition, &PartitionMetadata::index);
  if (partition == topic.partitions.end()) return finish(query, Code::LocalUnknownPartition);
  Link* leader = cluster_.find(partition->leader);
  if (leader == nullptr) return retry(query);
  leader->demand();
  query.leader = partition->leader;
  proceed(query);
}

// A request may name a partition only once, so the two offsets are asked for in turn.
void Queries::request_offset(Id id, Query& query) {
  Link& link = *cluster_.find(query.leader);
  // The partition may have moved away from a broker that is out of reach.
  if (link.is_unhealthy() || !query.watermarks) return retry(query);
  if (!link.is_up()) return link.demand();
  ListOffsetsRequest request;
  request.isolation_level = query.watermarks->committed_only ? 1 : 0;
  const int64_t time =
      query.watermarks->time_ms.value_or(query.answer.low ? kLatestOffset : kEarliestOffset);
  request.topics.push_back({query.watermarks->topic, {{query.watermarks->partition, -1, time}}});
  query.asked = &link;
  link.call(std::move(request), [this, id](Code failure, const ListOffsetsResponse& reply) {
    if (Query* open = find_open(id)) handle_offset(*open, failure, reply);
  });
}

void Queries::handle_offset(Query& query, Code failure, const ListOffsetsResponse& reply) {
  if (failure == Code::LocalUnsupportedFeature) return finish(query, failure);
  if (failure != Code::NoError) return retry(query);
  if (reply.topics.empty() || reply.topics.front().partitions.empty())
    return finish(query, Code::LocalBadMsg);
  const ListedOffset& listed = reply.topics.front().partitions.front();
  if (listed.error != Code::NoError)
    return is_retriable(listed.error) ? retry(query) : finish(query, listed.error);
  // The broker answers -1 if no record is as late as the requested time.
  const bool by_time = query.watermarks && query.watermarks->time_ms;
  if (listed.offset < (by_time ? -1 : 0) || listed.offset > kOffsetMax)
    return finish(query, Code::LocalBadMsg);
  (query.answer.low ? query.answer.high : query.answer.low) = listed.offset;
  by_time || query.answer.high ? finish(query, Code::NoError) : proceed(query);
}

void Queries::proceed(Query& query) {
  query.asked = nullptr;
  timer_.set_no_later_than(context_.now);
}

void Queries::retry(Query& query) {
  query.asked = nullptr;
  query.leader = -1;
  query.retry_at =
      context_.now + context_.settings.metadata_backoff.after(++query.failures, context_.random);
  timer_.set_no_later_than(query.retry_at);
}

void Queries::finish(Query& query, Code error) {
  query.answered = true;
  query.answer.error = error;
  context_.signal();
}

}  // namespace shim

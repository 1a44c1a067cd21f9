#include "cluster/metadata.h"

namespace shim {
namespace {

// If this many answers in a row have a lower leader epoch, the stored epoch is from a topic that
// has since been created again. Topic ids do not rule that out, because a leader hint carries no
// id.
constexpr int kStaleAnswersMax = 5;

}  // namespace

Metadata::Metadata(Context& context, Cluster& cluster, TopicCatalog& topics,
                   MetadataObserver& observer)
    : context_(context),
      cluster_(cluster),
      topics_(topics),
      observer_(observer),
      request_timer_(context.timers, [this] { request(); }),
      periodic_timer_(context.timers, [this] { refresh_all(); }),
      expectation_timer_(context.timers, [this] { drop_old_expectations(); }) {
  cluster.on_leaders_in_doubt = [this] { refresh_all(); };
  cluster.on_change.emplace_back([this](Link& /*link*/) {
    request_timer_.set_no_later_than(std::max(next_due_, context_.now));
  });
  refresh_all();
}

void Metadata::refresh_all() {
  want(kBrokerList);
  for (TopicInfo* topic : topics_.infos()) {
    if (topics_.demand_for(*topic).is_in_use) refresh(*topic);
  }
  periodic_timer_.set(context_.now + context_.settings.metadata_interval);
}

void Metadata::expect(const std::string& topic, Expectation expectation) {
  expectation.until = context_.now + Expectation::kLifetime;
  Expectation& known_change = expectations_[topic];
  if (!expectation.is_new && context_.now < known_change.until) {
    // The new expectation adds to the earlier expectation.
    expectation.partition_count =
        std::max(expectation.partition_count, known_change.partition_count);
    expectation.is_new = known_change.is_new && !known_change.met;
    if (expectation.is_new) expectation.id = known_change.id;
  }
  known_change = expectation;
  expectation_timer_.set_no_later_than(known_change.until);
  if (TopicInfo* known = topics_.find(topic)) {
    forget(*known);  // The backoff was for the topic before the change.
    refresh(*known);
  }
}

Instant Metadata::outdated_until(const std::string& topic) const {
  const auto found = expectations_.find(topic);
  if (found == expectations_.end() || found->second.met) return 0;
  const TopicInfo* known = topics_.find(topic);
  // A topic that was never described is not outdated: its messages wait for metadata anyway.
  const bool misleads =
      known != nullptr && (known->partition_count > 0 || known->refusal != Code::NoError);
  return misleads ? found->second.until : 0;
}

void Metadata::drop_old_expectations() {
  std::erase_if(expectations_,
                [this](const auto& entry) { return entry.second.until <= context_.now; });
  if (!expectations_.empty()) expectation_timer_.set(context_.now + Expectation::kLifetime);
}

void Metadata::want(int32_t subject) {
  RefreshSchedule& schedule = schedules_[subject];
  if (schedule.due != kNever) return;
  const Backoff& backoff = context_.settings.metadata_backoff;
  if (context_.now > schedule.asked_at + 2 * backoff.max) schedule.streak = 0;
  schedule.due =
      std::max(context_.now, schedule.asked_at + backoff.after(schedule.streak, context_.random));
  next_due_ = std::min(next_due_, schedule.due);
  request_timer_.set_no_later_than(schedule.due);
}

void Metadata::request() {
  if (next_due_ > context_.now) return request_timer_.set(next_due_);
  unanswered_since_ = std::min(unanswered_since_, context_.now);
  const Micros rebootstrap_after = context_.settings.rebootstrap_after;
  if (rebootstrap_after > 0 && context_.now >= unanswered_since_ + rebootstrap_after) {
    unanswered_since_ = context_.now;
    cluster_.rebootstrap(Cluster::Rebootstrap::Unanswered);
  }
  Link* link = cluster_.any_link();
  if (link == nullptr) return;

  // A request may create all of its missing topics or none, so the topics that must not be created
  // get a request of their own.
  const bool may_create = context_.settings.auto_create_topics;
  std::vector<int32_t> subjects;
  std::vector<int32_t> idle_topics;
  next_due_ = kNever;
  for (auto& [subject, schedule] : schedules_) {
    if (schedule.due <= context_.now) {
      schedule = {context_.now, kNever, schedule.streak + 1};
      const bool is_idle =
          subject != kBrokerList && !topics_.demand_for(*topics_.find(subject)).may_be_created;
      (may_create && is_idle ? idle_topics : subjects).push_back(subject);
    }
    next_due_ = std::min(next_due_, schedule.due);
  }
  request_timer_.set(next_due_);
  if (!idle_topics.empty() && subjects == std::vector{kBrokerList}) {
    idle_topics.push_back(kBrokerList);
    subjects.clear();
  }
  if (!subjects.empty() || idle_topics.empty()) send_request(*link, subjects, may_create);
  if (!idle_topics.empty()) send_request(*link, idle_topics, false);
}

void Metadata::send_request(Link& link, const std::vector<int32_t>& subjects, bool may_create) {
  MetadataRequest message;
  message.allow_auto_create = may_create;
  auto& names = message.topics.emplace();
  for (const int32_t subject : subjects) {
    if (subject != kBrokerList) names.push_back({{}, topics_.find(subject)->name});
  }
  context_.debug(Debug::Metadata, "METADATA", [&] {
    return link.name() + ": Asking about the brokers and " + std::to_string(names.size()) +
           " topic(s)";
  });
  // Before version 9 a broker could send old epochs during a reassignment.
  const bool epochs_reliable = link.version_for(kMetadata).value_or(0) >= 9;
  auto done = [this, subjects, epochs_reliable, may_create, serial = ++requests_sent_](
                  Code failure, MetadataResponse& reply) {
    // A slow broker's answer must not undo a newer list of brokers.
    if (serial < newest_answered_) reply.brokers.clear();
    if (failure == Code::NoError) newest_answered_ = std::max(newest_answered_, serial);
    handle_reply(subjects, failure, reply, epochs_reliable, may_create);
  };
  link.call(std::move(message), std::move(done), kMetadata.version_max, lifetime_of(subjects));
}

// The shortest message timeout among the topics whose partitions are not known yet.
Micros Metadata::lifetime_of(const std::vector<int32_t>& subjects) const {
  Micros shortest = kNever;
  for (const int32_t subject : subjects) {
    if (subject == kBrokerList) continue;
    const TopicInfo& topic = *topics_.find(subject);
    if (topic.partition_count > 0) continue;
    const Micros timeout = topics_.demand_for(topic).message_timeout;
    if (timeout > 0) shortest = std::min(shortest, timeout);
  }
  return shortest;
}

void Metadata::ask(Link& link, MetadataRequest message,
                   std::function<void(Code, MetadataResponse&)> done) {
  const bool epochs_reliable = link.version_for(kMetadata).value_or(0) >= 9;
  // A topic's error applies only if the caller's request allows auto-creation exactly as the
  // producer's requests do. Otherwise a topic that the producer would create could count as
  // missing.
  const bool errors_apply = message.allow_auto_create == context_.settings.auto_create_topics;
  link.call(std::move(message), [this, epochs_reliable, errors_apply, done = std::move(done),
                                 serial = ++requests_sent_](Code failure, MetadataResponse& reply) {
    if (failure == Code::NoError && serial > newest_answered_) {
      newest_answered_ = serial;
      std::vector<int32_t> subjects;
      for (const TopicMetadata& described : reply.topics) {
        const TopicInfo* topic = topics_.find(described.name);
        if (topic != nullptr && (errors_apply || described.error == Code::NoError))
          subjects.push_back(topic->index);
      }
      handle_reply(subjects, failure, reply, epochs_reliable, context_.settings.auto_create_topics);
    }
    done(failure, reply);
  });
}

void Metadata::handle_reply(const std::vector<int32_t>& subjects, Code failure,
                            MetadataResponse& reply, bool epochs_reliable, bool may_create) {
  if (reply.error == Code::RebootstrapRequired) {
    cluster_.rebootstrap(Cluster::Rebootstrap::Demanded);
    refresh_all();
  }
  std::set<int32_t> unanswered(subjects.begin(), subjects.end());
  if (failure == Code::NoError && reply.error == Code::NoError) {
    cluster_.update(reply.brokers);
    if (!reply.brokers.empty()) {
      unanswered.erase(kBrokerList);
      unanswered_since_ = kNever;
      updated_at_ = context_.now;
      note_cluster_id(reply.cluster_id);
      controller_id_ = reply.controller_id;
    }
    for (const TopicMetadata& described : reply.topics) {
      TopicInfo* topic = topics_.find(described.name);
      if (topic != nullptr && unanswered.erase(topic->index) > 0)
        apply(*topic, described, epochs_reliable, may_create);
    }
    context_.signal();
    on_update();
  }
  for (const int32_t subject : unanswered) {
    if (subject == kBrokerList || topics_.find(subject) != nullptr) want(subject);
  }
}

void Metadata::note_cluster_id(const NullableString& id) {
  if (id.value_or("").empty() && cluster_id_) return;
  const std::string before = std::exchange(cluster_id_, id).value_or("");
  if (before.empty() || before == id) return;
  context_.log(kLogWarning, "CLUSTERID",
               "The cluster id has changed from \"" + before + "\" to \"" + id.value_or("") +
                   "\": messages now go to another cluster");
  for (TopicInfo* topic : topics_.infos()) {
    for (PartitionInfo* partition : topics_.partitions_of(*topic, 0))
      set_leader(*partition, -1, -1);
  }
  observer_.cluster_replaced();
  refresh_all();
}

void Metadata::apply(TopicInfo& topic, const TopicMetadata& described, bool epochs_reliable,
                     bool may_create) {
  context_.debug(Debug::Topic, "TOPIC", [&] {
    return "Topic " + topic.name + " has " + std::to_string(described.partitions.size()) +
           " partition(s): " + code_text(described.error);
  });
  bool is_new = false;
  if (const auto found = expectations_.find(topic.name);
      found != expectations_.end() && context_.now < found->second.until) {
    Expectation& expected = found->second;
    if (expected.is_contradicted_by(described)) return refresh(topic);
    is_new = !std::exchange(expected.met, true) && expected.is_new;
  }
  if (described.error == Code::NoError && described.partitions.size() > kPartitionsMax) {
    context_.log(kLogError, "METADATA",
                 "Topic " + topic.name + " has more than " + std::to_string(kPartitionsMax) +
                     " partitions, the limit");
    reject(topic, Code::LocalBadMsg, Code::LocalBadMsg);
  } else if (described.error == Code::NoError && !described.partitions.empty()) {
    return apply_partitions(topic, described, epochs_reliable, is_new);
  } else if (described.error == Code::UnknownTopicOrPart) {
    if (may_create == context_.settings.auto_create_topics) {
      note_missing(topic);
    } else if (!topics_.demand_for(topic).may_be_created) {
      // The next message will create the topic, and must not be refused before that.
      if (schedules_[topic.index].due == kNever) forget(topic);
      return;
    }
  } else if (described.error == Code::TopicAuthorizationFailed) {
    reject(topic, described.error, described.error);
  } else if (described.error == Code::TopicException) {
    reject(topic, described.error, Code::LocalUnknownTopic);
  }
  if (!topics_.demand_for(topic).is_in_use) return;
  refresh(topic);
  if (topic.refusal == Code::NoError && topic.missing_since != kNever) {
    // Metadata is requested once more just as `topic.metadata.propagation.max.ms` ends.
    const Instant last_look = topic.missing_since + context_.settings.topic_propagation_max;
    Instant& due = schedules_[topic.index].due;
    if (last_look > context_.now) due = std::min(due, last_look);
    next_due_ = std::min(next_due_, due);
    request_timer_.set_no_later_than(due);
  }
}

// A new topic takes a while to reach every broker, and a restarting broker briefly knows none.
void Metadata::note_missing(TopicInfo& topic) {
  topic.missing_since = std::min(topic.missing_since, context_.now);
  if (context_.now >= topic.missing_since + context_.settings.topic_propagation_max) {
    reject(topic, Code::UnknownTopicOrPart, Code::LocalUnknownTopic);
  }
}

void Metadata::reject(TopicInfo& topic, Code reported, Code refusal) {
  if (topic.refusal != refusal && reported != Code::UnknownTopicOrPart) {
    context_.log(kLogError, "TOPIC", "Topic " + topic.name + ": " + code_text(reported));
  }
  topic.refusal = refusal;
  topic.rejection = reported;
  observer_.topic_rejected(topic, reported);
}

void Metadata::apply_partitions(TopicInfo& topic, const TopicMetadata& described,
                                bool epochs_reliable, bool is_new) {
  const auto count = static_cast<int32_t>(described.partitions.size());
  const bool has_ids = topic.id != Uuid{} && described.id != Uuid{};
  // Partitions are never removed, so without topic ids a smaller count means that the topic was
  // created again. The count must stay smaller for a while, as a broker may not yet know of added
  // partitions.
  const bool smaller = !has_ids && count < topic.partition_count;
  topic.missing_since = smaller ? std::min(topic.missing_since, context_.now) : kNever;
  const bool shrunk =
      smaller && context_.now >= topic.missing_since + context_.settings.topic_propagation_max;
  const bool replaced = has_ids ? topic.id != described.id
                                : is_new || shrunk || topic.refusal == Code::LocalUnknownTopic;
  if (described.id != Uuid{}) topic.id = described.id;
  topic.refusal = Code::NoError;
  if (replaced) topic.missing_since = kNever;
  const std::vector<PartitionInfo*> partitions = topics_.partitions_of(topic, count);
  topic.partition_count = replaced ? count : std::max(count, topic.partition_count);
  if (replaced) {
    for (PartitionInfo* partition : partitions) partition->leader = partition->leader_epoch = -1;
    observer_.topic_replaced(topic);
  }
  for (const PartitionMetadata& entry : described.partitions) {
    if (entry.index < 0 || entry.index >= topic.partition_count) continue;
    PartitionInfo* partition = partitions[static_cast<size_t>(entry.index)];
    if (set_leader(*partition, entry.leader, epochs_reliable ? entry.leader_epoch : -1)) {
      partition->stale_answers = 0;
    } else if ((!has_ids || topics_.has_messages(*partition)) &&
               ++partition->stale_answers >= kStaleAnswersMax) {
      partition->leader_epoch = -1;
    }
  }
  observer_.topic_updated(topic);
}

bool Metadata::set_leader(PartitionInfo& partition, int32_t leader, int32_t leader_epoch) {
  if (leader_epoch >= 0 && leader_epoch < partition.leader_epoch) return false;
  if (leader != partition.leader || leader_epoch != partition.leader_epoch) {
    observer_.leader_changed(partition,
                             leader != partition.leader && leader_epoch > partition.leader_epoch);
  }
  partition.leader = std::max(leader, -1);
  partition.leader_epoch = leader_epoch;
  return true;
}

void Metadata::check_invariants() const {
  for (const auto& [subject, schedule] : schedules_) {
    SHIM_ASSERT(subject == kBrokerList || topics_.find(subject) != nullptr);
    SHIM_ASSERT(next_due_ <= schedule.due);
  }
}

}  // namespace shim

#include "cluster/topic_admin.h"

#include "cluster/admin_rules.h"

namespace shim {

TopicAdmin::TopicAdmin(Context& context, Cluster& cluster, Metadata& metadata)
    : context_(context),
      cluster_(cluster),
      metadata_(metadata),
      timer_(context.timers, [this] { advance_all(); }),
      deadline_timer_(context.lasting_timers, [this] { expire(); }) {
  metadata.on_update = [this] {
    if (!queues_.empty()) timer_.set_no_later_than(context_.now);
  };
  cluster.on_change.emplace_back([look = metadata.on_update](Link& /*link*/) { look(); });
}

TopicAdmin::Id TopicAdmin::start(HandleId asker, Request request, Micros timeout,
                                 int32_t destination) {
  const Id id = ++last_id_;
  Operation& operation = operations_[id] = {id, asker, destination, context_.now + timeout};
  operation.request = std::move(request);
  const std::string problem = std::visit(
      [&](auto& message) {
        for (const auto& topic : message.topics) operation.names.push_back(topic.name);
        // With ZooKeeper a timeout of 0 means "do not wait", but KRaft drops such a request as
        // overdue.
        if (message.timeout_ms <= 0)
          message.timeout_ms = static_cast<int32_t>(timeout / kMillisecond);
        return admin::invalid_reason(message);
      },
      operation.request);
  if (problem.empty()) {
    queues_[destination].insert(id);
    timer_.set_no_later_than(context_.now);
    deadline_timer_.set_no_later_than(operation.deadline);
  } else {
    finish(operation, {Code::LocalInvalidArg, problem});
  }
  return id;
}

std::vector<TopicAdmin::Result> TopicAdmin::take_results(HandleId asker) {
  auto entry = results_.extract(asker);
  return entry ? std::move(entry.mapped()) : std::vector<Result>{};
}

void TopicAdmin::withdraw(Id id) {
  const auto entry = operations_.extract(id);
  const auto queue = entry ? queues_.find(entry.mapped().destination) : queues_.end();
  if (queue == queues_.end()) return;
  queue->second.erase(id);
  if (queue->second.empty()) queues_.erase(queue);
  timer_.set_no_later_than(context_.now);
}

void TopicAdmin::withdraw_all(HandleId asker) {
  for (auto next = operations_.begin(); next != operations_.end();) {
    const Operation& operation = (next++)->second;
    if (operation.asker == asker) withdraw(operation.id);
  }
  results_.erase(asker);
}

void TopicAdmin::advance_all() {
  for (auto next = queues_.begin(); next != queues_.end();)
    advance(operations_.at(*(next++)->second.begin()));
}

void TopicAdmin::advance(Operation& operation) {
  if (operation.asked != nullptr || context_.now >= operation.deadline) return;
  if (operation.retry_at > context_.now) return timer_.set_no_later_than(operation.retry_at);
  if (std::visit([](const auto& message) { return !message.topics.empty(); }, operation.request)) {
    if (Link* link = reach(operation.destination))
      std::visit([&](auto& message) { send(operation, *link, message); }, operation.request);
    return;
  }
  // The caller may produce as soon as it has the result, so the result waits until the producer's
  // metadata shows the change.
  Instant ready_at = 0;
  for (const auto& [name, answer] : operation.answers)
    ready_at = std::max(ready_at, metadata_.outdated_until(name));
  ready_at > context_.now ? timer_.set_no_later_than(ready_at) : finish(operation);
}

int32_t TopicAdmin::broker_at(int32_t destination) const {
  return destination == kController ? metadata_.controller_id() : destination;
}

// Null until a link or the metadata has changed.
Link* TopicAdmin::reach(int32_t destination) {
  Link* link = cluster_.admin_link(broker_at(destination));
  if (link == nullptr || link->is_unhealthy()) metadata_.refresh_brokers();
  if (link == nullptr) return nullptr;
  link->demand();
  return link->is_up() && !link->stalled() ? link : nullptr;
}

template <class Message>
void TopicAdmin::send(Operation& operation, Link& link, Message& message) {
  const auto version = link.version_for(Message::kApi);
  const std::string unsupported = version ? admin::unsupported_reason(message, *version)
                                          : std::string("does not offer ") + Message::kApi.name +
                                                admin::release_needed_for(Message::kApi);
  if (!version || !unsupported.empty())
    return finish(operation, {Code::LocalUnsupportedFeature, link.name() + " " + unsupported});
  context_.debug(Debug::Admin, "ADMIN", [&] {
    return link.name() + ": Sending " + Message::kApi.name + " for " +
           std::to_string(message.topics.size()) + " topic(s)";
  });
  using Response = typename Message::Response;
  auto done = [this, &link, id = operation.id](Code failure, const Response& reply) {
    const auto found = operations_.find(id);
    if (found == operations_.end()) return;
    Operation& open = found->second;
    open.asked = nullptr;
    if (failure == Code::NoError) return handle_reply<Message>(open, link, reply);
    open.lost_a_reply = true;
    retry(open, link.name() + ": The connection ended before the reply");
  };
  // The broker may delay its reply for the whole of the request's own timeout.
  const Micros timeout =
      std::max(context_.settings.socket_timeout, message.timeout_ms * kMillisecond + kSecond);
  const RequestHeader header = link.next_header(Message::kApi, *version);
  Frame frame;
  begin_request(frame.head, header)(message);
  operation.asked = &link;
  link.send(std::move(frame), {header, timeout, true, parse_reply<Response>(std::move(done))});
}

template <class Message>
void TopicAdmin::handle_reply(Operation& operation, Link& link,
                              const typename Message::Response& reply) {
  if (reply.throttle_ms > 0) link.throttle(reply.throttle_ms);
  std::map<std::string_view, const TopicOutcome*> by_name;
  for (const TopicOutcome& outcome : reply.topics) by_name.emplace(outcome.name, &outcome);
  auto& message = std::get<Message>(operation.request);
  Code retry_cause = Code::NoError;
  for (const auto& topic : message.topics) {
    const auto found = by_name.find(topic.name);
    TopicOutcome answer =
        found != by_name.end()
            ? *found->second
            : TopicOutcome{topic.name, Code::LocalBadMsg, "The broker's reply left this topic out"};
    if (answer.error == Code::ThrottlingQuotaExceeded ||
        (answer.error == Code::NotController && operation.destination == kController)) {
      retry_cause = answer.error;
      continue;
    }
    if (operation.lost_a_reply && answer.error == admin::error_when_repeated(Message::kApi)) {
      answer.message = answer.message.value_or(code_text(answer.error)) +
                       " (an earlier attempt, whose reply was lost, may have succeeded)";
    }
    admin::update_metadata(metadata_, message, topic, answer);
    operation.answers.emplace(topic.name, std::move(answer));
  }
  std::erase_if(message.topics,
                [&](const auto& topic) { return operation.answers.contains(topic.name); });
  if (message.topics.empty()) return timer_.set_no_later_than(context_.now);
  retry(operation, link.name() + ": " + code_text(retry_cause), reply.throttle_ms * kMillisecond);
}

void TopicAdmin::retry(Operation& operation, std::string retry_cause, Micros pause_min) {
  context_.debug(Debug::Admin, "ADMIN", [&] { return retry_cause + "; trying again"; });
  operation.last_retry_cause = std::move(retry_cause);
  const Micros pause = context_.settings.retry_backoff.after(++operation.failures, context_.random);
  operation.retry_at = context_.now + std::max(pause, pause_min);
  timer_.set_no_later_than(operation.retry_at);
  metadata_.refresh_brokers();
}

void TopicAdmin::expire() {
  std::vector<std::pair<Operation*, std::string>> overdue;
  for (auto& [id, operation] : operations_) {
    if (operation.deadline > context_.now) {
      deadline_timer_.set_no_later_than(operation.deadline);
    } else {
      overdue.emplace_back(&operation, wait_reason(operation));
    }
  }
  for (const auto& [operation, cause] : overdue) {
    const bool sent = operation->asked != nullptr || operation->lost_a_reply;
    finish(*operation, {Code::LocalTimedOut, std::string("The request timed out, and ") +
                                                 (sent ? "may have been" : "was not") +
                                                 " carried out. " + cause});
  }
}

std::string TopicAdmin::wait_reason(const Operation& operation) const {
  if (operation.asked != nullptr) return operation.asked->name() + ": No reply yet";
  const int32_t broker_id = broker_at(operation.destination);
  const Link* link = cluster_.find_admin_link(broker_id);
  if (link == nullptr && cluster_.current_ids().contains(broker_id))
    link = cluster_.find(broker_id);
  if (link == nullptr || !link->is_up()) {
    const std::string cause = link != nullptr ? link->wait_reason() : cluster_.wait_reason();
    if (!cause.empty()) return cause;
  }
  if (link == nullptr) {
    return operation.destination == kController
               ? "The cluster names no controller"
               : "The cluster has no broker " + std::to_string(operation.destination);
  }
  if (!operation.last_retry_cause.empty()) return operation.last_retry_cause;
  return link->name() + ": It was still waiting for its turn";
}

void TopicAdmin::finish(Operation& operation, const Failure& unanswered) {
  Result result{operation.id};
  if (operation.answers.empty()) {
    result.failure = unanswered;
  } else {
    for (const std::string& name : operation.names) {
      const auto found = operation.answers.find(name);
      result.topics.push_back(found != operation.answers.end()
                                  ? found->second
                                  : TopicOutcome{name, unanswered.code, unanswered.text});
    }
  }
  results_[operation.asker].push_back(std::move(result));
  withdraw(operation.id);
  context_.signal();
}

}  // namespace shim

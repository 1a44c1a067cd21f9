#pragma once

#include <variant>

#include "cluster/metadata.h"
#include "protocol/admin_messages.h"

namespace shim {

// Creates, grows and deletes topics. Requests for one destination go one at a time, so that a
// retry cannot overtake a later request. Each ends in one result, which signals the handles.
class TopicAdmin {
 public:
  using Id = int64_t;
  using Request = std::variant<CreateTopicsRequest, CreatePartitionsRequest, DeleteTopicsRequest>;

  static constexpr int32_t kController = -1;

  struct Result {
    Id id = 0;
    Failure failure;                   // Of the request as a whole, which then has no topics.
    std::vector<TopicOutcome> topics;  // In the request's order.
  };

  TopicAdmin(Context& context, Cluster& cluster, Metadata& metadata);

  Id start(HandleId asker, Request request, Micros timeout, int32_t destination = kController);

  // In the order in which they ended.
  std::vector<Result> take_results(HandleId asker);

  // There will be no result and no further attempt. A request that was sent may still be carried
  // out.
  void withdraw(Id id);
  void withdraw_all(HandleId asker);

 private:
  struct Operation {
    Id id = 0;
    HandleId asker = kOwner;
    int32_t destination = kController;
    Instant deadline = 0;
    std::vector<std::string> names;
    Request request;  // Without the topics that have an answer.
    std::map<std::string, TopicOutcome> answers;

    Link* asked = nullptr;  // The link whose reply is awaited.
    int64_t failures = 0;
    Instant retry_at = 0;
    std::string last_retry_cause;
    bool lost_a_reply = false;
  };

  void advance_all();
  void advance(Operation& operation);
  Link* reach(int32_t destination);
  int32_t broker_at(int32_t destination) const;
  template <class Message>
  void send(Operation& operation, Link& link, Message& message);
  template <class Message>
  void handle_reply(Operation& operation, Link& link, const typename Message::Response& reply);
  void retry(Operation& operation, std::string retry_cause, Micros pause_min = 0);
  void expire();
  std::string wait_reason(const Operation& operation) const;
  void finish(Operation& operation, const Failure& unanswered = {});

  Context& context_;
  Cluster& cluster_;
  Metadata& metadata_;
  std::map<Id, Operation> operations_;
  std::map<int32_t, std::set<Id>> queues_;  // By destination. No set is empty.
  std::map<HandleId, std::vector<Result>> results_;
  Id last_id_ = 0;
  Timer timer_;
  Timer deadline_timer_;
};

}  // namespace shim

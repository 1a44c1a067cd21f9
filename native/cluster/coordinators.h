#pragma once

#include "cluster/cluster.h"
#include "protocol/transaction_messages.h"

namespace shim {

// What an answer from a coordinator, or its absence, asks of a transaction.
enum class Reaction : uint8_t { Done, Retry, Abort, AbortAndRenew, Fatal };

Reaction coordinator_reaction(Code code);

// Talks to the coordinators of a transaction and of consumer groups, one request at a time, with
// discovery and backoff.
class Coordinators {
 public:
  // `proceed` runs whenever a request may be made. `refused` runs when FindCoordinator fails with
  // an error that is not retriable.
  Coordinators(Context& context, Cluster& cluster, std::function<void()> proceed,
               std::function<void(Code)> refused);

  // Has `proceed` run as soon as the backoff allows.
  void schedule() { timer_.set(std::max(context_.now, retry_at_)); }

  bool busy() const { return busy_; }

  // Why the last request has not succeeded, for the text of a timeout. Empty after a success.
  std::string wait_reason() const;

  // The coordinator's link. Null while the coordinator is being found or connected to, and
  // `proceed` then runs later.
  Link* reach(int8_t key_type, const std::string& key);

  // `done(error, response)` gets the transport's failure or else the response's own error.
  template <class Message, class Done>
  void call(Link& link, Message message, int16_t version_max, Done done) {
    busy_ = true;
    link.call(
        std::move(message),
        [this, done = std::move(done)](Code failure, typename Message::Response& reply) {
          const Code error = failure == Code::NoError ? error_of(reply) : failure;
          finish(Message::kApi, error);
          done(error, reply);
        },
        version_max, context_.settings.transaction_timeout_ms * kMillisecond);
  }

 private:
  template <class Response>
  static Code error_of(const Response& reply) {
    return reply.error;
  }
  static Code error_of(const PartitionErrorsResponse& reply);

  void find(int8_t key_type, const std::string& key);
  void pause(const Backoff& backoff);
  void finish(const Api& api, Code error);

  struct Found {
    std::string key;
    Link* link = nullptr;
    bool tried = false;  // A connection has been requested since the coordinator was found.
  };

  Context& context_;
  Cluster& cluster_;
  std::function<void(Code)> refused_;
  std::array<Found, 2> found_;  // By key type.
  bool busy_ = false;
  int64_t failures_ = 0;
  std::string last_failure_;
  Instant retry_at_ = 0;
  Timer timer_;
};

}  // namespace shim

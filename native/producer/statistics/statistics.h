#pragma once

#include <string_view>

#include "producer/reports/producer_context.h"
#include "producer/send/session.h"

namespace shim {

class JsonWriter;

// Posts the producer's state at each interval, as JSON with librdkafka's field names.
class Statistics {
 public:
  Statistics(ProducerContext& context, Cluster& cluster, Topics& topics, const Session& session);

  // Call after anything that may change the session, so that the ages of its states are true.
  void observe_session();

  // Takes the answer to a `WriteStatistics`.
  void post(std::string json);

 private:
  struct DatedState {
    std::string_view name;
    Instant since = 0;
  };

  void take_snapshot();
  void write_client(JsonWriter& json) const;
  void write_session(JsonWriter& json) const;
  void write_totals(JsonWriter& json) const;

  ProducerContext& context_;
  Cluster& cluster_;
  Topics& topics_;
  const Session& session_;
  const Instant started_at_;
  ProducerIdentity identity_;
  int64_t identities_ = 0;
  DatedState idempotence_;
  DatedState transaction_;
  bool is_being_written_ = false;
  Timer timer_;
};

}  // namespace shim

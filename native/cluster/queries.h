#pragma once

#include "cluster/metadata.h"

namespace shim {

// A caller's requests for metadata and offsets. Each is retried until it is answered or withdrawn,
// so the caller enforces the timeout. An answer wakes the handles.
class Queries {
 public:
  using Id = int64_t;

  // Asks for a partition's first offset and its end.
  struct Watermarks {
    std::string topic;
    int32_t partition = 0;
    bool committed_only = false;
    // Asks instead for the first offset from this time on, which is answered as `low`.
    std::optional<int64_t> time_ms;
  };

  struct Answer {
    Code error = Code::NoError;
    int32_t broker_id = -1;
    std::string broker_name;
    MetadataResponse metadata;
    std::optional<int64_t> low;
    std::optional<int64_t> high;
  };

  Queries(Context& context, Cluster& cluster, Metadata& metadata);

  Id ask(HandleId asker, MetadataRequest request);
  Id ask(HandleId asker, const Watermarks& watermarks);

  // Empty until there is an answer.
  std::optional<Answer> take_answer(Id id);

  // Whether the query has been sent and awaits a reply.
  bool is_with_broker(Id id) const;

  void withdraw(Id id) { queries_.erase(id); }
  void withdraw_all(HandleId asker);

 private:
  struct Query {
    HandleId asker = kOwner;
    MetadataRequest request;
    std::optional<Watermarks> watermarks;
    int32_t leader = -1;    // Of the watermarks' partition, once it is known.
    Link* asked = nullptr;  // The link whose reply is awaited.
    int64_t failures = 0;
    Instant retry_at = 0;
    bool answered = false;
    Answer answer;
  };

  Query* find_open(Id id);
  void advance_all();
  void request_metadata(Id id, Query& query);
  void find_leader(Query& query, const MetadataResponse& reply);
  void request_offset(Id id, Query& query);
  void handle_offset(Query& query, Code failure, const ListOffsetsResponse& reply);
  void proceed(Query& query);
  void retry(Query& query);
  void finish(Query& query, Code error);

  Context& context_;
  Cluster& cluster_;
  Metadata& metadata_;
  std::map<Id, Query> queries_;
  Id last_id_ = 0;
  Timer timer_;
};

}  // namespace shim

#include "producer/send/produce_request.h"

#include <algorithm>

namespace shim {
namespace {

uint64_t place_of(int32_t topic, int32_t partition) {
  return (uint64_t{static_cast<uint32_t>(topic)} << 32) | static_cast<uint32_t>(partition);
}

}  // namespace

SentBatch::SentBatch(Partition& from, BatchPtr sent)
    : partition(&from), batch(std::move(sent)), place(place_of(batch->topic_index, from.index)) {}

SentBatches::SentBatches(std::vector<SentBatch> batches) : batches_(std::move(batches)) {
  std::ranges::sort(batches_, {}, &SentBatch::place);
}

Frame SentBatches::encode(const RequestHeader& header,
                          const NullableString& transactional_id) const {
  std::vector<std::span<const SentBatch>> by_topic;
  for (auto first = batches_.begin(); first != batches_.end();) {
    const auto end = std::find_if(first, batches_.end(), [&](const SentBatch& sent) {
      return sent.place >> 32 != first->place >> 32;
    });
    by_topic.emplace_back(first, end);
    first = end;
  }

  Frame frame;
  frame.expect_batches(batches_.size());
  Writer out = begin_request(frame.head, header);
  const TopicSettings& settings = batches_.front().partition->settings();
  out(transactional_id, settings.acks, settings.request_timeout_ms);
  out.put_length(std::ssize(by_topic));
  for (const auto group : by_topic) {
    out(group.front().partition->topic.name);
    out.put_length(std::ssize(group));
    for (const SentBatch& sent : group) {
      out(sent.batch->partition);
      out.put_length(static_cast<int64_t>(kBatchHeaderBytes + sent.batch->wire_records().size()));
      frame.add_batch(sent.batch);
      out.tagged_fields();
    }
    out.tagged_fields();
  }
  out.tagged_fields();
  return frame;
}

std::vector<const ProduceResult*> SentBatches::match(const ProduceResponse& reply,
                                                     const Topics& topics) const {
  std::vector<const ProduceResult*> results(batches_.size());
  size_t matched = 0;
  size_t at = 0;
  for (const auto& answer : reply.topics) {
    const Topic* topic = topics.find(answer.name);
    if (topic == nullptr) return {};
    for (const ProduceResult& result : answer.partitions) {
      const uint64_t place = place_of(topic->index, result.index);
      // Replies often keep the request's order.
      if (at >= batches_.size() || batches_[at].place != place) {
        at = static_cast<size_t>(std::ranges::lower_bound(batches_, place, {}, &SentBatch::place) -
                                 batches_.begin());
      }
      if (at == batches_.size() || batches_[at].place != place || results[at] != nullptr) return {};
      results[at++] = &result;
      matched++;
    }
  }
  if (matched < batches_.size()) return {};
  return results;
}

}  // namespace shim

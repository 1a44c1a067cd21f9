#include "producer/produce_request.h"

#include <algorithm>

namespace shim {
namespace {

std::pair<int32_t, int32_t> place_of(const SentBatch& sent) {
  return {sent.batch->topic_index, sent.batch->partition};
}

}  // namespace

SentBatches::SentBatches(std::vector<SentBatch> batches) : batches_(std::move(batches)) {
  std::ranges::sort(batches_, {}, place_of);
}

Frame SentBatches::encode(const RequestHeader& header,
                          const NullableString& transactional_id) const {
  std::vector<std::span<const SentBatch>> by_topic;
  for (auto first = batches_.begin(); first != batches_.end();) {
    const auto end = std::find_if(first, batches_.end(), [&](const SentBatch& sent) {
      return sent.batch->topic_index != first->batch->topic_index;
    });
    by_topic.emplace_back(first, end);
    first = end;
  }

  Frame frame;
  frame.head.reserve(256 + batches_.size() * (kBatchHeaderBytes + 16));
  Writer out = begin_request(frame.head, header);
  const TopicSettings& settings = batches_.front().partition->topic.settings;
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
      const std::pair place(topic->index, result.index);
      // Replies often keep the request's order.
      if (at >= batches_.size() || place_of(batches_[at]) != place) {
        at = static_cast<size_t>(std::ranges::lower_bound(batches_, place, {}, place_of) -
                                 batches_.begin());
      }
      if (at == batches_.size() || place_of(batches_[at]) != place || results[at] != nullptr)
        return {};
      results[at++] = &result;
      matched++;
    }
  }
  if (matched < batches_.size()) return {};
  return results;
}

}  // namespace shim

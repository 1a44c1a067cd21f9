#include "producer/statistics/state_dump.h"

namespace shim {
namespace {

using std::to_string;

std::string describe(const Partition& partition) {
  size_t messages = 0;
  for (const BatchPtr& batch : partition.batches) messages += batch->count();
  return "  partition " + to_string(partition.index) + ": leader " + to_string(partition.leader) +
         ", " + to_string(messages) + " message(s), " + to_string(partition.requests_in_flight) +
         " request(s) in flight" + (partition.paused ? ", paused\n" : "\n");
}

std::string describe(const Topic& topic) {
  size_t waiting = 0;
  for (const WaitingChunk& chunk : topic.waiting) waiting += chunk.batch->count();
  std::string text =
      " topic " + topic.name + ": " + to_string(waiting) + " message(s) without a partition";
  if (topic.refusal != Code::NoError) text += ", refused: " + code_text(topic.refusal);
  text += '\n';
  for (const auto& partition : topic.partitions) text += describe(*partition);
  return text;
}

}  // namespace

std::string dump_state(const ProducerContext& context, const Cluster& cluster,
                       const Topics& topics) {
  const Load queued = context.handles.queued();
  std::string text = context.settings.name + ": " + to_string(queued.messages) + " message(s), " +
                     to_string(queued.bytes) + " byte(s) queued\n";
  if (context.fatal) text += " fatal error: " + context.fatal.text + "\n";
  for (const Link* link : cluster.links())
    text += " broker " + link->name() + (link->is_up() ? ": up\n" : ": not connected\n");
  for (const auto& topic : topics.all()) {
    if (topic->in_use()) text += describe(*topic);
  }
  return text;
}

}  // namespace shim

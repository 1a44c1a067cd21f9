#include "binding/exports.h"
#include "binding/port.h"

namespace shim {
namespace {

Napi::Value ask_metadata(Call call) {
  const Port& port = Port::of(call);
  MetadataRequest request;
  if (!call[1].IsNull()) {
    const auto names = call[1].As<Napi::Array>();
    auto& topics = request.topics.emplace();
    for (uint32_t i = 0; i < names.Length(); i++)
      topics.push_back({{}, names.Get(i).As<Napi::String>()});
  }
  const Engine::Access producer(port.engine());
  const auto is_idle = [&](const auto& named) {
    const Topic* topic = producer->topics().find(named.name);
    return topic != nullptr && !topic->may_be_created();
  };
  request.allow_auto_create = producer->context().settings.auto_create_topics &&
                              !(request.topics && std::ranges::any_of(*request.topics, is_idle));
  return js_number(call, producer->queries().ask(port.id(), std::move(request)));
}

Napi::Value ask_watermarks(Call call) {
  const Port& port = Port::of(call);
  const Queries::Watermarks question{
      text_at(call, 1), int_at(call, 2), truth_at(call, 3),
      call[4].IsUndefined() ? std::nullopt : std::optional(long_at(call, 4))};
  return js_number(call, Engine::Access(port.engine())->queries().ask(port.id(), question));
}

Napi::Value js_broker(Call call, const BrokerEndpoint& broker) {
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("id", broker.id);
  out.Set("host", broker.host);
  out.Set("port", broker.port);
  return out;
}

Napi::Value js_partition(Call call, const PartitionMetadata& partition) {
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("id", partition.index);
  out.Set("err", static_cast<int>(partition.error));
  out.Set("leader", partition.leader);
  out.Set("replica_cnt", partition.replicas.size());
  out.Set("replicas", js_array(call, partition.replicas, js_number<int32_t>));
  out.Set("isr_cnt", partition.in_sync_replicas.size());
  out.Set("isrs", js_array(call, partition.in_sync_replicas, js_number<int32_t>));
  return out;
}

Napi::Value js_topic(Call call, const TopicMetadata& topic) {
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("topic", topic.name);
  out.Set("partition_cnt", topic.partitions.size());
  out.Set("partitions", js_array(call, topic.partitions, js_partition));
  out.Set("err", static_cast<int>(topic.error));
  return out;
}

Napi::Value js_metadata(Call call, Queries::Answer& answer) {
  MetadataResponse& reply = answer.metadata;
  // Brokers list these in any order, and callers index partitions by their number.
  std::ranges::sort(reply.brokers, {}, &BrokerEndpoint::id);
  for (TopicMetadata& topic : reply.topics)
    std::ranges::sort(topic.partitions, {}, &PartitionMetadata::index);
  Napi::Object out = Napi::Object::New(call.Env());
  out.Set("broker_cnt", reply.brokers.size());
  out.Set("brokers", js_array(call, reply.brokers, js_broker));
  out.Set("topic_cnt", reply.topics.size());
  out.Set("topics", js_array(call, reply.topics, js_topic));
  out.Set("orig_broker_id", answer.broker_id);
  out.Set("orig_broker_name", answer.broker_name);
  return out;
}

Napi::Value take_answer(Call call) {
  const Queries::Id id = long_at(call, 1);
  auto answer = Engine::Access(Port::of(call).engine())->queries().take_answer(id);
  if (!answer) return call.Env().Null();
  return js_tuple(call, static_cast<int>(answer->error), js_metadata(call, *answer),
                  answer->low.value_or(kNoOffset), answer->high.value_or(kNoOffset));
}

Napi::Value is_with_broker(Call call) {
  const Queries::Id id = long_at(call, 1);
  const Engine::Access producer(Port::of(call).engine());
  return Napi::Boolean::New(call.Env(), producer->queries().is_with_broker(id));
}

Napi::Value is_any_broker_up(Call call) {
  const Engine::Access producer(Port::of(call).engine());
  return Napi::Boolean::New(call.Env(),
                            std::ranges::any_of(producer->cluster().links(), &Link::is_up));
}

void withdraw_query(Call call) {
  const Queries::Id id = long_at(call, 1);
  Engine::Access(Port::of(call).engine())->queries().withdraw(id);
}

Napi::Value cluster_identity(Call call) {
  const Engine::Access producer(Port::of(call).engine());
  const Metadata& metadata = producer->metadata();
  if (metadata.updated_at() == 0) return call.Env().Null();
  const NullableString& id = metadata.cluster_id();
  return js_tuple(call, id ? Napi::String::New(call.Env(), *id) : call.Env().Null(),
                  metadata.controller_id());
}

Napi::Value topics_in_use(Call call) {
  std::vector<std::string> names;
  {
    const Engine::Access producer(Port::of(call).engine());
    for (const auto& topic : producer->topics().all()) {
      if (topic->in_use()) names.push_back(topic->name);
    }
  }
  return js_array(call, names, [](Call info, const std::string& name) {
    return Napi::String::New(info.Env(), name);
  });
}

Napi::Value dump(Call call) {
  const std::string text = Engine::Access(Port::of(call).engine())->describe_state();
  return Napi::String::New(call.Env(), text);
}

}  // namespace

void export_queries(Napi::Object exports) {
  export_function<ask_metadata>(exports, "askMetadata");
  export_function<ask_watermarks>(exports, "askWatermarks");
  export_function<take_answer>(exports, "takeAnswer");
  export_function<is_with_broker>(exports, "isWithBroker");
  export_function<is_any_broker_up>(exports, "isAnyBrokerUp");
  export_function<withdraw_query>(exports, "withdrawQuery");
  export_function<cluster_identity>(exports, "clusterIdentity");
  export_function<dump>(exports, "dump");
  export_function<topics_in_use>(exports, "topicsInUse");
}

}  // namespace shim

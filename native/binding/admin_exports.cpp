#include "binding/exports.h"
#include "binding/port.h"

namespace shim {
namespace {

template <class Read>
auto read_each(const Napi::Value& value, Read read) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(read(value))> items;
  items.reserve(array.Length());
  for (uint32_t i = 0; i < array.Length(); i++) items.push_back(read(array.Get(i)));
  return items;
}

Napi::Value member(const Napi::Value& object, const char* name) {
  return object.As<Napi::Object>().Get(name);
}

int32_t int_of(const Napi::Value& value) { return value.As<Napi::Number>(); }

std::string name_in(const Napi::Value& object) { return member(object, "name").As<Napi::String>(); }

AddedReplicas read_replicas(const Napi::Value& ids) { return {read_each(ids, int_of)}; }

TopicConfig read_topic_config(const Napi::Value& config) {
  const Napi::Value value = member(config, "value");
  return {name_in(config),
          value.IsNull() ? std::nullopt : NullableString(value.As<Napi::String>().Utf8Value())};
}

NewTopic read_new_topic(const Napi::Value& from) {
  NewTopic topic{name_in(from)};
  for (AddedReplicas& replicas : read_each(member(from, "assignments"), read_replicas)) {
    const auto index = static_cast<int32_t>(topic.assignments.size());
    topic.assignments.push_back({index, std::move(replicas.broker_ids)});
  }
  if (topic.assignments.empty()) {
    topic.partition_count = int_of(member(from, "partitionCount"));
    topic.replica_count = static_cast<int16_t>(int_of(member(from, "replicaCount")));
  }
  topic.configs = read_each(member(from, "configs"), read_topic_config);
  return topic;
}

NewPartitions read_new_partitions(const Napi::Value& from) {
  NewPartitions topic{name_in(from), int_of(member(from, "partitionCount"))};
  auto assignments = read_each(member(from, "assignments"), read_replicas);
  if (!assignments.empty()) topic.assignments = std::move(assignments);
  return topic;
}

TopicToDelete read_topic_to_delete(const Napi::Value& from) { return {name_in(from)}; }

template <class Request, auto kReadTopic>
Napi::Value start_admin(Call call) {
  const Port& port = Port::of(call);
  const Napi::Value options = call[2];
  Request request{read_each(call[1], kReadTopic), int_of(member(options, "operationTimeoutMs"))};
  if constexpr (requires { request.validate_only; })
    request.validate_only = member(options, "validateOnly").As<Napi::Boolean>();
  const Micros timeout = int_of(member(options, "requestTimeoutMs")) * kMillisecond;
  const int32_t destination = int_of(member(options, "brokerId"));
  const Engine::Access producer(port.engine());
  return js_number(call,
                   producer->admin().start(port.id(), std::move(request), timeout, destination));
}

Napi::Value js_outcome(Call call, const TopicOutcome& topic) {
  return js_tuple(call, topic.name, static_cast<int>(topic.error), topic.message.value_or(""));
}

Napi::Value js_admin_result(Call call, const TopicAdmin::Result& result) {
  return js_tuple(call, js_number(call, result.id), static_cast<int>(result.failure.code),
                  result.failure.text, js_array(call, result.topics, js_outcome));
}

Napi::Value take_admin_results(Call call) {
  const Port& port = Port::of(call);
  const auto results = Engine::Access(port.engine())->admin().take_results(port.id());
  return js_array(call, results, js_admin_result);
}

void withdraw_admin(Call call) {
  const TopicAdmin::Id id = long_at(call, 1);
  Engine::Access(Port::of(call).engine())->admin().withdraw(id);
}

}  // namespace

void export_admin(Napi::Object exports) {
  export_function<start_admin<CreateTopicsRequest, read_new_topic>>(exports, "createTopics");
  export_function<start_admin<CreatePartitionsRequest, read_new_partitions>>(exports,
                                                                             "createPartitions");
  export_function<start_admin<DeleteTopicsRequest, read_topic_to_delete>>(exports, "deleteTopics");
  export_function<take_admin_results>(exports, "takeAdminResults");
  export_function<withdraw_admin>(exports, "withdrawAdmin");
}

}  // namespace shim

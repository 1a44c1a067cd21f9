#include "binding/exports.h"
#include "binding/port.h"
#include "binding/report_pack.h"
#include "binding/settings_reader.h"

namespace shim {
namespace {

// Gives `use` the topic that the second argument names, under the producer's lock.
template <class Use>
auto with_topic(Call call, Use use) {
  const int32_t index = int_at(call, 1);
  const Engine::Access producer(Port::of(call).engine());
  return use(*producer, producer->topics()[index]);
}

Napi::Value open_topic(Call call) {
  const std::string name = text_at(call, 1);
  const TopicSettings settings = read_topic_settings(call[2].As<Napi::Object>());
  const Engine::Access producer(Port::of(call).engine());
  const Topic& topic = producer->open_topic(name, settings);
  return js_tuple(call, topic.index, topic.settings == settings);
}

void close_topic(Call call) {
  with_topic(call, [](Producer& /*producer*/, Topic& topic) { Producer::close_topic(topic); });
}

Napi::Value topic_name(Call call) {
  return Napi::String::New(call.Env(), with_topic(call, [](Producer& /*producer*/, Topic& topic) {
                             return topic.name;
                           }));
}

Napi::Value partition_count(Call call) {
  return js_number(call, with_topic(call, [](Producer& /*producer*/, Topic& topic) {
                     return topic.partition_count;
                   }));
}

Napi::Value has_waiting_records(Call call) {
  return Napi::Boolean::New(call.Env(), with_topic(call, [](Producer& /*producer*/, Topic& topic) {
                              return !topic.waiting.empty();
                            }));
}

Napi::Value partition_available(Call call) {
  const int32_t index = int_at(call, 2);
  return Napi::Boolean::New(call.Env(),
                            with_topic(call, [index](Producer& /*producer*/, Topic& topic) {
                              const Partition* partition = topic.find_partition(index);
                              return partition != nullptr && partition->leader >= 0;
                            }));
}

Napi::Value set_paused(Call call) {
  const std::string name = text_at(call, 1);
  const int32_t index = int_at(call, 2);
  const bool paused = truth_at(call, 3);
  const Engine::Access producer(Port::of(call).engine());
  const Topic* topic = producer->topics().find(name);
  Partition* partition = topic == nullptr ? nullptr : topic->find_partition(index);
  if (partition != nullptr) producer->set_paused(*partition, paused);
  return Napi::Boolean::New(call.Env(), partition != nullptr);
}

Napi::Value hash_key(Call call) {
  const auto partitioner = find_partitioner(text_at(call, 0));
  Field key;
  if (!call[1].IsNull()) {
    const auto bytes = call[1].As<Napi::Uint8Array>();
    key = {bytes.Data(), static_cast<int32_t>(std::min<size_t>(bytes.ByteLength(), INT32_MAX))};
  }
  const int32_t count = int_at(call, 2);
  if (!partitioner || count <= 0)
    throw Napi::RangeError::New(call.Env(), "No such partitioner or partition");
  return js_number(call, partition_for_key(*partitioner, key, count));
}

Napi::Value take_undecided(Call call) {
  const Port& port = Port::of(call);
  Report report;
  uint32_t serial = 0;
  {
    const Engine::Access producer(port.engine());
    const WaitingChunk* chunk = producer->intake().undecided_chunk(port.id());
    if (chunk == nullptr) return call.Env().Null();
    report.batch = chunk->batch;
    serial = chunk->serial;
  }
  return js_tuple(call, serial, pack_reports(call.Env(), {&report, 1}, port.id()));
}

void decide(Call call) {
  const HandleId handle = Port::of(call).id();
  const uint32_t serial = call[2].As<Napi::Number>();
  const auto answers = call[3].As<Napi::Int32Array>();
  const std::span partitions(answers.Data(), answers.ElementLength());
  with_topic(call, [&](Producer& producer, Topic& topic) {
    producer.intake().decide(handle, topic, serial, partitions);
  });
}

}  // namespace

void export_topics(Napi::Object exports) {
  export_function<open_topic>(exports, "openTopic");
  export_function<close_topic>(exports, "closeTopic");
  export_function<topic_name>(exports, "topicName");
  export_function<partition_count>(exports, "partitionCount");
  export_function<has_waiting_records>(exports, "hasWaitingRecords");
  export_function<partition_available>(exports, "partitionAvailable");
  export_function<set_paused>(exports, "setPaused");
  export_function<hash_key>(exports, "hashKey");
  export_function<take_undecided>(exports, "takeUndecided");
  export_function<decide>(exports, "decide");
}

}  // namespace shim

#include <random>

#include "binding/exports.h"
#include "binding/port.h"
#include "binding/report_pack.h"
#include "binding/settings_reader.h"

namespace shim {
namespace {

// What `read` makes of the topic that the second argument names, or `otherwise` if it is freed.
template <class Result, class Read>
Result from_topic(Call call, Result otherwise, Read read) {
  const int32_t index = int_at(call, 1);
  const Engine::Access producer(Port::of(call).engine());
  const Topic* topic = producer->topics().find(index);
  return topic == nullptr ? otherwise : Result(read(*topic));
}

Napi::Value open_topic(Call call) {
  const std::string name = text_at(call, 1);
  const TopicSettings settings = read_topic_settings(call[2].As<Napi::Object>());
  const bool for_message = truth_at(call, 3);
  const Engine::Access producer(Port::of(call).engine());
  const Topic& topic = producer->open_topic(name, settings, for_message);
  return js_tuple(call, topic.index, topic.settings == settings ? topic.settings_revision : -1);
}

Napi::Value reopen_topic(Call call) {
  const int32_t index = int_at(call, 1);
  const int64_t revision = long_at(call, 2);
  const Engine::Access producer(Port::of(call).engine(), Engine::Access::KeepingLease{});
  return Napi::Boolean::New(call.Env(), producer->reopen_topic(index, revision));
}

void close_topic(Call call) {
  const int32_t index = int_at(call, 1);
  Engine::Access(Port::of(call).engine(), Engine::Access::KeepingLease{})->close_topic(index);
}

void count_user_by_name(Call call) {
  const int32_t index = int_at(call, 1);
  const int change = int_at(call, 2);
  const Engine::Access producer(Port::of(call).engine(), Engine::Access::KeepingLease{});
  producer->count_user_by_name(index, change);
}

Napi::Value topic_name(Call call) {
  const auto name = from_topic(call, NullableString(), std::mem_fn(&Topic::name));
  return name ? Napi::String::New(call.Env(), *name) : call.Env().Null();
}

Napi::Value partition_count(Call call) {
  return js_number(call, from_topic(call, 0, std::mem_fn(&Topic::partition_count)));
}

Napi::Value has_waiting_records(Call call) {
  const auto has_any = [](const Topic& topic) { return !topic.waiting.empty(); };
  return Napi::Boolean::New(call.Env(), from_topic(call, false, has_any));
}

bool has_leader(const Topic& topic, int32_t index) {
  const Partition* partition = topic.find_partition(index);
  return partition != nullptr && partition->leader >= 0;
}

Napi::Value random_partition(Call call) {
  static thread_local Random random(std::random_device{}());
  const auto draw = [count = int_at(call, 2)](const Topic& topic) {
    return draw_partition(random, count, [&](int32_t index) { return has_leader(topic, index); });
  };
  return js_number(call, from_topic(call, int32_t{0}, draw));
}

Napi::Value partition_available(Call call) {
  const auto is_available = [index = int_at(call, 2)](const Topic& topic) {
    return has_leader(topic, index);
  };
  return Napi::Boolean::New(call.Env(), from_topic(call, false, is_available));
}

Napi::Value set_paused(Call call) {
  const std::string name = text_at(call, 1);
  const int32_t index = int_at(call, 2);
  const bool paused = truth_at(call, 3);
  const bool exists = Engine::Access(Port::of(call).engine())->set_paused(name, index, paused);
  return Napi::Boolean::New(call.Env(), exists);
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
    const WaitingChunk* chunk = producer->undecided_chunk(port.id());
    if (chunk == nullptr) return call.Env().Null();
    report.batch = chunk->batch;
    serial = chunk->serial;
  }
  const auto pack = Napi::Buffer<uint8_t>::New(call.Env(), pack_size({&report, 1}));
  write_pack({&report, 1}, port.id(), pack.Data(), 0);
  return js_tuple(call, serial, pack);
}

void decide(Call call) {
  const Port& port = Port::of(call);
  const int32_t topic = int_at(call, 1);
  const uint32_t serial = call[2].As<Napi::Number>();
  const auto answers = call[3].As<Napi::Int32Array>();
  const std::span partitions(answers.Data(), answers.ElementLength());
  Engine::Access(port.engine())->decide(port.id(), topic, serial, partitions);
}

}  // namespace

void export_topics(Napi::Object exports) {
  export_function<open_topic>(exports, "openTopic");
  export_function<reopen_topic>(exports, "reopenTopic");
  export_function<close_topic>(exports, "closeTopic");
  export_function<count_user_by_name>(exports, "countUserByName");
  export_function<topic_name>(exports, "topicName");
  export_function<partition_count>(exports, "partitionCount");
  export_function<has_waiting_records>(exports, "hasWaitingRecords");
  export_function<partition_available>(exports, "partitionAvailable");
  export_function<random_partition>(exports, "randomPartition");
  export_function<set_paused>(exports, "setPaused");
  export_function<hash_key>(exports, "hashKey");
  export_function<take_undecided>(exports, "takeUndecided");
  export_function<decide>(exports, "decide");
}

}  // namespace shim

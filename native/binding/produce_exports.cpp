#include <array>

#include "binding/exports.h"
#include "binding/port.h"

namespace shim {
namespace {

constexpr size_t kTextBytesMin = 4096;
constexpr size_t kTextBytesKeptMax = size_t{4} << 20;

bool read_text(napi_env env, napi_value text, Buffer& scratch, Field& field) {
  scratch.reserve(kTextBytesMin);
  size_t size = 0;
  const auto encode = [&] {
    return napi_get_value_string_utf8(env, text, reinterpret_cast<char*>(scratch.data()),
                                      scratch.capacity(), &size) == napi_ok;
  };
  if (!encode()) return false;
  // It was cut short unless another character and the terminator would have fitted.
  constexpr size_t kMargin = 5;
  if (size + kMargin > scratch.capacity()) {
    napi_get_value_string_utf8(env, text, nullptr, 0, &size);
    scratch.reserve(size + 2 * kMargin);
    if (!encode()) return false;
  }
  field = {scratch.data(), static_cast<int32_t>(size)};
  return true;
}

// The length is checked again here, as an array can be freed meanwhile, or lie about its own.
bool read_bytes(napi_env env, napi_value bytes, int32_t length, Field& field) {
  void* data = nullptr;
  size_t available = 0;
  if (napi_get_typedarray_info(env, bytes, nullptr, &available, &data, nullptr, nullptr) != napi_ok)
    return false;
  field = {static_cast<const uint8_t*>(data), length};
  return static_cast<size_t>(length) <= available;
}

bool read_field(napi_env env, napi_value value, int32_t length, Buffer& scratch, Field& field) {
  if (length == Exchange::kNull) return true;
  return length == Exchange::kText ? read_text(env, value, scratch, field)
                                   : read_bytes(env, value, length, field);
}

Code enqueue(napi_env env, Port& port, const std::array<napi_value, 4>& arguments) {
  const Exchange& in = port.exchange();
  Message message{.partition = in.partition, .timestamp_ms = static_cast<int64_t>(in.timestamp_ms)};
  message.ticket = {in.token, 0, port.id(), static_cast<uint16_t>(in.ticket_flags)};
  Record& record = message.record;
  Field headers;
  if (!read_field(env, arguments[1], in.value_length, port.value_text, record.value) ||
      !read_field(env, arguments[2], in.key_length, port.key_text, record.key) ||
      (in.header_count > 0 && !read_bytes(env, arguments[3], in.header_bytes, headers))) {
    return Code::LocalInvalidArg;
  }
  record.header_count = in.header_count;
  record.headers = headers.bytes();

  SharedProducer& shared = port.shared();
  message.enqueued_at = monotonic_now();
  const Engine::Access producer(shared.engine, message.enqueued_at);
  if (shared.destroyed) return Code::LocalDestroy;
  if (message.timestamp_ms == 0) message.timestamp_ms = producer.wall_clock_ms(message.enqueued_at);
  Topic& topic = producer->topics()[in.topic];
  const Code answer = producer->produce(topic, message);
  if (answer != Code::NoError) return answer;
  port.waker().keep_process_alive(true);
  if (port.lane().wanted != 0) producer.lease_lane(port.lane(), topic, message);
  return answer;
}

// The one call that every message makes, so it goes without node-addon-api's wrappers.
napi_value produce(napi_env env, napi_callback_info info) {
  std::array<napi_value, 4> arguments{};
  size_t count = arguments.size();
  napi_get_cb_info(env, info, &count, arguments.data(), nullptr, nullptr);
  Port* port = Port::find(env, arguments[0]);
  if (port == nullptr) {
    napi_throw_type_error(env, nullptr, "The handle has been destroyed");
    return nullptr;
  }
  Code answer = Code::LocalCritSysResource;
  try {
    answer = enqueue(env, *port, arguments);
  } catch (const std::exception&) {
    answer = Code::LocalCritSysResource;
  }
  port->exchange().result = static_cast<int32_t>(answer);
  for (Buffer* text : {&port->key_text, &port->value_text}) {
    if (text->capacity() > kTextBytesKeptMax) *text = {};
  }
  return nullptr;
}

Napi::Value refusal(Call call) {
  SharedProducer& shared = Port::of(call).shared();
  const Record record{.key = {nullptr, int_at(call, 1)}, .value = {nullptr, int_at(call, 2)}};
  const bool needs_room = truth_at(call, 3);
  const Engine::Access producer(shared.engine);
  if (shared.destroyed) return js_number(call, Code::LocalDestroy);
  const Intake& intake = producer->intake();
  return js_number(call, needs_room ? intake.check_with_room(record) : intake.check(record));
}

void set_waiting_sends(Call call) { Port::of(call).set_waiting_sends(long_at(call, 1)); }

void expedite(Call call) { Engine::Access(Port::of(call).engine())->expedite(); }

void purge(Call call) {
  const bool queued = truth_at(call, 1);
  const bool in_flight = truth_at(call, 2);
  Engine::Access(Port::of(call).engine())->purge(queued, in_flight);
}

}  // namespace

void export_produce(Napi::Object exports) {
  napi_value function = nullptr;
  napi_create_function(exports.Env(), "produce", NAPI_AUTO_LENGTH, produce, nullptr, &function);
  exports.Set("produce", function);
  export_function<refusal>(exports, "refusal");
  export_function<set_waiting_sends>(exports, "setWaitingSends");
  export_function<expedite>(exports, "expedite");
  export_function<purge>(exports, "purge");
}

}  // namespace shim

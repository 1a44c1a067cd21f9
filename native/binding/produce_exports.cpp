#include <array>

#include "binding/exports.h"
#include "binding/memory_share.h"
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
  // The text may have been cut short, unless another character and the terminator would have
  // fitted.
  constexpr size_t kMargin = 5;
  if (size + kMargin > scratch.capacity()) {
    napi_get_value_string_utf8(env, text, nullptr, 0, &size);
    scratch.reserve(size + 2 * kMargin);
    if (!encode()) return false;
  }
  field = {scratch.data(), static_cast<int32_t>(size)};
  return true;
}

// JavaScript has checked the length, but the array may have been freed since, or may have reported
// a false length.
bool read_bytes(napi_env env, napi_value bytes, int32_t length, Field& field) {
  void* data = nullptr;
  size_t available = 0;
  if (napi_get_typedarray_info(env, bytes, nullptr, &available, &data, nullptr, nullptr) != napi_ok)
    return false;
  field = {static_cast<const uint8_t*>(data), length};
  return static_cast<size_t>(length) <= available;
}

bool read_field(napi_env env, napi_value value, int32_t length, Buffer& scratch, Field& field) {
  if (length == Entry::kNull) return true;
  return length == Entry::kText ? read_text(env, value, scratch, field)
                                : read_bytes(env, value, length, field);
}

// Reads the value, key and headers of a message that is too large for a ring entry, from the
// arguments after the port.
class LargeContentReader {
 public:
  LargeContentReader() = default;
  LargeContentReader(const LargeContentReader&) = delete;
  LargeContentReader& operator=(const LargeContentReader&) = delete;
  ~LargeContentReader() {
    for (Buffer& text : texts()) {
      if (text.capacity() > kTextBytesKeptMax) text = {};
    }
  }

  bool read(napi_env env, const RingControl& lengths, std::span<const napi_value> arguments) {
    Field headers;
    if (!read_field(env, arguments[1], lengths.value_length, texts()[0], record.value) ||
        !read_field(env, arguments[2], lengths.key_length, texts()[1], record.key) ||
        (lengths.header_bytes > 0 &&
         !read_bytes(env, arguments[3], lengths.header_bytes, headers))) {
      return false;
    }
    set_headers(record, headers.bytes());
    return true;
  }

  Record record;

 private:
  // Where strings become UTF-8.
  static std::array<Buffer, 2>& texts() {
    thread_local std::array<Buffer, 2> buffers;
    return buffers;
  }
};

// `on_accepted(producer)` runs before any other thread can see the message.
template <class OnAccepted>
Code submit_to_core(Port& port, const LargeContent* large, OnAccepted on_accepted) {
  while (true) {
    std::function<void()> make_spool_file;
    {
      const Instant now = monotonic_now();
      const Engine::Access producer(port.engine(), now);
      const Code error = producer->submit(port.id(), large, producer.wall_clock_ms(now));
      if (error == Code::NoError) {
        on_accepted(*producer);
        port.waker().keep_process_alive(true);
      }
      if (error == Code::LocalFs) last_disk_errno() = producer->front_stage().errno_name();
      if (error != Code::LocalInProgress) return error;
      try {
        make_spool_file = producer->front_stage().blocking_work();
      } catch (const std::bad_alloc&) {
        return Code::LocalCritSysResource;
      }
    }
    make_spool_file();
  }
}

Code submit_to_core(Port& port, const LargeContent* large) {
  return submit_to_core(port, large, [](const Producer& /*producer*/) {});
}

Code submit_large(napi_env env, Port& port, std::span<const napi_value> arguments) {
  LargeContentReader content;
  try {
    if (!content.read(env, port.ring_control(), arguments)) return Code::LocalInvalidArg;
  } catch (const std::bad_alloc&) {
    return Code::LocalCritSysResource;
  }
  const LargeContent large{content.record};
  return submit_to_core(port, &large);
}

// `secure(value)` makes the value's memory last. It runs only once the message is accepted, so a
// refused value stays the caller's.
template <class Secure>
Code submit_lent(Call call, Port& port, Secure secure) {
  const std::array<napi_value, 4> arguments{call[0], call[1], call[2], call[3]};
  LargeContentReader content;
  std::shared_ptr<Lender::Value> value;
  try {
    if (!content.read(call.Env(), port.ring_control(), arguments)) return Code::LocalInvalidArg;
    value = std::make_shared<Lender::Value>(port.lender(), content.record.value.bytes());
  } catch (const std::bad_alloc&) {
    return Code::LocalCritSysResource;
  }
  // Only the owner lends. An attached handle's messages can outlive the memory of its thread.
  const LargeContent large{content.record, port.id() == kOwner ? value : nullptr};
  return submit_to_core(port, &large, [&](Producer& producer) {
    try {
      secure(*value);
    } catch (const std::bad_alloc&) {
      producer.handle_out_of_memory();
    }
  });
}

Napi::Value lend(Call call) {
  Port& port = Port::of(call);
  napi_value memory = nullptr;
  const auto seize = [&](Lender::Value& value) { memory = value.seize(call[1], call[4]); };
  port.ring_control().error = static_cast<int32_t>(submit_lent(call, port, seize));
  return {call.Env(), memory};
}

void submit_borrowed(Call call) {
  Port& port = Port::of(call);
  port.lender().release_kept();
  const auto keep = [&](Lender::Value& value) { value.keep(call[4]); };
  port.ring_control().error = static_cast<int32_t>(submit_lent(call, port, keep));
}

Napi::Value share_array_buffer(Call call) {
  return {call.Env(), call[0].IsArrayBuffer() ? share_memory(call[0]) : nullptr};
}

Napi::Value take_back_loan(Call call) {
  const Port* port = Port::find(call.Env(), call[0]);
  return {call.Env(), port == nullptr ? nullptr : port->lender().take_back()};
}

void free_memory(Call call) { napi_detach_arraybuffer(call.Env(), call[0]); }

// Every message outside a lease makes this call, so it avoids the cost of node-addon-api's
// wrappers.
napi_value submit(napi_env env, napi_callback_info info) {
  std::array<napi_value, 4> arguments{};
  size_t count = arguments.size();
  napi_get_cb_info(env, info, &count, arguments.data(), nullptr, nullptr);
  Port* port = Port::find(env, arguments[0]);
  if (port == nullptr) {
    napi_throw_type_error(env, nullptr, "The handle has been destroyed");
    return nullptr;
  }
  const Code error =
      count == 1 ? submit_to_core(*port, nullptr) : submit_large(env, *port, arguments);
  port->ring_control().error = static_cast<int32_t>(error);
  return nullptr;
}

// `Date.now` would follow fake timers, which the core's own timestamps do not.
napi_value wall_clock(napi_env env, napi_callback_info /*info*/) {
  uv_timeval64_t now;
  uv_gettimeofday(&now);
  const int64_t micros = now.tv_sec * kSecond + now.tv_usec;
  napi_value time = nullptr;
  napi_create_double(env, static_cast<double>(micros) / kMillisecond, &time);
  return time;
}

void use_ring(Call call) {
  Port::of(call).use_ring(call[1].As<Napi::Uint8Array>(), int_at(call, 2));
}

Napi::Value refusal(Call call) {
  const Record record{.key = {nullptr, int_at(call, 1)}, .value = {nullptr, int_at(call, 2)}};
  const bool needs_room = truth_at(call, 3);
  const Port& port = Port::of(call);
  const Code code = Engine::Access(port.engine())->refusal(port.id(), record, needs_room);
  return js_number(call, code);
}

void set_waiting_sends(Call call) { Port::of(call).set_waiting_sends(long_at(call, 1)); }

void expedite(Call call) { Engine::Access(Port::of(call).engine())->expedite(); }

Napi::Value take_unreported_error(Call call) {
  const Port& port = Port::of(call);
  const Code error = Engine::Access(port.engine())->take_unreported_error(port.id());
  return js_number(call, error);
}

void add_abandoned_failure(Call call) {
  const Port& port = Port::of(call);
  const std::string topic = text_at(call, 1);
  const auto error = static_cast<Code>(int_at(call, 2));
  Engine::Access(port.engine())->add_abandoned_failure(port.id(), topic, error);
}

void give_up(Call call) {
  const Port& port = Port::of(call);
  Engine::Access(port.engine())->give_up(port.id());
}

void purge(Call call) {
  const bool queued = truth_at(call, 1);
  const bool in_flight = truth_at(call, 2);
  Engine::Access(Port::of(call).engine())->purge(queued, in_flight);
}

}  // namespace

void export_produce(Napi::Object exports) {
  for (const auto& [name, callback] : {std::pair{"submit", &submit}, {"wallClock", &wall_clock}}) {
    napi_value function = nullptr;
    napi_create_function(exports.Env(), name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    exports.Set(name, function);
  }
  export_function<lend>(exports, "submitLent");
  export_function<submit_borrowed>(exports, "submitBorrowed");
  export_function<share_array_buffer>(exports, "shareMemory");
  export_function<take_back_loan>(exports, "takeBackLoan");
  export_function<free_memory>(exports, "freeMemory");
  export_function<use_ring>(exports, "useRing");
  export_function<refusal>(exports, "refusal");
  export_function<set_waiting_sends>(exports, "setWaitingSends");
  export_function<expedite>(exports, "expedite");
  export_function<take_unreported_error>(exports, "takeUnreportedError");
  export_function<add_abandoned_failure>(exports, "addAbandonedFailure");
  export_function<give_up>(exports, "giveUp");
  export_function<purge>(exports, "purge");
}

}  // namespace shim

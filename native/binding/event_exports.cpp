#include "binding/exports.h"
#include "binding/port.h"
#include "binding/report_pack.h"

namespace shim {
namespace {

// Small batches share a pack. A report that the program keeps retains its whole pack, so packs are
// small.
constexpr size_t kPackBytesMax = size_t{256} << 10;

std::optional<Notice> take_next(Port& port, size_t count_max) {
  port.topic_pins.clear();
  port.unpacked = port.inbox().take_reports(count_max, kPackBytesMax);
  if (!port.unpacked.empty()) return std::nullopt;
  port.unpacked.reserve(1);
  const Engine::Access producer(port.engine());
  std::optional<Event> event = port.inbox().take();
  port.publish(producer->handle_state(port.id()));
  if (!event) return std::nullopt;
  if (auto* notice = std::get_if<Notice>(&*event)) return std::move(*notice);
  port.unpacked.push_back(std::move(std::get<Report>(*event)));
  return std::nullopt;
}

Napi::Value js_notice(Call call, const Notice& notice) {
  const auto& [api_key, api_version, correlation_id, bytes, round_trip] = notice.exchange;
  const Napi::Value exchange = notice.has_exchange()
                                   ? js_tuple(call, api_key, api_version, correlation_id,
                                              js_number(call, bytes), js_number(call, round_trip))
                                   : call.Env().Undefined();
  return js_tuple(call, static_cast<int>(notice.kind), notice.number, notice.source, notice.text,
                  notice.broker_id, notice.debug_context, exchange);
}

Napi::Value take_events(Call call) {
  Port& port = Port::of(call);
  if (port.unpacked.empty()) {
    if (const auto notice = take_next(port, static_cast<size_t>(int_at(call, 1)))) {
      return js_notice(call, *notice);
    }
    if (port.unpacked.empty()) return call.Env().Null();
  }
  auto memory = call[2].As<Napi::Uint8Array>();
  const auto at = static_cast<size_t>(int_at(call, 3));
  const size_t size = pack_size(port.unpacked);
  if (at + size > memory.ElementLength()) return js_number(call, -static_cast<double>(size));
  for (const Report& report : port.unpacked) {
    if (port.topic_pins.empty() || port.topic_pins.back() != report.batch->topic_pin)
      port.topic_pins.push_back(report.batch->topic_pin);
  }
  write_pack(port.unpacked, port.id(), memory.Data(), at);
  // At a steady rate batches are small and many, and the IO thread has time to recycle them.
  const RingControl& ring = port.ring_control();
  if (ring.tail != 0 && ring.is_steady != 0) port.inbox().leave_read(port.unpacked);
  port.unpacked.clear();
  return js_number(call, at + size);
}

void drop_unawaited_reports(Call call) {
  const Port& port = Port::of(call);
  Engine::Access(port.engine())->drop_unawaited_reports(port.id());
}

Napi::Value take_logs(Call call) {
  const Port& port = Port::of(call);
  if (!port.inbox().has_logs()) return call.Env().Null();
  std::vector<Notice> lines;
  {
    const Engine::Access producer(port.engine());
    lines = port.inbox().take_logs();
    port.publish(producer->handle_state(port.id()));
  }
  return js_array(call, lines, js_notice);
}

Napi::Value take_spent_slots(Call call) {
  const Port& port = Port::of(call);
  std::vector<uint32_t> slots;
  {
    const Engine::Access producer(port.engine());
    HandleState& state = producer->handle_state(port.id());
    slots.swap(state.spent_slots);
    port.publish(state);
  }
  auto array = Napi::Uint32Array::New(call.Env(), slots.size());
  std::ranges::copy(slots, array.Data());
  return array;
}

void release(Call call) {
  Port& port = Port::of(call);
  port.inbox().leave_served({long_at(call, 1), long_at(call, 2)});
  // While this handle has the lease, the next sweep or the end of the lease releases the room, so
  // the producer's lock is not needed here.
  if (port.ring_control().tail != 0) return;
  const Engine::Access producer(port.engine());
  producer->release_served(port.id());
  if (producer->handle_state(port.id()).unserved.messages == 0) port.topic_pins.clear();
}

Napi::Value counts(Call call) {
  const Port& port = Port::of(call);
  const Engine::Access producer(port.engine());
  const HandleState& state = producer->handle_state(port.id());
  return js_tuple(call, port.unsettled(*producer), state.unserved.messages,
                  state.inbox.size_without_logs());
}

Napi::Value now(Call call) {
  return js_number(call, static_cast<double>(monotonic_now()) / kMillisecond);
}

Micros span_at(Call call, size_t at) {
  return static_cast<Micros>(call[at].As<Napi::Number>().DoubleValue() * kMillisecond) + 1;
}

// For a thread that has stopped producing, so that its last messages need not wait for a sweep.
void end_lease(Call call) {
  const Port& port = Port::of(call);
  if (port.ring_control().tail != 0) const Engine::Access ends_lease(port.engine());
}

void wait(Call call) {
  end_lease(call);
  Port::of(call).waker().wait(span_at(call, 1));
}

void wake(Call call) { Port::of(call).waker().wake(); }

void set_alarm(Call call) {
  const Port& port = Port::of(call);
  const Instant due = span_at(call, 1);
  Engine::Access(port.engine())->handle_state(port.id()).alarm.set(due);
}

void set_awaited(Call call) { Port::of(call).set_awaited(truth_at(call, 1)); }

}  // namespace

void export_events(Napi::Object exports) {
  export_function<take_events>(exports, "takeEvents");
  export_function<drop_unawaited_reports>(exports, "dropUnawaitedReports");
  export_function<take_logs>(exports, "takeLogs");
  export_function<take_spent_slots>(exports, "takeSpentSlots");
  export_function<release>(exports, "release");
  export_function<counts>(exports, "counts");
  export_function<now>(exports, "now");
  export_function<end_lease>(exports, "endLease");
  export_function<wait>(exports, "wait");
  export_function<wake>(exports, "wake");
  export_function<set_alarm>(exports, "setAlarm");
  export_function<set_awaited>(exports, "setAwaited");
}

}  // namespace shim

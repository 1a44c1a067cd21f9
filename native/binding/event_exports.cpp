#include "binding/exports.h"
#include "binding/port.h"
#include "binding/report_pack.h"

namespace shim {
namespace {

// Small batches cross together, but a kept report must not pin much more than its own batch.
constexpr size_t kPackBytesMax = size_t{256} << 10;

Napi::Value take_events(Call call) {
  const Port& port = Port::of(call);
  const auto count_max = static_cast<size_t>(int_at(call, 1));
  std::vector<Report> reports = port.inbox().take_reports(count_max, kPackBytesMax);
  std::optional<Event> other;
  if (reports.empty()) {
    const Engine::Access producer(port.engine());
    other = port.inbox().take();
    port.publish(producer->mailboxes()[port.id()]);
    if (auto* report = other ? std::get_if<Report>(&*other) : nullptr)
      reports.push_back(std::move(*report));
  }
  if (!reports.empty()) {
    auto slab = call[2].As<Napi::Uint8Array>();
    return pack_reports(call.Env(), reports, port.id(), {slab.Data(), slab.ElementLength()},
                        static_cast<size_t>(int_at(call, 3)));
  }
  if (!other) return call.Env().Null();
  const Notice& notice = std::get<Notice>(*other);
  return js_tuple(call, static_cast<int>(notice.kind), notice.number, notice.source, notice.text,
                  notice.broker_id, notice.debug_context);
}

Napi::Value take_spent_slots(Call call) {
  const Port& port = Port::of(call);
  std::vector<uint32_t> slots;
  {
    const Engine::Access producer(port.engine());
    Mailbox& mailbox = producer->mailboxes()[port.id()];
    slots.swap(mailbox.spent_slots);
    port.publish(mailbox);
  }
  auto array = Napi::Uint32Array::New(call.Env(), slots.size());
  std::ranges::copy(slots, array.Data());
  return array;
}

void release(Call call) {
  const Port& port = Port::of(call);
  port.inbox().leave_served({long_at(call, 1), long_at(call, 2)});
  // While this handle has the lane, whoever sweeps or closes it does the rest.
  if (port.lane().tail == LaneMemory::kClosed)
    Engine::Access(port.engine())->mailboxes().release_served(port.id());
}

Napi::Value counts(Call call) {
  const Port& port = Port::of(call);
  const Engine::Access producer(port.engine());
  Mailboxes& mailboxes = producer->mailboxes();
  const Mailbox& mailbox = mailboxes[port.id()];
  return js_tuple(call, port.unsettled(mailboxes), mailbox.unserved.messages,
                  mailbox.inbox.size_without_logs());
}

Napi::Value now(Call call) {
  return js_number(call, static_cast<double>(monotonic_now()) / kMillisecond);
}

Micros span_at(Call call, size_t at) {
  return static_cast<Micros>(call[at].As<Napi::Number>().DoubleValue() * kMillisecond) + 1;
}

void wait(Call call) { Port::of(call).waker().wait(span_at(call, 1)); }

void wake(Call call) { Port::of(call).waker().wake(); }

void set_alarm(Call call) {
  const Port& port = Port::of(call);
  const Instant due = span_at(call, 1);
  Engine::Access(port.engine())->mailboxes()[port.id()].alarm.set(due);
}

void set_awaited(Call call) { Port::of(call).set_awaited(truth_at(call, 1)); }

}  // namespace

void export_events(Napi::Object exports) {
  export_function<take_events>(exports, "takeEvents");
  export_function<take_spent_slots>(exports, "takeSpentSlots");
  export_function<release>(exports, "release");
  export_function<counts>(exports, "counts");
  export_function<now>(exports, "now");
  export_function<wait>(exports, "wait");
  export_function<wake>(exports, "wake");
  export_function<set_alarm>(exports, "setAlarm");
  export_function<set_awaited>(exports, "setAwaited");
}

}  // namespace shim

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
  std::vector<Report> reports;
  std::optional<Event> other;
  {
    const Engine::Access producer(port.engine());
    Mailboxes& mailboxes = producer->mailboxes();
    const auto& events = mailboxes[port.id()].events;
    size_t bytes = 0;
    while (!events.empty() && std::holds_alternative<Report>(events.front()) &&
           reports.size() < count_max) {
      bytes += std::get<Report>(events.front()).batch->records.size();
      if (bytes > kPackBytesMax && !reports.empty()) break;
      if (auto event = mailboxes.take_event(port.id()))
        reports.push_back(std::get<Report>(std::move(*event)));
    }
    if (reports.empty()) other = mailboxes.take_event(port.id());
    port.publish(mailboxes[port.id()]);
  }
  if (!reports.empty()) return pack_reports(call.Env(), reports, port.id());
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
  const Load load{long_at(call, 1), long_at(call, 2)};
  Engine::Access(port.engine())->mailboxes().release(port.id(), load);
}

Napi::Value counts(Call call) {
  const Port& port = Port::of(call);
  const Engine::Access producer(port.engine());
  Mailboxes& mailboxes = producer->mailboxes();
  const Mailbox& mailbox = mailboxes[port.id()];
  return js_tuple(call, port.unsettled(mailboxes), mailbox.unserved.messages,
                  mailbox.events.size() - mailbox.logs);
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

#include "binding/port.h"

namespace shim {

Napi::Value Port::open(std::shared_ptr<SharedProducer> shared, const Napi::Object& options) {
  const Napi::Env env = options.Env();
  auto exchange = options.Get("exchange").As<Napi::Int32Array>();
  if (exchange.ByteLength() < sizeof(Exchange))
    throw Napi::RangeError::New(env, "Exchange too small");
  auto lane = options.Get("lane").As<Napi::Int32Array>();
  if (lane.ByteLength() < sizeof(LaneMemory)) throw Napi::RangeError::New(env, "Lane too small");
  const uint32_t notice_kinds = options.Get("noticeKinds").As<Napi::Number>();
  const auto on_wake = options.Get("onWake").As<Napi::Function>();

  auto* port = new Port;
  const auto owner =
      Napi::External<Port>::New(env, port, [](Napi::Env /*env*/, Port* done) { delete done; });
  port->exchange_array_ = Napi::Persistent(exchange);
  port->exchange_ = reinterpret_cast<Exchange*>(exchange.Data());
  port->lane_array_ = Napi::Persistent(lane);
  port->lane_ = reinterpret_cast<LaneMemory*>(lane.Data());
  port->waker_ =
      new Waker(on_wake, [port] { port->update_keep_alive(); }, [port] { port->close(); });

  const Engine::Access producer(shared->engine);
  if (producer->context().settings.linger == 0) port->waker_->favour_latency();
  Mailboxes& mailboxes = producer->mailboxes();
  const auto id = mailboxes.open(notice_kinds, [port, &mailboxes, &engine = shared->engine] {
    port->publish(mailboxes[port->id_]);
    port->waker_->wake();
    engine.notify_after_unlock(port->waker_->woken());
  });
  if (!id) {
    port->waker_->close();
    throw Napi::RangeError::New(env, "A producer takes at most 65,536 handles");
  }
  port->id_ = *id;
  port->inbox_ = &mailboxes[*id].inbox;
  port->shared_ = shared;
  return owner;
}

Port& Port::of(const Napi::CallbackInfo& info) {
  Port* port = find(info.Env(), info[0]);
  if (port == nullptr) throw Napi::TypeError::New(info.Env(), "The handle has been destroyed");
  return *port;
}

void Port::publish(Mailbox& mailbox) const {
  mailbox.inbox.announce(exchange_->events);
  exchange_->spent_slots.store(mailbox.spent_slots.empty() ? 0 : 1, std::memory_order_relaxed);
}

void Port::set_awaited(bool awaited) {
  awaited_ = awaited;
  update_keep_alive();
}

void Port::set_waiting_sends(int64_t count) {
  shared_->waiting_sends += count - std::exchange(waiting_sends_, count);
}

// Like a pending write, an undelivered message keeps the process alive, and so does the wake that
// brings its report.
void Port::update_keep_alive() {
  if (awaited_) return waker_->keep_process_alive(true);
  const Engine::Access producer(engine());
  // The IO thread lets go of the lock between settling a batch and waking its handles.
  producer->wake_handles();
  Mailboxes& mailboxes = producer->mailboxes();
  const bool report_due = mailboxes[id_].unserved.messages > 0 && waker_->callback_due();
  waker_->keep_process_alive(unsettled(mailboxes) > 0 || report_due);
}

void Port::close() {
  if (!shared_) return;
  if (id_ == kOwner) shared_->shut_down(true);
  set_waiting_sends(0);
  {
    const Engine::Access producer(engine());
    shared_->transaction_turn.end(id_);
    producer->close_handle(id_);
  }
  waker_->close();
  exchange_array_.Reset();
  lane_array_.Reset();
  shared_.reset();
  key_text = {};
  value_text = {};
}

}  // namespace shim

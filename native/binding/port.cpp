#include "binding/port.h"

#include "net/system_memory.h"

namespace shim {
namespace {

template <class Layout>
Layout* layout_in(Napi::Int32Array array) {
  if (array.ByteLength() < sizeof(Layout)) throw Napi::RangeError::New(array.Env(), "Too small");
  return reinterpret_cast<Layout*>(array.Data());
}

}  // namespace

Napi::Value Port::open(std::shared_ptr<SharedProducer> shared, const Napi::Object& options) {
  const Napi::Env env = options.Env();
  const auto pending = options.Get("pending").As<Napi::Int32Array>();
  const auto ring_control = options.Get("ringControl").As<Napi::Int32Array>();
  const uint32_t notice_kinds = options.Get("noticeKinds").As<Napi::Number>();
  const auto on_wake = options.Get("onWake").As<Napi::Function>();

  auto* port = new Port;
  const auto owner =
      Napi::External<Port>::New(env, port, [](Napi::Env /*env*/, Port* done) { delete done; });
  port->pending_array_ = Napi::Persistent(pending);
  port->pending_ = layout_in<Pending>(pending);
  port->ring_control_array_ = Napi::Persistent(ring_control);
  port->ring_control_ = layout_in<RingControl>(ring_control);
  port->waker_ =
      new Waker(on_wake, [port] { port->update_keep_alive(); }, [port] { port->close(); });

  const Engine::Access producer(shared->engine);
  if (producer->context().settings.linger == 0) port->waker_->favour_latency();
  std::optional<HandleId> id;
  try {
    port->lender_ = std::make_shared<Lender>(env, *port->waker_);
    id = producer->open_handle(notice_kinds, [port, &core = *producer, &engine = shared->engine] {
      port->publish(core.handle_state(port->id_));
      port->waker_->wake();
      engine.notify_after_unlock(port->waker_->woken());
    });
    if (!id) throw Napi::RangeError::New(env, "A producer takes at most 65,536 handles");
  } catch (...) {
    port->waker_->close();
    throw;
  }
  port->id_ = *id;
  port->inbox_ = &producer->handle_state(*id).inbox;
  port->shared_ = shared;
  return owner;
}

Port& Port::of(const Napi::CallbackInfo& info) {
  Port* port = find(info.Env(), info[0]);
  if (port == nullptr) throw Napi::TypeError::New(info.Env(), "The handle has been destroyed");
  return *port;
}

void Port::publish(HandleState& state) const {
  state.inbox.announce(pending_->events);
  pending_->spent_slots.store(state.spent_slots.empty() ? 0 : 1, std::memory_order_relaxed);
}

void Port::set_awaited(bool awaited) {
  awaited_ = awaited;
  update_keep_alive();
}

void Port::set_waiting_sends(int64_t count) {
  Engine::Access(engine())->set_waiting_sends(id_, count);
  count > 0 ? waker_->keep_process_alive(true) : update_keep_alive();
}

void Port::use_ring(Napi::Uint8Array memory, int32_t ring_bytes) {
  if (memory.ByteLength() < Ring::memory_for(ring_bytes))
    throw Napi::RangeError::New(memory.Env(), "Too small");
  auto array = Napi::Persistent(memory);
  const std::span bytes(memory.Data(), memory.ByteLength());
  Engine::Access(engine())->use_ring(id_, {ring_control_, bytes.data(), ring_bytes});
  // The garbage collector would free the old ring too, but it does not run in an idle process.
  discard_pages(std::exchange(ring_memory_, bytes));
  ring_array_ = std::move(array);
}

// Like a pending write, an undelivered message keeps the process alive, and so does the wake that
// brings its report.
void Port::update_keep_alive() {
  if (shared_->is_adopter()) return;
  // Counting the messages would end the lease. The core wakes the handle once its leases are over.
  if (awaited_ || ring_control_->tail != 0) return waker_->keep_process_alive(true);
  const Engine::Access producer(engine());
  // The IO thread releases the lock between settling a batch and waking the handles. Without this
  // wake, the process could exit with a report unserved.
  producer->wake_handles();
  const HandleState& state = producer->handle_state(id_);
  const bool report_due = state.unserved.messages > 0 && waker_->callback_due();
  waker_->keep_process_alive(unsettled(*producer) + state.waiting_sends > 0 || report_due);
}

void Port::close() {
  if (!shared_) return;
  if (id_ == kOwner) {
    shared_->drain_at_thread_exit();
    shared_->shut_down(true);
  }
  unpacked.clear();
  topic_pins.clear();
  Engine::Access(engine())->close_handle(id_);
  lender_->close();
  waker_->close();
  pending_array_.Reset();
  ring_control_array_.Reset();
  discard_pages(std::exchange(ring_memory_, {}));
  ring_array_.Reset();
  shared_.reset();
}

}  // namespace shim

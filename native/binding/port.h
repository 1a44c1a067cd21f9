#pragma once

#include <napi.h>

#include "binding/lender.h"
#include "binding/shared_producer.h"
#include "binding/waker.h"

namespace shim {

// Connects one JavaScript handle to a producer. The handle's thread owns the port.
class Port {
 public:
  // `options` is `PortOptions` of `lib/binding/addon.ts`. The value that it returns owns the port.
  static Napi::Value open(std::shared_ptr<SharedProducer> shared, const Napi::Object& options);

  // The first argument's port. Throws if it is closed.
  static Port& of(const Napi::CallbackInfo& info);

  // Null if the port is closed.
  static Port* find(napi_env env, napi_value value) {
    void* port = nullptr;
    napi_get_value_external(env, value, &port);
    return port != nullptr && static_cast<Port*>(port)->shared_ ? static_cast<Port*>(port)
                                                                : nullptr;
  }

  Port() = default;
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port() { close(); }

  HandleId id() const { return id_; }
  SharedProducer& shared() const { return *shared_; }
  Engine& engine() const { return shared_->engine; }
  RingControl& ring_control() const { return *ring_control_; }
  Inbox& inbox() const { return *inbox_; }
  Waker& waker() const { return *waker_; }
  Lender& lender() const { return *lender_; }

  // How many messages `flush` waits for: every handle's for the owner, and otherwise the handle's
  // own.
  int64_t unsettled(const Producer& producer) const {
    const Handles& handles = producer.context().handles;
    return (id_ == kOwner ? handles.unsettled() : handles[id_].unsettled).messages;
  }

  // Has the core use this memory for the handle's ring, and frees the previous memory.
  void use_ring(Napi::Uint8Array memory, int32_t ring_bytes);

  // Updates the `Pending` counts that JavaScript reads. Call under the producer's lock, after a
  // change to the handle's state.
  void publish(HandleState& state) const;

  // While something is awaited, the process stays alive.
  void set_awaited(bool awaited);

  // Tells the core how many sends wait for room. Waiting sends also keep the process alive.
  void set_waiting_sends(int64_t count);

  void close();

  // Reports that have left the inbox, and wait here until JavaScript has memory for their pack.
  std::vector<Report> unpacked;
  // Keeps the last pack's topics from being freed, so that JavaScript can still look them up.
  std::vector<std::shared_ptr<void>> topic_pins;

 private:
  void update_keep_alive();

  std::shared_ptr<SharedProducer> shared_;
  HandleId id_ = kOwner;
  Napi::Reference<Napi::Int32Array> pending_array_;
  Pending* pending_ = nullptr;
  Napi::Reference<Napi::Int32Array> ring_control_array_;
  RingControl* ring_control_ = nullptr;
  Napi::Reference<Napi::Uint8Array> ring_array_;
  std::span<uint8_t> ring_memory_;
  Inbox* inbox_ = nullptr;
  Waker* waker_ = nullptr;
  std::shared_ptr<Lender> lender_;
  bool awaited_ = false;
};

}  // namespace shim

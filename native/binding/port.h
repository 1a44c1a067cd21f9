#pragma once

#include <napi.h>

#include "binding/shared_producer.h"
#include "binding/waker.h"

namespace shim {

// Numbers cross here rather than as arguments, each of which would cost a Node-API call. It is the
// memory of a typed array that the TypeScript layer keeps to itself; `lib/binding/layout.ts`
// mirrors it.
struct Exchange {
  // Stand for lengths.
  static constexpr int32_t kNull = -1;
  static constexpr int32_t kText = -2;

  // JavaScript writes these before `produce`.
  double token;
  double timestamp_ms;  // 0 is now.
  int32_t topic;
  int32_t partition;
  int32_t ticket_flags;
  int32_t value_length;
  int32_t key_length;
  int32_t header_count;
  int32_t header_bytes;
  int32_t result;

  // Any thread writes these, under the producer's lock, so that an idle poll needs no native call.
  std::atomic<int32_t> events;
  std::atomic<int32_t> spent_slots;
};
static_assert(sizeof(Exchange) == 56);

// One JavaScript handle's end of a producer. Its thread owns it.
class Port {
 public:
  // `options` is `PortOptions` of `lib/binding/addon.ts`. The value that it returns owns the port.
  static Napi::Value open(std::shared_ptr<SharedProducer> shared, const Napi::Object& options);

  // The first argument's port. Throws if it is closed.
  static Port& of(const Napi::CallbackInfo& info);

  // Null if it is closed.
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
  Exchange& exchange() const { return *exchange_; }
  LaneMemory& lane() const { return *lane_; }
  Inbox& inbox() const { return *inbox_; }
  Waker& waker() const { return *waker_; }

  // What `flush` waits for: the owner answers for every handle's messages, others for their own.
  int64_t unsettled(Mailboxes& mailboxes) const {
    return (id_ == kOwner ? mailboxes.unsettled() : mailboxes[id_].unsettled).messages;
  }

  // Call under the producer's lock, after a change to the mailbox.
  void publish(Mailbox& mailbox) const;

  // While something is awaited, the process stays alive.
  void set_awaited(bool awaited);
  void set_waiting_sends(int64_t count);

  void close();

  // Which transaction this handle has asked to commit, until it has had an answer.
  std::optional<int64_t> unanswered_commit;

  // Where strings become UTF-8.
  Buffer key_text;
  Buffer value_text;

 private:
  void update_keep_alive();

  std::shared_ptr<SharedProducer> shared_;
  HandleId id_ = kOwner;
  Napi::Reference<Napi::Int32Array> exchange_array_;
  Exchange* exchange_ = nullptr;
  Napi::Reference<Napi::Int32Array> lane_array_;
  LaneMemory* lane_ = nullptr;
  Inbox* inbox_ = nullptr;
  Waker* waker_ = nullptr;
  bool awaited_ = false;
  int64_t waiting_sends_ = 0;
};

}  // namespace shim

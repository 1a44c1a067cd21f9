#pragma once

#include "producer/spool/feeder.h"
#include "producer/state/spool_hooks.h"

namespace shim::spool {

// Keeps every message on the disk from before it is accepted until it has settled.
//
// A message goes to the queue as well if that has room and none waits on the disk ahead of it.
// Otherwise the `Feeder` reads it back in its turn, as it does those of an earlier producer.
class Spool final : public SpoolHooks {
 public:
  Spool(const Host& host, Contents contents);

  // The handle's next message has this opaque, though its ticket names a slot.
  void note_opaque(HandleId handle, std::optional<double> opaque) { opaques_[handle] = opaque; }
  std::string errno_name() const { return store_.errno_name(); }

  bool has_backlog() const { return !feeder_.is_empty(); }
  bool has_work() const { return feeder_.has_work(); }
  void feed() { feeder_.feed(); }
  void purge();

  // The producer will send no more, so what is only on the disk stops counting.
  void let_go();

  // Says what stays, syncs, and gives the directory up. The driver must have stopped.
  void close(bool is_intact) noexcept;

  Code refusal(const Record& record, bool needs_room) const override;
  Code submit(Arrival& arrival, int64_t wall_clock_ms, bool& accepted) override;
  int32_t late_partition(const Topic& topic, const Message& message) const override;
  bool is_inherited(const Batch& batch) const override {
    return batch.serials.front() < feeder_.first_own();
  }
  bool may_send(const Partition& partition, Batch& batch) override;
  bool is_recognisable(const Partition& partition, const BatchNumber& number) const override;
  void may_repeat(const Batch& batch) override;
  Code settle(Batch& batch, Code error) override;

 private:
  void announce();
  std::optional<double> opaque_of(const Ticket& ticket);
  bool stays(const Batch& batch, Code error);
  void log_repeats();

  const Host host_;
  ProducerContext& context_;
  Store store_;
  Feeder feeder_{host_, store_};
  std::map<HandleId, std::optional<double>> opaques_;
  Serial doubtful_until_ = feeder_.first_own();  // One before this may be in the log unbeknown.
  int64_t repeats_ = 0;
  Timer repeats_timer_{context_.timers, [this] { log_repeats(); }};
};

}  // namespace shim::spool

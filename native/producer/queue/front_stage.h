#pragma once

#include "producer/state/journal.h"
#include "producer/state/spool_summary.h"

namespace shim {

struct Arrival;

// What stands ahead of the queue. This base class is a producer without a spool, where nothing
// does.
class FrontStage : public Journal {
 public:
  // These two take the place of the queue's limits and of `Intake::place`, if `keeps_messages`.
  // `accepted` is set as soon as the message is stored, also if `submit` then throws. After
  // `LocalInProgress`, run `blocking_work` without the producer's lock, and submit again.
  virtual Code refusal(const Record& /*record*/, bool /*needs_room*/) const {
    return Code::NoError;
  }
  virtual Code submit(Arrival& /*arrival*/, int64_t /*wall_clock_ms*/, bool& /*accepted*/) {
    return Code::LocalState;
  }
  virtual std::function<void()> blocking_work() const {
    return [] {};
  }

  // The handle's next message has this opaque, though its ticket names a slot.
  virtual void note_opaque(HandleId /*handle*/, std::optional<double> /*opaque*/) {}

  // The cause of the last `LocalFs`.
  virtual std::string errno_name() const { return ""; }

  // Of the handle's unsettled messages.
  virtual int64_t count_only_on_disk(HandleId /*handle*/) const { return 0; }

  virtual std::string directory() const { return ""; }
  virtual SpoolSummary summary() const { return {}; }

  // Of the unsettled messages, those that earlier producers accepted.
  virtual int64_t count_inherited() const { return 0; }

  // Has all that is stored so far synced without delay, and gives the number for `sync_result`.
  // That is empty until the sync has ended, and then the handles are woken.
  virtual uint64_t request_sync() { return 0; }
  virtual std::optional<Code> sync_result(uint64_t /*sync*/) const {
    return Code::LocalNotConfigured;
  }

  // `feed` does a slice of the work, so that sockets and handles get their turn.
  virtual bool has_work() const { return false; }
  virtual void feed() {}

  // The cluster has described or rejected the topic, or a handle has opened it.
  virtual void topic_changed(const Topic& /*topic*/) {}

  // Whether `undecided_chunk` may yet give a chunk. That and `decide` are as in `Intake`.
  virtual bool may_ask_partitioner() const { return false; }
  virtual const WaitingChunk* undecided_chunk(HandleId /*handle*/) const { return nullptr; }
  virtual void decide(HandleId /*handle*/, const Topic& /*topic*/, uint32_t /*serial*/,
                      std::span<const int32_t> /*partitions*/) {}

  virtual void purge() {}

  // The producer will send no more, so what is only on the disk stops counting.
  virtual void stop_sending() {}

  // Says what stays, syncs, and gives the directory up. The driver must have stopped.
  virtual void close(bool /*is_intact*/) noexcept {}

  virtual void check_invariants() const {}
};

}  // namespace shim

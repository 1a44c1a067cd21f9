#pragma once

#include "producer/queue/intake.h"
#include "producer/queue/pace.h"

namespace shim {

// Memory that one handle shares with the core. `lib/binding/ring.ts` writes it.
//
// The memory starts with room for one entry, which is used without a lease. The ring follows, with
// a size (`bytes`) that is a power of two or 0. After the ring comes room for an entry to run past
// the ring's end. Positions only grow during a lease.
struct Ring {
  static size_t memory_for(int32_t bytes) {
    return static_cast<size_t>(bytes == 0 ? Entry::kSlotBytes : bytes + 2 * Entry::kSlotBytes);
  }

  RingControl* control = nullptr;
  const uint8_t* memory = nullptr;
  int32_t bytes = 0;

  const uint8_t* at(int32_t position) const {
    return memory + Entry::kSlotBytes + (position & (bytes - 1));
  }
};

// Content that is too large for an entry.
struct LargeContent {
  Record record;
  LoanPtr loan;  // Set if the core may keep the value as a loan, in place of a copy.
};

// Sets the record's headers from an entry's form of them: a count, and then the headers.
void set_headers(Record& record, Bytes count_and_headers);

// Every message enters the core here: its handle writes an entry, and then calls `submit`.
//
// In a burst, or at a steady rate, one handle gets a lease: permission to add entries without
// calling `submit`. The driver then calls `sweep`, which moves entries into batches while the
// handle goes on writing. Two rules hide the lease from callers. Any call that could see the queue
// ends the lease first. And any change that could refuse a message ends the lease before a handle
// can learn of that change.
class Rings {
 public:
  Rings(ProducerContext& context, Topics& topics, Intake& intake, Sender& sender);

  // The memory must last until the next `use` or `forget`.
  void use(HandleId handle, Ring ring);
  void forget(HandleId handle);

  // Accepts or refuses the entry at `submitted_at`. Large content is passed apart from the entry.
  // `accepted` is set as soon as the message is queued, also if the call then throws.
  Code submit(HandleId handle, const LargeContent* large, int64_t wall_clock_ms, bool& accepted);

  // Queues what the leased ring holds, and extends the lease if the pace has not changed.
  void sweep();
  Instant next_sweep() const { return next_sweep_; }
  bool is_leased() const { return is_leased_; }
  void end_lease() {
    if (is_leased_) take(leased_ring().control->tail.exchange(0), true);
  }
  void end_lease_if_broken() {
    if (is_leased_ && !lease_is_valid()) end_lease();
  }

  // After a failed allocation: ends the lease, and counts the entries that are left in the ring as
  // unsettled messages. Allocates nothing.
  void end_lease_at_breakdown() noexcept;
  // Moves the entries that were left in the ring to their topics' waiting records. If the call
  // throws, the next call resumes.
  void unload_after_breakdown();

  void check_invariants() const;

 private:
  struct HandleRing : Ring {
    Instant leased_at = 0;
    bool outgrown = false;
  };

  HandleRing& leased_ring() { return rings_[leaseholder_]; }
  const HandleRing& leased_ring() const { return rings_[leaseholder_]; }
  const uint8_t* read(const uint8_t* at, HandleId sender, Arrival& arrival) const;
  int32_t read_leased(int32_t position, Arrival& arrival);
  void take(int32_t tail, bool last);
  Pace::Kind pace() const { return pace_.kind(context_.now, intake_.batch_filled_at()); }
  Instant plan_sweep(Pace::Kind pace);
  void offer_lease(HandleId handle);
  bool lease_is_valid() const;
  bool extend();
  void shrink_idle();

  ProducerContext& context_;
  Topics& topics_;
  Intake& intake_;
  Sender& sender_;
  Pace pace_;
  Instant next_sweep_ = kNever;
  std::vector<HandleRing> rings_;  // By handle.
  Timer shrink_timer_;

  bool is_leased_ = false;
  HandleId leaseholder_ = kOwner;
  Pace::Kind leased_for_ = Pace::Kind::Burst;
  int32_t head_ = 0;   // The first entry that is not queued yet.
  int32_t tail_ = 0;   // The end of the entries that the core has seen.
  int32_t taken_ = 0;  // How many entries of this lease came before `head_`.
};

}  // namespace shim

#pragma once

#include "simulator/scenario.h"
#include "simulator/world.h"

namespace shim::sim {

// The producer's user. It works in rounds, each a transaction if the scenario has those: at random
// while the faults last, and then until one round has reached every partition.
class Application {
 public:
  Application(World& world, const Scenario& scenario, uint64_t seed);

  // A round has succeeded since the faults ended, or the producer has raised a fatal error.
  bool finished() const { return step_ == Step::Finished; }

  // Throws unless each transaction is wholly visible or wholly absent, as its user was told.
  void check_transactions(const std::vector<Log>& logs) const;

  int64_t rounds_committed() const;

 private:
  enum class Step : uint8_t { Init, Pause, Fill, Offsets, Commit, Abort, Await, Finished };
  enum class Verdict : uint8_t { NotCommitted, Committed, Unknown };

  struct Round {
    size_t first_message = 0;
    bool final = false;
    bool has_offsets = false;
    Verdict verdict = Verdict::NotCommitted;
  };

  void resume();
  void begin_round();
  void burst(int32_t bursts_left);
  void probe();
  bool produce(size_t topic, const Ledger::Draft& draft);
  void end_filling();
  void end_round(bool succeeded);
  TransactionCalls::Answer ask(TransactionCall call, TxnOffsetCommitRequest offsets = {});
  void give_up_call();
  Topic& open_topic(size_t topic);
  void close_a_topic();
  bool passed(const TransactionCalls::Answer& answer);
  void commit();

  World& world_;
  const Scenario& scenario_;
  Dice dice_;
  std::optional<TransactionCall> call_;  // In progress.
  std::vector<Topic*> topics_;           // Null while closed.
  std::map<size_t, int32_t> indexes_;    // As each was last opened.
  HandleId second_handle_;
  Instant heals_at_;
  Micros pause_max_;
  Step step_ = Step::Init;
  std::vector<Round> rounds_;
};

}  // namespace shim::sim

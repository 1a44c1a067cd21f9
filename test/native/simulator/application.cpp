#include "simulator/application.h"

#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

using Kind = TransactionResult::Kind;
using Call = TransactionCall;

// Each round commits an offset for a partition of its own, so that it can be told from the rest.
mock::TopicPartition input_of(size_t round) { return {"input", static_cast<int32_t>(round)}; }

}  // namespace

Application::Application(World& world, const Scenario& scenario, uint64_t seed)
    : world_(world),
      scenario_(scenario),
      dice_(seed),
      second_handle_(world.open_handle()),
      heals_at_(world.now() + scenario.duration),
      pause_max_(scenario.duration / 4) {
  topics_.resize(scenario.topics.size());
  world.on_wake = [this] { resume(); };
  resume();
}

// Repeats the call that it is waiting on.
void Application::resume() {
  switch (step_) {
    case Step::Init:
      if (!scenario_.transactional() || passed(ask(Call::Init))) begin_round();
      break;
    case Step::Offsets:
      if (!passed(ask(Call::SendOffsets))) break;
      step_ = Step::Commit;
      [[fallthrough]];
    case Step::Commit:
      return commit();
    case Step::Abort:
      if (passed(ask(Call::Abort))) end_round(false);
      break;
    case Step::Await:
      if (world_.ledger.unreported() == 0) {
        end_round(world_.ledger.all_delivered(rounds_.back().first_message));
      }
      break;
    default:
      break;
  }
}

// Goes on with the call in progress, or starts it. Its caller is sometimes careless.
TransactionCalls::Answer Application::ask(TransactionCall call, TxnOffsetCommitRequest offsets) {
  TransactionCalls& calls = world_.call().transactions();
  if (call_ != call) {
    give_up_call();
    require(!calls.start(kOwner, call, std::move(offsets)), "A call found a conflict with none");
    call_ = call;
  } else if (dice_.one_in(8)) {
    require(calls.start(second_handle_, Call::Abort).has_value(), "Two calls were in progress");
  }
  TransactionCalls::Answer answer;
  try {
    answer = samples::fallibly([&] { return calls.ask(); });
  } catch (const std::bad_alloc&) {
    world_.producer.handle_out_of_memory();
    world_.timeline.after(0, [this] { resume(); });  // The call threw, and is made again.
  }
  if (answer && dice_.one_in(8)) {
    world_.trace("USER repeats a call whose callback threw");
    calls.end(kOwner, false);
    calls.start(kOwner, call);
    answer = calls.ask();
  }
  if (answer || dice_.one_in(8)) {
    calls.end(kOwner, answer.has_value());
    call_.reset();
  }
  return answer;
}

void Application::give_up_call() {
  if (std::exchange(call_, std::nullopt)) world_.call().transactions().end(kOwner, false);
}

// False while the call waits, and when its failure has changed the step.
bool Application::passed(const TransactionCalls::Answer& answer) {
  if (!answer) return false;
  if (!answer->failure) return true;
  world_.trace("USER is told: " + answer->failure.text);
  if (answer->kind == Kind::Fatal) {
    const bool unknown =
        answer->failure.text.ends_with("unknown") || world_.producer.has_broken_down();
    if (unknown && step_ == Step::Commit) rounds_.back().verdict = Verdict::Unknown;
    step_ = Step::Finished;
    return false;
  }
  // Only a deadly scenario has the coordinator refuse an abort.
  require(answer->kind == Kind::RequiresAbort && (step_ != Step::Abort || scenario_.deadly),
          "A valid call was refused");
  require(!scenario_.forgiving || scenario_.late_requests, "Retriable faults forced an abort");
  step_ = Step::Abort;
  resume();
  return false;
}

void Application::begin_round() {
  if (world_.producer.context().fatal) {
    step_ = Step::Finished;
    return;
  }
  world_.trace("USER begins round " + std::to_string(rounds_.size()));
  rounds_.push_back({world_.ledger.size(), world_.now() > heals_at_});
  step_ = Step::Fill;
  if (scenario_.transactional() && !passed(ask(Call::Begin))) {
    step_ = Step::Finished;
    return require(world_.producer.has_broken_down(), "Begin was refused");
  }
  rounds_.back().final ? probe() : burst(dice_.between(0, 4));
}

Topic& Application::open_topic(size_t topic) {
  // A plan's settings never change, so their revision stays 0.
  if (indexes_.contains(topic) && world_.call_keeping_lease().reopen_topic(indexes_[topic], 0))
    return world_.producer.topics()[indexes_[topic]];
  const Scenario::TopicPlan& plan = scenario_.topics[topic];
  Topic& opened = world_.call().open_topic(plan.name, plan.settings);
  indexes_[topic] = opened.index;
  return opened;
}

bool Application::produce(size_t topic, const Ledger::Draft& draft) {
  if (topics_[topic] == nullptr) topics_[topic] = &open_topic(topic);
  return world_.ledger.produce(world_.producer, *topics_[topic], draft) == Code::NoError;
}

void Application::close_a_topic() {
  Topic*& topic = topics_[static_cast<size_t>(dice_.between(0, std::ssize(topics_) - 1))];
  if (topic != nullptr)
    world_.call_keeping_lease().close_topic(std::exchange(topic, nullptr)->index);
}

void Application::burst(int32_t bursts_left) {
  if (bursts_left == 0) return end_filling();
  const bool takes_turns = dice_.one_in(2);
  for (int32_t count = dice_.pick({1, 2, 4, 10, 20}); count > 0; count--) {
    const auto topic = static_cast<size_t>(dice_.between(0, std::ssize(topics_) - 1));
    const int32_t partition = dice_.between(-1, scenario_.topics[topic].partition_count - 1);
    const size_t padding = dice_.one_in(100) ? 9000 : dice_.pick<size_t>({0, 0, 30, 30, 200});
    produce(topic, {partition, padding, takes_turns && dice_.one_in(3) ? second_handle_ : kOwner,
                    partition >= 0 && dice_.one_in(40), padding >= 200 && count % 2 == 0});
    if (scenario_.pauses && world_.now() < heals_at_ && dice_.one_in(30))
      world_.pause(dice_.between(0, 2 * kSecond));
  }
  if (dice_.one_in(8)) samples::fallibly([this] { world_.call().expedite(); });
  if (dice_.one_in(6)) close_a_topic();
  // Soon enough, at times, to find the lease still open.
  const Micros gap = dice_.span(dice_.one_in(3) ? 2 * kMillisecond : pause_max_);
  world_.timeline.after(gap, [this, bursts_left] { burst(bursts_left - 1); });
}

void Application::probe() {
  for (size_t topic = 0; topic < topics_.size(); topic++) {
    for (int32_t index = 0; index < scenario_.topics[topic].partition_count; index++) {
      if (!produce(topic, {index})) rounds_.back().final = false;
    }
  }
  end_filling();
}

void Application::end_filling() {
  Round& round = rounds_.back();
  if (!scenario_.transactional()) {
    if (!round.final) return end_round(false);
    step_ = Step::Await;
    return resume();
  }
  step_ = round.final || !dice_.one_in(4) ? Step::Commit : Step::Abort;
  if (dice_.one_in(2)) {
    const auto [name, index] = input_of(rounds_.size() - 1);
    TxnOffsetCommitRequest request{.group_id = "group", .topics = {{name, {{index, 1}}}}};
    round.has_offsets = true;
    if (const auto refusal = ask(Call::SendOffsets, std::move(request))) {
      step_ = Step::Offsets;
      passed(refusal);
      return;
    }
    if (step_ == Step::Commit && dice_.one_in(2)) step_ = Step::Offsets;
  }
  if (dice_.one_in(2)) world_.call().expedite();
  world_.trace(step_ == Step::Abort ? "USER aborts" : "USER commits");
  resume();
}

void Application::commit() {
  if (passed(ask(Call::Commit))) {
    rounds_.back().verdict = Verdict::Committed;
    return end_round(true);
  }
  if (step_ != Step::Commit || rounds_.back().final || !dice_.one_in(20)) return;
  // The user loses patience. The producer must refuse this if the commit may have taken effect.
  world_.trace("USER tries to abort instead");
  const auto answer = ask(Call::Abort);
  if (answer && answer->failure.code == Code::LocalState) return;
  step_ = Step::Abort;
  if (passed(answer)) end_round(false);
}

void Application::end_round(bool succeeded) {
  if (succeeded && rounds_.back().final) {
    step_ = Step::Finished;
    return;
  }
  step_ = Step::Pause;
  if (dice_.one_in(3)) close_a_topic();
  const bool retrying = rounds_.size() > 1 && world_.now() > heals_at_ + kSecond;
  // A long rest lets closed topics be freed.
  const Micros rest = dice_.one_in(20) ? 8 * kSecond : dice_.span(pause_max_);
  world_.timeline.after(retrying ? kSecond : rest, [this] { begin_round(); });
}

int64_t Application::rounds_committed() const {
  return std::ranges::count(rounds_, Verdict::Committed, &Round::verdict);
}

void Application::check_transactions(const std::vector<Log>& logs) const {
  const std::vector<bool> visible = world_.ledger.committed(logs);
  for (size_t i = 0; i < rounds_.size(); i++) {
    const Round& round = rounds_[i];
    const size_t end = i + 1 < rounds_.size() ? rounds_[i + 1].first_message : visible.size();
    std::set<bool> seen;
    for (size_t id = round.first_message; id < end; id++) seen.insert(visible[id]);
    if (round.has_offsets) {
      seen.insert(world_.cluster.coordinator().committed_offset("group", input_of(i)).has_value());
    }
    if (round.verdict != Verdict::Unknown) seen.insert(round.verdict == Verdict::Committed);
    if (seen.size() > 1) {
      throw Violation("Transaction " + std::to_string(i) + " is torn, or not as its user was told");
    }
  }
}

}  // namespace shim::sim

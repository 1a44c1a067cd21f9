#pragma once

#include "producer/queue/front_stage.h"
#include "producer/spool/line_review.h"

namespace shim::spool {

// Keeps every message on the disk from before it is accepted until it leaves in one of three ways:
// a broker acknowledges it, its sender asks for that by a purge or a timeout, or it is set aside on
// the disk as failed. After any other error, a message waits.
class Spool final : public FrontStage {
 public:
  Spool(Context& context, std::unique_ptr<Outlet> outlet, Contents contents);

  Code refusal(const Record& record, bool needs_room) const override;
  Code submit(Arrival& arrival, int64_t wall_clock_ms, bool& accepted) override;
  std::function<void()> blocking_work() const override { return store_.file_preparation(); }
  void note_opaque(HandleId handle, std::optional<double> opaque) override {
    opaques_[handle] = opaque;
  }
  std::string errno_name() const override { return store_.errno_name(); }
  int64_t count_only_on_disk(HandleId handle) const override {
    return replay_.unqueued.count_of_handle(handle);
  }
  std::string directory() const override { return path_; }
  SpoolSummary summary() const override { return replay_.summary(); }
  int64_t count_inherited() const override { return replay_.meter.count_inherited(); }
  uint64_t request_sync() override { return store_.request_sync(); }
  std::optional<Code> sync_result(uint64_t sync) const override { return store_.sync_result(sync); }
  bool has_work() const override { return !context_.fatal && replay_.has_work(); }
  void feed() override;
  void topic_changed(const Topic& topic) override;
  bool may_ask_partitioner() const override;
  const WaitingChunk* undecided_chunk(HandleId handle) const override;
  void decide(HandleId handle, const Topic& topic, uint32_t serial,
              std::span<const int32_t> partitions) override;
  void purge() override;
  void stop_sending() override;
  void close(bool is_intact) noexcept override;
  void check_invariants() const override;

  bool keeps_messages() const override { return true; }
  bool keeps(const Partition& partition, const Failure& refusal) override;
  bool may_send(const Partition& partition, Batch& batch) override;
  bool is_recognisable(const Topic& topic, const BatchNumber& number) const override {
    return replay_.recovered.is_recognisable(topic, number);
  }
  bool announce_repeat(const Batch& batch) override;
  std::optional<Code> settle(Batch& batch, Code error) override;

 private:
  void log_backlog();
  bool has_ended() const { return context_.fatal || outlet_->is_shut_down(); }
  Code ending_error() const {
    return outlet_->is_shut_down() ? Code::LocalDestroy : Code::LocalFatal;
  }
  void update_own_settings(SpooledTopic& topic) const;
  bool has_room_for_slot(const Message& message) const;
  void free_slots(const Batch& batch);
  void copy_opaque(const Ticket& ticket, std::optional<double>& opaque) const;
  Code keep_for_next_producer(Batch& batch) const;
  void take_back(const Batch& batch, Code error);
  std::string describe_what_stays() const;

  Context& context_;
  const std::unique_ptr<Outlet> outlet_;
  Store store_;
  const std::string path_ = store_.contents().disk->path_of("");
  Replay replay_{context_, store_, *outlet_};
  Notices notices_{context_, *outlet_, replay_.lines, path_};
  LineReview review_{context_, store_, *outlet_, replay_, notices_};
  std::map<HandleId, std::optional<double>> opaques_;
  Load with_slots_;             // The unsettled messages that hold a slot in JavaScript.
  StoredMessage being_stored_;  // Reused, as clearing a new one for each message is slow.
  bool has_stopped_sending_ = false;
};

}  // namespace shim::spool

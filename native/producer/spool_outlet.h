#pragma once

#include "producer/queue/intake.h"
#include "producer/queue/topic_lifetimes.h"
#include "producer/send/timeout_causes.h"
#include "producer/spool/outlet.h"

namespace shim {

// Joins a spool to the parts of the producer behind it.
class SpoolOutlet final : public spool::Outlet {
 public:
  struct Parts {
    ProducerContext& context;
    TopicLifetimes& topic_lifetimes;
    Metadata& metadata;
    Session& session;
    PartitionQueues& queues;
    Sender& sender;
    Intake& intake;
    const TimeoutCauses& timeout_causes;
  };

  explicit SpoolOutlet(const Parts& parts) : parts_(parts), handles_(parts.context.handles) {}

  Topic& retain_topic(const std::string& name) override;
  void release_topic(Topic& topic) override { parts_.topic_lifetimes.release_from_spool(topic); }
  void refresh_topic(Topic& topic) override { parts_.metadata.refresh(topic); }
  int32_t choose_partition(Topic& topic, Field key) override {
    return parts_.intake.choose_partition(topic, key);
  }
  void use_settings(Topic& topic, int32_t partition, const SendSettings& settings) override {
    topic.find_partition(partition)->spooled_settings = settings;
  }
  void enqueue(Topic& topic, const Message& message, bool& is_queued) override {
    parts_.intake.place(*topic.find_partition(message.partition), message, is_queued);
  }
  void enqueue(Topic& topic, const BatchPtr& batch) override;
  BatchPtr start_batch(const Topic& topic, const Message& first) override {
    return parts_.queues.start(topic, first);
  }
  void fail(const BatchPtr& batch, Code error) override { parts_.queues.report(batch, error); }
  void recall(Topic& topic, int32_t index, Recall which) override;
  void expedite() override { parts_.sender.expedite(); }
  void resume() override { parts_.session.on_resume(); }

  void count(HandleId handle, Load load) override { handles_.admit(handle, load); }
  Load unserved_reports() const override;
  bool is_open(HandleId handle) const override { return handles_[handle].open; }
  bool is_draining(HandleId handle) const override;
  bool is_shut_down() const override { return parts_.context.ending.is_shut_down(); }

  std::string wait_reason(const Topic& topic, int32_t partition) const override {
    return parts_.timeout_causes.of_partition(topic, partition);
  }
  const std::string& cluster_id() const override {
    const NullableString& id = parts_.metadata.cluster_id();
    return id ? *id : no_id_;
  }
  int64_t producer_id() const override { return parts_.session.identity().id; }

 private:
  const Parts parts_;
  Handles& handles_;
  const std::string no_id_;
};

}  // namespace shim

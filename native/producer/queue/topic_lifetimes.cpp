#include "producer/queue/topic_lifetimes.h"

namespace shim {
namespace {

constexpr Micros kGraceMin = 100 * kMillisecond;
constexpr Micros kGraceMax = 30 * kSecond;

// A new epoch stops pipelining for a round trip, so it is requested only once closed topics have
// more than this many partitions that are numbered under the current epoch.
constexpr size_t kNumberedPartitionsMax = 2048;

bool has_paused_partition(const Topic& topic) {
  return std::ranges::any_of(topic.partitions, [](const auto& one) { return one->paused; });
}

// Such a topic must not be freed. If opened again it would start at sequence 0, and a broker would
// acknowledge its batches as duplicates without storing them.
bool is_numbered_under(ProducerIdentity identity, const Topic& topic) {
  return identity.valid() && std::ranges::any_of(topic.partitions, [&](const auto& one) {
           return one->sequencing.identity == identity;
         });
}

}  // namespace

TopicLifetimes::TopicLifetimes(Context& context, Topics& topics, Metadata& metadata,
                               Session& session, Sender& sender)
    : context_(context),
      topics_(topics),
      metadata_(metadata),
      session_(session),
      sender_(sender),
      grace_(std::clamp(context.settings.metadata_interval, kGraceMin, kGraceMax)),
      timer_(context.timers, [this] { free_unused(); }) {}

Topic& TopicLifetimes::open(const std::string& name, const TopicSettings& settings,
                            bool for_message) {
  const Settings& limits = context_.settings;
  const bool is_new = topics_.find(name) == nullptr;
  Topic& topic =
      topics_.open(name, settings, std::min(limits.batch_bytes_max, limits.message_bytes_max));
  topic.tally.opened_at = std::min(topic.tally.opened_at, context_.now);
  if (for_message && is_new) {
    topic.users++;
  } else {
    add_user(topic);
  }
  return topic;
}

bool TopicLifetimes::reopen(int32_t index, int64_t settings_revision) {
  Topic* topic = topics_.find(index);
  if (topic == nullptr || topic->settings_revision != settings_revision) return false;
  add_user(*topic);
  return true;
}

void TopicLifetimes::add_user(Topic& topic) {
  if (++topic.users == 1) metadata_.refresh(topic);
}

void TopicLifetimes::close(Topic& topic) {
  if (--topic.users == 0) begin_grace(topic);
}

Topic& TopicLifetimes::retain_for_spool(const std::string& name) {
  Topic* topic = topics_.find(name);
  if (topic == nullptr) {
    topic = &open(name, context_.settings.spool.topic, true);
    topic->users--;
  }
  const bool needs_metadata = topic->users == 0 || topic->partition_count == 0;
  if (!std::exchange(topic->is_spooled, true) && needs_metadata) metadata_.refresh(*topic);
  return *topic;
}

void TopicLifetimes::release_from_spool(Topic& topic) {
  topic.is_spooled = false;
  if (topic.users == 0) begin_grace(topic);
}

void TopicLifetimes::begin_grace(Topic& topic) {
  topic.closed_at = context_.now;
  timer_.set_no_later_than(context_.now + grace_);
}

void TopicLifetimes::free_unused() {
  std::set<const Topic*> unused;
  size_t numbered_partitions = 0;
  bool look_again = false;
  for (const auto& topic : topics_.all()) {
    if (topic->users > 0 || topic->is_spooled || has_paused_partition(*topic)) continue;
    if (topic->pin.use_count() > 1 || context_.now < topic->closed_at + grace_) {
      look_again = true;
    } else if (is_numbered_under(session_.identity(), *topic)) {
      numbered_partitions += topic->partitions.size();
    } else {
      unused.insert(topic.get());
      metadata_.forget(*topic);
    }
  }
  sender_.forget(unused);
  topics_.remove(unused);
  if (numbered_partitions > kNumberedPartitionsMax) {
    session_.retire_identity();
    look_again = true;
  }
  if (look_again) timer_.set(context_.now + grace_ / 2);
}

}  // namespace shim

// What differs between the requests that `TopicAdmin` carries.
#pragma once

#include "cluster/metadata.h"
#include "protocol/admin_messages.h"

namespace shim::admin {

inline constexpr size_t kRequestBytesMax = 4'000'000;
inline constexpr size_t kTextBytesMax = INT16_MAX;

inline bool has_long_text(const auto& topic) { return topic.name.size() > kTextBytesMax; }

inline bool has_long_text(const NewTopic& topic) {
  return topic.name.size() > kTextBytesMax ||
         std::ranges::any_of(topic.configs, [](const TopicConfig& config) {
           return config.name.size() > kTextBytesMax ||
                  (config.value && config.value->size() > kTextBytesMax);
         });
}

// Why no broker could take the request. Empty if the request is valid.
template <class Message>
std::string invalid_reason(Message& message) {
  if (message.topics.empty()) return "The request names no topic";
  if (std::ranges::any_of(message.topics, [](const auto& topic) { return has_long_text(topic); }))
    return "A topic's name or property is longer than " + std::to_string(kTextBytesMax) + " bytes";
  Buffer bytes;
  Writer(bytes, Message::kApi.version_min, false)(message);
  if (bytes.size() <= kRequestBytesMax) return "";
  return "The request is larger than " + std::to_string(kRequestBytesMax) + " bytes";
}

// Why a broker that speaks this version cannot carry out the request. Empty if the broker can.
inline std::string unsupported_reason(const auto& /*message*/, int16_t /*version*/) { return ""; }

inline std::string unsupported_reason(const CreateTopicsRequest& message, int16_t version) {
  const auto needs_default = [](const NewTopic& topic) {
    return topic.assignments.empty() &&
           (topic.partition_count == kUnspecifiedCount || topic.replica_count == kUnspecifiedCount);
  };
  if (version >= kBrokerDefaultsFromVersion || std::ranges::none_of(message.topics, needs_default))
    return "";
  return "takes no -1 for the partitions or the replication factor: that needs Kafka 2.4 or later";
}

inline const char* release_needed_for(const Api& api) {
  return &api == &kCreatePartitions ? ": that needs Kafka 1.0 or later" : "";
}

// The error that a repeated request gets if the first attempt was carried out.
inline Code error_when_repeated(const Api& api) {
  if (&api == &kCreateTopics) return Code::TopicAlreadyExists;
  return &api == &kCreatePartitions ? Code::InvalidPartitions : Code::UnknownTopicOrPart;
}

// Each overload tells `Metadata` what an answer shows of its topic. A refusal can show that another
// client has just made the same change, and the caller will then produce as if the request had
// succeeded.
inline void update_metadata(Metadata& metadata, const CreateTopicsRequest& message,
                            const NewTopic& topic, const TopicOutcome& answer) {
  if (answer.error == Code::TopicAlreadyExists) metadata.expect(topic.name, {});
  if (answer.error != Code::NoError || message.validate_only) return;
  const auto count =
      std::max(topic.partition_count, static_cast<int32_t>(topic.assignments.size()));
  metadata.expect(topic.name, {.partition_count = count, .is_new = true, .id = answer.id});
}

inline void update_metadata(Metadata& metadata, const CreatePartitionsRequest& message,
                            const NewPartitions& topic, const TopicOutcome& answer) {
  if (answer.error == Code::InvalidPartitions) metadata.expect(topic.name, {});
  if (answer.error == Code::NoError && !message.validate_only)
    metadata.expect(topic.name, {.partition_count = topic.total_count});
}

// Asking about a deleted topic could create it again, so nothing is refreshed.
inline void update_metadata(Metadata& metadata, const DeleteTopicsRequest& /*message*/,
                            const TopicToDelete& topic, const TopicOutcome& answer) {
  if (answer.error == Code::NoError) metadata.expect_nothing(topic.name);
}

}  // namespace shim::admin

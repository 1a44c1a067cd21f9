// The properties that the producer logic honours. Their defaults and ranges live in the
// TypeScript property table, which fills every field.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "protocol/batch_header.h"
#include "protocol/wire.h"
#include "runtime/partitioner.h"
#include "runtime/random.h"
#include "runtime/sasl.h"

namespace shim {

// The contexts of the `debug` property for which the core writes log lines.
enum class Debug : uint8_t {
  Broker,
  Topic,
  Metadata,
  Message,
  Protocol,
  Security,
  Eos,
  Feature,
  Queue,
  Admin
};
inline constexpr std::array kDebugNames{"broker",   "topic", "metadata", "msg",   "protocol",
                                        "security", "eos",   "feature",  "queue", "admin"};

// `enable.idempotence`. Under `Auto`, batches are numbered wherever the topic's settings and the
// cluster allow, and no message fails because of a producer id or a sequence number.
enum class Idempotence : uint8_t { Off, Auto, On };

// When a handle gets a lease on its ring, and how large that is. No property sets these.
struct RingSettings {
  // With fewer between sweeps, the IO thread's wakes cost more than a lease saves.
  int64_t burst_messages = 128;
  int32_t bytes_min = 128 << 10;
  int32_t bytes_max = 4 << 20;  // A few milliseconds of a burst at full speed.
  // A rate is steady once messages have come in this many separate milliseconds, with no pause.
  int64_t steady_windows = 8;
};

struct TopicSettings {
  int16_t acks = 0;
  int32_t request_timeout_ms = 0;
  Micros message_timeout = 0;  // 0 is no limit.
  Partitioner partitioner = Partitioner::ConsistentRandom;
  Codec codec = Codec::None;
  int compression_level = 0;

  bool operator==(const TopicSettings&) const = default;
};

// All that a spool stores of how a message is to be sent.
struct SendSettings : TopicSettings {
  Idempotence idempotence = Idempotence::Off;
  size_t batch_bytes_max = 0;

  bool operator==(const SendSettings&) const = default;
};

struct SpoolSettings {
  size_t bytes_max = 0;  // 0 without a spool.
  Micros sync_interval = 0;
  size_t block_bytes = 4096;  // What a file's size is rounded up to. No property sets it.

  // For the messages of an earlier producer.
  TopicSettings topic;
  uint16_t report_flags = 0;
  bool has_default_partitioner = false;  // A callback, for a topic that no handle has opened.
  std::function<int64_t()> unix_ms = [] { return 0; };
};

struct Settings {
  std::string name;  // The handle's, for log lines.
  std::string client_id;
  std::string software_name;
  std::string software_version;

  int log_level = 0;
  uint32_t debug_contexts = 0;  // A bit for each Debug.
  bool print_logs = false;      // To standard error, for want of a callback.
  bool log_connection_close = false;
  Micros statistics_interval = 0;                            // 0 is never.
  std::function<int64_t()> unix_seconds = [] { return 0; };  // Never for a deadline.

  // The driver's clock. A sweep reads it after seeing a ring's entries, so no deadline is early.
  std::function<Instant()> clock = [] { return 0; };
  // Whether the system could allocate this much more memory.
  std::function<bool(size_t)> system_has = [](size_t /*bytes*/) { return true; };
  RingSettings ring;
  SpoolSettings spool;

  int64_t queue_messages_max = 0;
  int64_t queue_bytes_max = 0;
  size_t message_bytes_max = 0;
  size_t batch_bytes_max = 0;
  size_t batch_records_max = 0;
  Micros linger = 0;
  Micros sticky_linger = 0;
  Micros drain_timeout = 0;
  int64_t retries_max = 0;
  Backoff retry_backoff;

  size_t requests_in_flight_max = 0;
  size_t unwritten_requests_max = 0;
  Micros socket_timeout = 0;
  Micros connection_setup_timeout = 0;
  Micros api_versions_timeout = 0;
  Micros connection_idle_max = 0;  // 0 is no limit.
  Backoff reconnect_backoff;

  std::shared_ptr<SaslMechanism> sasl;  // Null without SASL.
  Login sasl_login;                     // The initial login. `Credentials` has the current login.
  Micros relogin_pause = 0;             // See TicketRenewal.

  Micros metadata_interval = 0;
  Backoff metadata_backoff;
  Micros topic_propagation_max = 0;
  bool auto_create_topics = false;
  bool rebootstrap = false;
  Micros rebootstrap_after = 0;  // 0 is never.

  Idempotence idempotence = Idempotence::Off;
  bool gapless = false;
  NullableString transactional_id;
  int32_t transaction_timeout_ms = 0;
};

inline SendSettings send_settings_of(const TopicSettings& topic, const Settings& producer) {
  return {topic, producer.idempotence,
          std::min(producer.batch_bytes_max, producer.message_bytes_max)};
}

}  // namespace shim

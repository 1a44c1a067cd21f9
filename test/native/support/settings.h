// The properties' defaults, as the TypeScript layer would pass them.
#pragma once

#include "runtime/settings.h"

namespace shim::samples {

inline Settings default_settings() {
  Settings settings;
  settings.name = settings.client_id = "test";
  settings.software_name = "test";
  settings.software_version = "1";
  settings.log_level = 6;
  settings.log_connection_close = true;
  settings.queue_messages_max = 100'000;
  settings.queue_bytes_max = int64_t{1} << 30;
  settings.message_bytes_max = settings.batch_bytes_max = 1'000'000;
  settings.batch_records_max = 10'000;
  settings.linger = 5 * kMillisecond;
  settings.sticky_linger = 10 * kMillisecond;
  settings.drain_timeout = 5 * kSecond;
  settings.retries_max = INT32_MAX;
  settings.retry_backoff = settings.metadata_backoff = {100 * kMillisecond, kSecond};
  settings.requests_in_flight_max = 1'000'000;
  settings.unwritten_requests_max = 1;
  settings.socket_timeout = 60 * kSecond;
  settings.connection_setup_timeout = 30 * kSecond;
  settings.api_versions_timeout = 10 * kSecond;
  settings.reconnect_backoff = {100 * kMillisecond, 10 * kSecond};
  settings.metadata_interval = settings.rebootstrap_after = 300 * kSecond;
  settings.topic_propagation_max = 30 * kSecond;
  settings.rebootstrap = true;
  settings.transaction_timeout_ms = 60'000;
  return settings;
}

inline Settings idempotent_settings() {
  Settings settings = default_settings();
  settings.idempotence = Idempotence::On;
  settings.requests_in_flight_max = 5;
  return settings;
}

inline TopicSettings default_topic_settings() {
  return {.acks = -1,
          .request_timeout_ms = 30'000,
          .message_timeout = 300 * kSecond,
          .compression_level = -1};
}

}  // namespace shim::samples

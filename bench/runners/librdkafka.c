// The benchmark's runner for librdkafka. bench/job.ts describes its input and output.

#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  kKeyBytes = 8,
  kTraceBytes = 55,
  kTopicsMax = 64,
  kFlushMs = 60000,
  kLatenciesMax = 1 << 22
};

static rd_kafka_t* producer;
static rd_kafka_topic_t* topics[kTopicsMax];
static const char* topic_name;
static char* events;
static long event_count, next_event, value_bytes, chunk, topic_count, next_topic, pace;
static int flags;
static bool with_headers, as_service, reopens, one_at_a_time, object_opaques;
static long sent, delivered, opaque_balance;
static double latencies[kLatenciesMax];
static long latency_count;

static void fail(const char* what, const char* why) {
  fprintf(stderr, "librdkafka: %s: %s\n", what, why);
  exit(1);
}

static const char* setting(const char* name) {
  const char* value = getenv(name);
  if (!value) fail(name, "not set");
  return value;
}

static bool setting_is(const char* name, const char* value) {
  return strcmp(setting(name), value) == 0;
}

static double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static long memory_bytes(const char* field) {
  char status[8192] = {0};
  FILE* file = fopen("/proc/self/status", "r");
  if (!file || !fread(status, 1, sizeof status - 1, file)) fail(field, "cannot be read");
  fclose(file);
  return atol(strstr(status, field) + strlen(field)) * 1024;
}

static void load_events(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) fail(path, "cannot be opened");
  fseek(file, 0, SEEK_END);
  const long size = ftell(file);
  rewind(file);
  events = malloc(size);
  event_count = fread(events, kKeyBytes + value_bytes, size / (kKeyBytes + value_bytes), file);
  fclose(file);
}

static void count_report(rd_kafka_resp_err_t err, void* opaque) {
  if (err) fail("delivery", rd_kafka_err2str(err));
  opaque_balance -= object_opaques ? *(long*)opaque : (intptr_t)opaque;
  if (object_opaques) free(opaque);
  delivered++;
}

static void on_message(rd_kafka_t* rk, const rd_kafka_message_t* message, void* opaque) {
  count_report(message->err, message->_private);
}

static void on_payload(rd_kafka_t* rk, void* payload, size_t len, rd_kafka_resp_err_t err,
                       void* opaque, void* msg_opaque) {
  if (((const char*)payload)[len - 1] != '}') fail("delivery", "the payload changed");
  count_report(err, msg_opaque);
}

static void set(rd_kafka_conf_t* conf, const char* name, const char* value) {
  char errstr[512];
  if (rd_kafka_conf_set(conf, name, value, errstr, sizeof errstr)) fail(name, errstr);
}

static rd_kafka_topic_t* open_topic(long number) {
  char name[256];
  snprintf(name, sizeof name, number ? "%s-%ld" : "%s", topic_name, number);
  rd_kafka_topic_t* topic = rd_kafka_topic_new(producer, name, NULL);

  // Otherwise the first lookup of the topic can wait for a timer that ticks once a second.
  const struct rd_kafka_metadata* metadata;
  rd_kafka_resp_err_t err = rd_kafka_metadata(producer, 0, topic, &metadata, kFlushMs);
  if (err) fail("metadata", rd_kafka_err2str(err));
  rd_kafka_metadata_destroy(metadata);
  return topic;
}

static void open_producer(void) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  set(conf, "bootstrap.servers", setting("BENCH_brokers"));
  set(conf, "acks", "all");
  set(conf, "linger.ms", setting("BENCH_lingerMs"));
  set(conf, "queue.buffering.max.messages", setting("BENCH_queueMessages"));
  set(conf, "compression.type", setting("BENCH_codec"));
  set(conf, "enable.idempotence", setting("BENCH_idempotent"));
  if (!setting_is("BENCH_caFile", "")) {
    set(conf, "security.protocol", "ssl");
    set(conf, "ssl.ca.location", setting("BENCH_caFile"));
  }
  if (setting_is("BENCH_mode", "payloads")) {
    rd_kafka_conf_set_dr_cb(conf, on_payload);
  } else {
    rd_kafka_conf_set_dr_msg_cb(conf, on_message);
  }
  char errstr[512];
  producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, errstr, sizeof errstr);
  if (!producer) fail("rd_kafka_new", errstr);
  for (long i = 0; i < topic_count; i++) topics[i] = open_topic(i);
  if (reopens) rd_kafka_topic_destroy(topics[0]);
}

static rd_kafka_resp_err_t try_produce(rd_kafka_topic_t* topic, char* key, char* value,
                                       void* opaque) {
  if (as_service) {
    return rd_kafka_producev(producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(flags),
                             RD_KAFKA_V_VALUE(value, value_bytes), RD_KAFKA_V_KEY(key, kKeyBytes),
                             RD_KAFKA_V_HEADER("traceparent", value, kTraceBytes),
                             RD_KAFKA_V_HEADER("source", "order-service", 13),
                             RD_KAFKA_V_OPAQUE(opaque), RD_KAFKA_V_END);
  }
  if (with_headers) {
    return rd_kafka_producev(producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(flags),
                             RD_KAFKA_V_VALUE(value, value_bytes), RD_KAFKA_V_KEY(key, kKeyBytes),
                             RD_KAFKA_V_HEADER("trace", key, kKeyBytes),
                             RD_KAFKA_V_HEADER("source", "bench", 5), RD_KAFKA_V_OPAQUE(opaque),
                             RD_KAFKA_V_END);
  }
  return rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, flags, value, value_bytes, key, kKeyBytes,
                          opaque)
             ? rd_kafka_last_error()
             : RD_KAFKA_RESP_ERR_NO_ERROR;
}

static void produce(long count) {
  for (long i = 0; i < count; i++) {
    char* key = events + next_event * (kKeyBytes + value_bytes);
    char* value = key + kKeyBytes;
    if (flags & RD_KAFKA_MSG_F_FREE) value = memcpy(malloc(value_bytes), value, value_bytes);
    void* opaque = (void*)next_event;
    if (object_opaques) *(long*)(opaque = malloc(sizeof(long))) = next_event;
    rd_kafka_topic_t* topic =
        reopens ? rd_kafka_topic_new(producer, topic_name, NULL) : topics[next_topic];
    if (++next_topic == topic_count) next_topic = 0;
    for (rd_kafka_resp_err_t err; (err = try_produce(topic, key, value, opaque));) {
      if (err != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail("produce", rd_kafka_err2str(err));
      rd_kafka_poll(producer, 100);
    }
    if (reopens) rd_kafka_topic_destroy(topic);
    opaque_balance += next_event;
    if (++next_event == event_count) next_event = 0;
  }
  sent += count;
}

static void flush(void) {
  if (rd_kafka_flush(producer, kFlushMs)) fail("flush", "timed out");
  if (delivered != sent || opaque_balance) fail("flush", "the reports do not match the messages");
}

static void round_trip(void) {
  const double start = seconds_on(CLOCK_MONOTONIC);
  produce(1);
  while (delivered < sent) rd_kafka_poll(producer, 100);
  if (latency_count < kLatenciesMax)
    latencies[latency_count++] = seconds_on(CLOCK_MONOTONIC) - start;
}

static void sleep_until(double time) {
  const struct timespec due = {(time_t)time, (long)((time - (time_t)time) * 1e9)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void send_for(double seconds, long messages) {
  const double start = seconds_on(CLOCK_MONOTONIC), deadline = start + seconds;
  const long first = sent, last = sent + messages;
  latency_count = 0;
  while (sent < last && seconds_on(CLOCK_MONOTONIC) < deadline) {
    if (one_at_a_time) {
      round_trip();
    } else {
      produce(chunk);
      rd_kafka_poll(producer, 0);
    }
    if (pace) sleep_until(start + (double)(sent - first) / pace);
  }
  flush();
}

// Returns how much resident memory grew.
static long fill_queue(long messages) {
  const long before = memory_bytes("VmRSS:");
  produce(messages);
  const long growth = memory_bytes("VmRSS:") - before;
  puts("full");
  fflush(stdout);
  flush();
  return growth;
}

static int compare_doubles(const void* left, const void* right) {
  const double a = *(const double*)left, b = *(const double*)right;
  return (a > b) - (a < b);
}

int main(void) {
  const long idle_bytes = memory_bytes("VmRSS:");
  topic_name = setting("BENCH_topic");
  topic_count = atol(setting("BENCH_topics"));
  pace = atol(setting("BENCH_pace"));
  object_opaques = setting_is("BENCH_objectOpaques", "true");
  as_service = setting_is("BENCH_mode", "service");
  reopens = setting_is("BENCH_mode", "reopen");
  value_bytes = atol(setting("BENCH_valueBytes"));
  chunk = atol(setting("BENCH_chunk"));
  flags = setting_is("BENCH_copy", "true") ? RD_KAFKA_MSG_F_COPY : 0;
  if (setting_is("BENCH_mode", "free")) flags = RD_KAFKA_MSG_F_FREE;
  with_headers = setting_is("BENCH_mode", "headers");
  one_at_a_time = setting_is("BENCH_mode", "latency");
  const bool filling = setting_is("BENCH_mode", "fill");
  const long messages = atol(setting("BENCH_messages"));
  load_events(setting("BENCH_events"));
  open_producer();

  produce(1);
  flush();
  if (!filling) send_for(atof(setting("BENCH_warmUpSeconds")), messages);
  const long warm_messages = sent, warm_peak = memory_bytes("VmHWM:");

  long queue_bytes = 0;
  const double start = seconds_on(CLOCK_MONOTONIC);
  const double cpu_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  if (filling) {
    queue_bytes = fill_queue(messages);
  } else {
    send_for(atof(setting("BENCH_seconds")), messages);
  }
  const double seconds = seconds_on(CLOCK_MONOTONIC) - start;
  const double cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;

  qsort(latencies, latency_count, sizeof *latencies, compare_doubles);
  printf(
      "{\"delivered\":%ld,\"messages\":%ld,\"seconds\":%.9f,\"cpuSeconds\":%.9f,"
      "\"warmPeakBytes\":%ld,\"peakBytes\":%ld,\"medianSeconds\":%.9f,\"p99Seconds\":%.9f,"
      "\"queueBytes\":%ld,\"idleBytes\":%ld}\n",
      delivered, sent - warm_messages, seconds, cpu_seconds, warm_peak, memory_bytes("VmHWM:"),
      latencies[latency_count / 2], latencies[latency_count * 99 / 100], queue_bytes, idle_bytes);
  for (long i = 0; i < topic_count && !reopens; i++) rd_kafka_topic_destroy(topics[i]);
  rd_kafka_destroy(producer);
  return 0;
}

#include "binding/settings_reader.h"

#include <uv.h>

#include <ctime>

#include "codec/codec.h"
#include "net/sasl/gssapi.h"
#include "net/sasl/sasl_mechanisms.h"
#include "net/tls/tls_credentials.h"

namespace shim {
namespace {

class Properties {
 public:
  explicit Properties(const Napi::Object& object) : object_(object) {}

  std::string text(const char* name) const { return object_.Get(name).As<Napi::String>(); }
  bool truth(const char* name) const { return object_.Get(name).As<Napi::Boolean>(); }
  int32_t integer(const char* name) const { return object_.Get(name).As<Napi::Number>(); }
  size_t size(const char* name) const { return static_cast<size_t>(integer(name)); }
  Micros span(const char* name) const {
    return static_cast<Micros>(object_.Get(name).As<Napi::Number>().DoubleValue() * kMillisecond);
  }

 private:
  const Napi::Object& object_;
};

uint32_t read_debug_contexts(const std::string& list) {
  const auto lists = [padded = "," + list + ","](const std::string& name) {
    return padded.find("," + name + ",") != std::string::npos;
  };
  uint32_t bits = 0;
  for (size_t i = 0; i < kDebugNames.size(); i++) {
    if (lists("all") || lists(kDebugNames.at(i))) bits |= 1U << i;
  }
  return bits;
}

Idempotence read_idempotence(const std::string& value) {
  if (value == "auto") return Idempotence::Auto;
  return value == "true" ? Idempotence::On : Idempotence::Off;
}

void read_queue_settings(const Properties& in, Settings& out) {
  const int32_t messages_max = in.integer("queue.buffering.max.messages");
  out.queue_messages_max = messages_max == 0 ? INT64_MAX : messages_max;
  out.queue_bytes_max = int64_t{in.integer("queue.buffering.max.kbytes")} * 1024;
  out.message_bytes_max = in.size("message.max.bytes");
  out.batch_bytes_max = in.size("batch.size");
  out.batch_records_max = in.size("batch.num.messages");
  out.linger = in.span("queue.buffering.max.ms");
  out.sticky_linger = in.span("sticky.partitioning.linger.ms");
  out.drain_timeout = in.span("queue.drain.timeout.ms");
  out.retries_max = in.integer("message.send.max.retries");
  out.retry_backoff = {in.span("retry.backoff.ms"), in.span("retry.backoff.max.ms")};
  out.idempotence = read_idempotence(in.text("enable.idempotence"));
  out.gapless = in.truth("enable.gapless.guarantee");
  if (std::string id = in.text("transactional.id"); !id.empty()) out.transactional_id = id;
  out.transaction_timeout_ms = in.integer("transaction.timeout.ms");
}

void read_cluster_settings(const Properties& in, Settings& out) {
  out.software_name = in.text("client.software.name");
  out.software_version = in.text("client.software.version");
  out.requests_in_flight_max = in.size("max.in.flight.requests.per.connection");
  out.unwritten_requests_max = in.size("queue.buffering.backpressure.threshold");
  out.socket_timeout = in.span("socket.timeout.ms");
  out.connection_setup_timeout = in.span("socket.connection.setup.timeout.ms");
  out.api_versions_timeout = in.span("api.version.request.timeout.ms");
  out.connection_idle_max = in.span("connections.max.idle.ms");
  out.reconnect_backoff = {in.span("reconnect.backoff.ms"), in.span("reconnect.backoff.max.ms")};

  const Micros interval = in.span("topic.metadata.refresh.interval.ms");
  const Micros age_max = in.span("metadata.max.age.ms");
  out.metadata_interval = interval > 0 ? std::min(interval, age_max) : age_max;
  const Micros fast_interval = in.span("topic.metadata.refresh.fast.interval.ms");
  out.metadata_backoff = {fast_interval, std::max(fast_interval, out.retry_backoff.max)};
  out.topic_propagation_max = in.span("topic.metadata.propagation.max.ms");
  out.auto_create_topics = in.truth("allow.auto.create.topics");
  out.rebootstrap = in.text("metadata.recovery.strategy") == "rebootstrap";
  out.rebootstrap_after = in.span("metadata.recovery.rebootstrap.trigger.ms");
}

TlsOptions read_tls_options(const Properties& in, const Properties& loaded) {
  TlsOptions out;
  out.authorities = loaded.text("authorities");
  out.openssl_store = loaded.truth("opensslStore");
  out.chain = loaded.text("chain");
  out.key = loaded.text("key");
  out.ciphers = in.text("ssl.cipher.suites");
  out.curves = in.text("ssl.curves.list");
  out.signature_algorithms = in.text("ssl.sigalgs.list");
  out.verify_chain = in.truth("enable.ssl.certificate.verification");
  out.verify_host = in.text("ssl.endpoint.identification.algorithm") != "none";
  out.has_verify_callback = loaded.truth("hasVerifyCallback");
  return out;
}

TlsFiles read_tls_files(const Properties& in, const Properties& loaded) {
  TlsFiles out;
  out.authorities = loaded.text("authoritiesPath");
  out.revocations = loaded.text("revocationsPath");
  out.certificate = loaded.text("certificatePath");
  out.key = loaded.text("keyPath");
  out.key_store = loaded.text("keyStorePath");
  out.key_password = in.text("ssl.key.password");
  out.key_store_password = in.text("ssl.keystore.password");
  return out;
}

void read_kerberos(const Properties& in, Settings& out) {
  const Micros pause = in.span("sasl.kerberos.min.time.before.relogin");
  KerberosOptions options{in.text("sasl.kerberos.service.name"),
                          in.text("sasl.kerberos.domain.name"), in.text("sasl.kerberos.principal"),
                          in.text("sasl.kerberos.keytab"), pause > 0};
  // As in librdkafka, a relogin time of 0 leaves tickets to another program, and the default
  // principal applies only with a keytab.
  if (!options.renews) options.keytab.clear();
  if (options.keytab.empty() && options.principal == "kafkaclient") options.principal.clear();
  out.relogin_pause = options.renews ? pause : 10 * kSecond;
  out.sasl = std::make_shared<Gssapi>(std::move(options));
}

}  // namespace

Settings read_settings(const Napi::Object& properties) {
  const Properties in(properties);
  Settings out;
  out.client_id = in.text("client.id");
  out.log_level = in.integer("log_level");
  out.debug_contexts = read_debug_contexts(in.text("debug"));
  out.log_connection_close = in.truth("log.connection.close");
  out.statistics_interval = in.span("statistics.interval.ms");
  out.unix_seconds = [] { return std::time(nullptr); };
  read_queue_settings(in, out);
  read_cluster_settings(in, out);
  return out;
}

NetSettings read_net_settings(const Napi::Object& properties) {
  const Properties in(properties);
  NetSettings out;
  out.receive_bytes_max = in.size("receive.message.max.bytes");
  out.send_buffer_bytes = in.integer("socket.send.buffer.bytes");
  out.receive_buffer_bytes = in.integer("socket.receive.buffer.bytes");
  out.keepalive = in.truth("socket.keepalive.enable");
  out.no_delay = in.truth("socket.nagle.disable");
  const std::string family = in.text("broker.address.family");
  if (family != "any") out.address_family = family == "v4" ? AF_INET : AF_INET6;
  return out;
}

void read_security(const Napi::Object& properties, const Napi::Value& tls, Settings& settings,
                   NetSettings& net_settings) {
  const Properties in(properties);
  const std::string protocol = in.text("security.protocol");
  if (protocol.starts_with("sasl") && in.text("sasl.mechanisms") == "GSSAPI") {
    read_kerberos(in, settings);
  } else if (protocol.starts_with("sasl")) {
    settings.sasl = make_sasl_mechanism(in.text("sasl.mechanisms"));
    if (!settings.sasl) throw Napi::Error::New(properties.Env(), "Unknown SASL mechanism");
    settings.sasl_login = {in.text("sasl.username"), in.text("sasl.password"), ""};
  }
  if (!protocol.ends_with("ssl")) return;
  const auto tls_object = tls.As<Napi::Object>();
  const Properties loaded(tls_object);
  try {
    net_settings.tls =
        std::make_shared<TlsCredentials>(read_tls_options(in, loaded), read_tls_files(in, loaded));
  } catch (const TlsError& error) {
    throw Napi::Error::New(properties.Env(), error.what());
  }
}

SpoolSettings read_spool_settings(const Napi::Object& properties, const Napi::Object& options) {
  const Properties in(properties);
  SpoolSettings out;
  out.bytes_max = in.size("queue.spool.max.kbytes") * 1024;
  out.sync_interval = in.span("queue.spool.sync.ms");
  out.topic = read_topic_settings(options.Get("topic").As<Napi::Object>());
  out.report_flags = static_cast<uint16_t>(Properties(options).integer("reportFlags"));
  out.has_default_partitioner = Properties(options).truth("hasDefaultPartitioner");
  return out;
}

TopicSettings read_topic_settings(const Napi::Object& properties) {
  const Properties in(properties);
  TopicSettings out;
  out.acks = static_cast<int16_t>(in.integer("request.required.acks"));
  out.request_timeout_ms = in.integer("request.timeout.ms");
  out.message_timeout = in.span("message.timeout.ms");
  out.partitioner = find_partitioner(in.text("partitioner")).value_or(out.partitioner);
  for (const Codec codec : kCodecs) {
    if (in.text("compression.codec") == codec_name(codec)) out.codec = codec;
  }
  out.compression_level = in.integer("compression.level");
  return out;
}

}  // namespace shim

import { bool, choice, flags, float, INT_MAX, integer, pointer, text } from './property';

// The protocol gives these strings a 16-bit length.
const WIRE_STRING_BYTES_MAX = 32_767;

/** Queueing, batching, retries and delivery guarantees. */
export const PRODUCER_PROPERTIES = {
  'client.id': text('rdkafka', 'The name that brokers know this client by, in logs and quotas.', {
    bytesMax: WIRE_STRING_BYTES_MAX,
  }),
  'message.max.bytes': integer(
    1_000_000,
    [1000, 1_000_000_000],
    'The largest message that produce accepts, counting its key, headers and 36 bytes of framing. It also caps a batch.',
  ),
  'queue.buffering.max.messages': integer(
    100_000,
    [0, INT_MAX],
    'How many messages may await their report before produce gives ENOBUFS. 0 lifts the limit.',
  ),
  'queue.buffering.max.kbytes': integer(
    1_048_576,
    [1, INT_MAX],
    'How many KiB of payload may await their report before produce gives ENOBUFS.',
  ),
  'queue.drain.timeout.ms': integer(
    5000,
    [0, INT_MAX],
    'How long a producer that ends without a flush or purge goes on sending its messages. 0 discards them, as librdkafka does.',
  ),
  'queue.buffering.max.ms': float(
    5,
    [0, 900_000],
    'How long a batch waits for more messages. It may leave up to 5 ms sooner, with others.',
    { aliases: ['linger.ms'] },
  ),
  'queue.buffering.backpressure.threshold': integer(
    1,
    [1, 1_000_000],
    'How many requests may wait to be written to a broker before further batches must wait.',
  ),
  'batch.num.messages': integer(10_000, [1, 1_000_000], 'The most messages in one batch.'),
  'batch.size': integer(
    1_000_000,
    [1, INT_MAX],
    'The most bytes in one batch, before compression. A single larger message is still sent.',
  ),
  'compression.codec': choice(
    'none',
    ['none', 'gzip', 'snappy', 'lz4', 'zstd'],
    'The codec of every topic that does not choose its own.',
    { aliases: ['compression.type'] },
  ),
  'sticky.partitioning.linger.ms': integer(
    10,
    [0, 900_000],
    'How long messages without a key stay on one partition; 0 spreads them. Unless set, twice `linger.ms`.',
  ),
  'message.send.max.retries': integer(
    INT_MAX,
    [0, INT_MAX],
    'How often a failed batch is sent again. Without idempotence a retry can reorder or duplicate. A spool has no such limit.',
    { aliases: ['retries'] },
  ),
  'retry.backoff.ms': integer(
    100,
    [1, 300_000],
    'The wait before the first retry. It doubles with each further one.',
  ),
  'retry.backoff.max.ms': integer(1000, [1, 300_000], 'The longest wait before a retry.'),
  'delivery.report.only.error': bool(false, 'Report only the messages that failed.'),
  'delivery.report.contents': bool(
    true,
    "Give a delivered message's report its key, payload and headers. `false` saves a copy of every batch, and reading one of them then throws. A failed message's report always has them. librdkafka has no such property.",
  ),
  'enable.zero.copy': choice(
    'false',
    ['false', 'true', 'borrow'],
    'Send a payload of over 8 KiB uncopied. `true` does so for one from `rd_kafka_mem_malloc` with `F_FREE`, and detaches its buffer. `borrow` also does so for any buffer with neither `F_COPY` nor `F_FREE`, which must then stay unchanged until its report. librdkafka has no such property.',
    { synonyms: { t: 'true', 1: 'true', f: 'false', 0: 'false' } },
  ),
  'enable.idempotence': choice(
    'auto',
    ['auto', 'true', 'false'],
    'Write each message once and in order. That needs `acks=all`, retries, a `max.in.flight` of at most 5 if it is set, and a cluster that gives producer ids. Where one of those is missing, `auto` goes without and `true` fails.',
    { synonyms: { t: 'true', 1: 'true', f: 'false', 0: 'false' } },
  ),
  'enable.gapless.guarantee': bool(
    false,
    'Stop with a fatal error when a failed batch could leave a gap. A batch that expires or is purged does not count. Needs `enable.idempotence=true`.',
  ),
  'transactional.id': text(
    '',
    'Turns on transactions and idempotence. A new producer with the same id fences the old one.',
    { bytesMax: WIRE_STRING_BYTES_MAX },
  ),
  'transaction.timeout.ms': integer(
    60_000,
    [1000, INT_MAX],
    'How long a transaction may stay open before the broker aborts it. Also the default and the limit of `message.timeout.ms`.',
  ),
};

/** Connections and cluster metadata. */
export const NETWORK_PROPERTIES = {
  'metadata.broker.list': text(
    '',
    'The brokers to contact first, as `host` or `host:port`, separated by commas.',
    { aliases: ['bootstrap.servers'] },
  ),
  'receive.message.max.bytes': integer(
    100_000_000,
    [1000, INT_MAX],
    'The largest response that is read from a broker.',
  ),
  'max.in.flight.requests.per.connection': integer(
    1_000_000,
    [1, 1_000_000],
    'How many requests may await an answer on one connection before further batches must wait. Setting it above 5 rules out idempotence, which allows each partition 5. With `enable.idempotence=true` the default is 5.',
    { aliases: ['max.in.flight'] },
  ),
  'metadata.recovery.strategy': choice(
    'rebootstrap',
    ['none', 'rebootstrap'],
    'Whether to go back to the bootstrap brokers when no known broker answers.',
  ),
  'metadata.recovery.rebootstrap.trigger.ms': integer(
    300_000,
    [0, INT_MAX],
    'How long metadata may be unobtainable before going back to the bootstrap brokers. 0 is for ever.',
  ),
  'topic.metadata.refresh.interval.ms': integer(
    300_000,
    [-1, 3_600_000],
    'How often metadata is refreshed when nothing is wrong. 0 or -1 leaves that to `metadata.max.age.ms`.',
  ),
  'topic.metadata.refresh.fast.interval.ms': integer(
    100,
    [1, 60_000],
    'The first wait before asking again about a partition with no leader.',
  ),
  'topic.metadata.propagation.max.ms': integer(
    30_000,
    [0, 3_600_000],
    'How long messages wait for a missing topic to appear before they fail. In a spool they go on waiting.',
  ),
  'metadata.max.age.ms': integer(
    900_000,
    [1, 86_400_000],
    'The age at which metadata is refreshed in any case. Unless set, three times the refresh interval.',
  ),
  'allow.auto.create.topics': bool(
    false,
    'Let the broker create a missing topic. A producer has this on unless it is set to false.',
  ),
  'isolation.level': choice(
    'read_committed',
    ['read_uncommitted', 'read_committed'],
    'Whether the high offset of `rd_kafka_query_watermark_offsets` stops at an open transaction.',
  ),
  'socket.timeout.ms': integer(
    60_000,
    [10, 300_000],
    'How long to wait for the answer to a request.',
  ),
  'socket.send.buffer.bytes': integer(
    0,
    [0, 100_000_000],
    "The size of the socket's send buffer. 0 leaves it to the system.",
  ),
  'socket.receive.buffer.bytes': integer(
    0,
    [0, 100_000_000],
    "The size of the socket's receive buffer. 0 leaves it to the system.",
  ),
  'socket.keepalive.enable': bool(false, 'Send TCP keep-alive probes.'),
  'socket.nagle.disable': bool(true, 'Send small writes at once (TCP_NODELAY).'),
  'socket.connection.setup.timeout.ms': integer(
    30_000,
    [1000, INT_MAX],
    'How long connecting may take, handshakes included.',
  ),
  'broker.address.family': choice('any', ['any', 'v4', 'v6'], 'Which IP versions to connect with.'),
  'connections.max.idle.ms': integer(
    0,
    [0, INT_MAX],
    "Close a connection that was unused for this long. 0 never does. Unless set, 230000 for Azure's brokers.",
  ),
  'reconnect.backoff.ms': integer(
    100,
    [0, 3_600_000],
    'The wait before the first reconnect, 5 at the least. It doubles with each failure.',
  ),
  'reconnect.backoff.max.ms': integer(
    10_000,
    [0, 3_600_000],
    'The longest wait before a reconnect.',
  ),
  'api.version.request.timeout.ms': integer(
    10_000,
    [1, 300_000],
    'How long a broker may take to list its API versions.',
  ),
};

const LABEL = 'A character that Kafka refuses there becomes `-`.';

/** Logs, statistics, callbacks and the mock cluster. */
export const CLIENT_PROPERTIES = {
  'client.software.name': text('rdkafka-shim', `The software that brokers are told of. ${LABEL}`),
  'client.software.version': text('', `Its version; this package's if empty. ${LABEL}`),
  'builtin.features': flags(
    [
      'gzip',
      'snappy',
      'ssl',
      'sasl',
      'regex',
      'lz4',
      'sasl_gssapi',
      'sasl_plain',
      'sasl_scram',
      'plugins',
      'zstd',
      'sasl_oauthbearer',
      'http',
      'oidc',
    ],
    'Reads as what this build has. Setting it fails if a listed feature is missing.',
  ),
  debug: flags(
    [
      'generic',
      'broker',
      'topic',
      'metadata',
      'feature',
      'queue',
      'msg',
      'protocol',
      'cgrp',
      'security',
      'fetch',
      'interceptor',
      'plugin',
      'consumer',
      'admin',
      'eos',
      'mock',
      'assignor',
      'conf',
      'telemetry',
      'all',
    ],
    'What to [log in detail](monitoring.md#debug-contexts). Each use adds to the set, and `-name` removes. It raises `log_level` to 7.',
  ),
  log_level: integer(6, [0, 7], 'The least severe syslog level that is logged.'),
  'log.queue': bool(
    false,
    'Run `log_cb` only in a poll, and not from the event loop. It also allows `rd_kafka_set_log_queue`.',
  ),
  'log.connection.close': bool(
    true,
    'Log, and give to the error callback, that a broker has closed a connection that was in use.',
  ),
  'statistics.interval.ms': integer(
    0,
    [0, 86_400_000],
    'How often [statistics](monitoring.md#statistics) are emitted. 0 never does.',
  ),
  enabled_events: integer(
    0,
    [0, INT_MAX],
    'The `RD_KAFKA_EVENT_*` bits, as `rd_kafka_conf_set_events` takes them.',
  ),
  enable_sasl_queue: bool(false, 'What `rd_kafka_conf_enable_sasl_queue` sets.'),
  'test.mock.num.brokers': integer(
    0,
    [0, 10_000],
    'Start a mock cluster of this many brokers in the process, and use it instead of `bootstrap.servers`.',
  ),
  'test.mock.broker.rtt': integer(
    0,
    [0, 3_600_000],
    'How many milliseconds the mock cluster delays each answer.',
  ),
  background_event_cb: pointer('rd_kafka_conf_set_background_event_cb'),
  dr_cb: pointer('rd_kafka_conf_set_dr_cb'),
  dr_msg_cb: pointer('rd_kafka_conf_set_dr_msg_cb'),
  error_cb: pointer('rd_kafka_conf_set_error_cb'),
  log_cb: pointer('rd_kafka_conf_set_log_cb'),
  stats_cb: pointer('rd_kafka_conf_set_stats_cb'),
  throttle_cb: pointer('rd_kafka_conf_set_throttle_cb'),
  opaque: pointer('rd_kafka_conf_set_opaque'),
  default_topic_conf: pointer('rd_kafka_conf_set_default_topic_conf'),
};

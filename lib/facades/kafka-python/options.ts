// kafka-python's options, and the librdkafka properties that they become.
import type * as k from '../../index';
import type { Data } from '../../channel/message';
import { INT32_MAX } from '../../channel/properties';
import { checkChoice, checkObject, checkText, invalid } from '../common/checks';
import { asksForSpool, buildConf, type Conf, NO_TRANSACTIONS, type Setting } from '../common/conf';
import type { AbstractTokenProvider } from './token-provider';

/** Turns a key or a value into what is sent. */
export type Serializer<Item> =
  ((item: Item) => Data | null) | { serialize(topic: string, item: Item): Data | null };

/** Null, like Python's `None`, stands for the default. */
export interface KafkaProducerOptions<Key = Data | null, Value = Data | null> {
  /** `host[:port]`, or a list of them. `localhost` by default. */
  bootstrap_servers?: string | Iterable<string>;
  client_id?: string | null;
  key_serializer?: Serializer<Key> | null;
  value_serializer?: Serializer<Value> | null;
  /** `all` by default. */
  acks?: 0 | 1 | -1 | 'all';
  /** `Infinity` by default. */
  retries?: number;
  /** Unless given, it is on wherever the other options and the cluster allow it. */
  enable_idempotence?: boolean;
  compression_type?: 'gzip' | 'snappy' | 'lz4' | 'zstd' | null;
  /** The most bytes in a partition's batch: 16384 by default. 0 sends records one by one. */
  batch_size?: number;
  /** How long a batch waits for more records: 0 by default. */
  linger_ms?: number;
  /** The most bytes of keys, values and headers that await delivery: 32 MiB by default. */
  buffer_memory?: number;
  /** How long `send` waits for room, and `partitions_for` for an answer: 60000 by default. */
  max_block_ms?: number;
  max_request_size?: number;
  delivery_timeout_ms?: number;
  request_timeout_ms?: number;
  retry_backoff_ms?: number;
  max_in_flight_requests_per_connection?: number;
  metadata_max_age_ms?: number;
  allow_auto_create_topics?: boolean;
  connections_max_idle_ms?: number;
  reconnect_backoff_ms?: number;
  reconnect_backoff_max_ms?: number;
  send_buffer_bytes?: number | null;
  receive_buffer_bytes?: number | null;
  /** Has no effect: each broker is asked for its versions. */
  api_version?: readonly number[] | string | null;
  /** Has no effect: the constructor does not connect. */
  api_version_auto_timeout_ms?: number;
  security_protocol?: 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';
  ssl_check_hostname?: boolean;
  ssl_cafile?: string | null;
  ssl_certfile?: string | null;
  /** Unless given, the key is read from `ssl_certfile`. */
  ssl_keyfile?: string | null;
  ssl_password?: string | null;
  ssl_crlfile?: string | null;
  ssl_ciphers?: string | null;
  sasl_mechanism?: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER' | 'GSSAPI' | null;
  sasl_plain_username?: string | null;
  sasl_plain_password?: string | null;
  /** `service@host` of the brokers. It replaces the next two. */
  sasl_kerberos_name?: string | null;
  /** `kafka` by default. */
  sasl_kerberos_service_name?: string | null;
  /** The host in the brokers' principal: each broker's own by default. */
  sasl_kerberos_domain_name?: string | null;
  sasl_oauth_token_provider?: AbstractTokenProvider | null;
  conf?: Conf;
}

type Convert = (name: string, value: unknown) => string | number | boolean;

/** @internal The least that `message.max.bytes` can be. */
export const REQUEST_SIZE_MIN = 1000;
const DELIVERY_TIMEOUT_MS = 120_000;
const REQUEST_TIMEOUT_MS = 30_000;
const RECONNECT_BACKOFF_MS = 50;
const RECONNECT_BACKOFF_MAX_MS = 30_000;
const HOUR_MS = 3_600_000;

/** @internal Python's numbers have no upper bound, and a time may be a fraction. */
export function checkAmount(name: string, value: unknown, min = 0): number {
  if (typeof value !== 'number') throw invalid(name, `a number of at least ${min}`, value);
  if (value >= min) return Math.ceil(value);
  throw new RangeError(`${name} must be a number of at least ${min}, not ${value}`);
}

// kafka-python takes amounts that the property does not, so the nearest that it does is used.
const within =
  (min: number, max: number, least = 0): Convert =>
  (name, value) =>
    Math.min(max, Math.max(min, checkAmount(name, value, least)));
const oneOf =
  (...choices: string[]): Convert =>
  (name, value) =>
    checkChoice(name, value, choices);

function truth(name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(name, 'true or false', value);
}

// An unset environment variable often arrives as an empty string.
const text: Convert = (name, value) => (value === '' ? value : checkText(name, value));

const servers: Convert = (name, value) => {
  if (!(Symbol.iterator in Object(value))) throw invalid(name, 'a string or a list', value);
  const list = typeof value === 'string' ? [value] : (value as Iterable<unknown>);
  return checkText(name, Array.from(list, (server) => checkText(`Each of ${name}`, server)).join());
};

const acks: Convert = (name, value) => {
  if (value === 0 || value === 1 || value === -1 || value === 'all') return value;
  throw invalid(name, "0, 1, -1 or 'all'", value);
};

type Mapping = readonly [property: string, convert: Convert];

const PROPERTIES: Readonly<Record<string, Mapping>> = {
  bootstrap_servers: ['bootstrap.servers', servers],
  client_id: ['client.id', text],
  acks: ['acks', acks],
  retries: ['retries', within(0, INT32_MAX)],
  enable_idempotence: ['enable.idempotence', truth],
  compression_type: ['compression.type', oneOf('gzip', 'snappy', 'lz4', 'zstd')],
  batch_size: ['batch.size', within(1, INT32_MAX)],
  linger_ms: ['linger.ms', within(0, 900_000)],
  max_request_size: ['message.max.bytes', within(REQUEST_SIZE_MIN, 1_000_000_000)],
  delivery_timeout_ms: ['delivery.timeout.ms', within(0, INT32_MAX)],
  request_timeout_ms: ['socket.timeout.ms', within(10, 300_000, 1)],
  retry_backoff_ms: ['retry.backoff.ms', within(1, 300_000)],
  max_in_flight_requests_per_connection: ['max.in.flight', within(1, 1_000_000, 1)],
  metadata_max_age_ms: ['topic.metadata.refresh.interval.ms', within(100, HOUR_MS)],
  allow_auto_create_topics: ['allow.auto.create.topics', truth],
  connections_max_idle_ms: ['connections.max.idle.ms', within(0, INT32_MAX, -1)],
  reconnect_backoff_ms: ['reconnect.backoff.ms', within(0, HOUR_MS)],
  reconnect_backoff_max_ms: ['reconnect.backoff.max.ms', within(0, HOUR_MS)],
  send_buffer_bytes: ['socket.send.buffer.bytes', within(0, 100_000_000)],
  receive_buffer_bytes: ['socket.receive.buffer.bytes', within(0, 100_000_000)],
  security_protocol: ['security.protocol', oneOf('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL')],
  ssl_check_hostname: [
    'ssl.endpoint.identification.algorithm',
    (name, value) => (truth(name, value) ? 'https' : 'none'),
  ],
  ssl_cafile: ['ssl.ca.location', text],
  ssl_certfile: ['ssl.certificate.location', text],
  ssl_keyfile: ['ssl.key.location', text],
  ssl_password: ['ssl.key.password', text],
  ssl_crlfile: ['ssl.crl.location', text],
  ssl_ciphers: ['ssl.cipher.suites', text],
  sasl_mechanism: [
    'sasl.mechanism',
    oneOf('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER', 'GSSAPI'),
  ],
  sasl_plain_username: ['sasl.username', text],
  sasl_plain_password: ['sasl.password', text],
  sasl_kerberos_service_name: ['sasl.kerberos.service.name', text],
  sasl_kerberos_domain_name: ['sasl.kerberos.domain.name', text],
};

// These options each set a second property too.
const SECOND_PROPERTIES: Readonly<Record<string, Mapping | undefined>> = {
  request_timeout_ms: ['request.timeout.ms', within(1, 900_000)],
  retry_backoff_ms: ['retry.backoff.max.ms', within(1, 300_000)],
};

const OWN_OPTIONS = [
  'api_version',
  'api_version_auto_timeout_ms',
  'key_serializer',
  'value_serializer',
  'buffer_memory',
  'max_block_ms',
  'sasl_kerberos_name',
  'sasl_oauth_token_provider',
  'conf',
];

const BASE: Setting[] = [
  ['partitioner', 'murmur2_random'],
  ['sticky.partitioning.linger.ms', 0],
  // `buffer_memory` is the only limit.
  ['queue.buffering.max.messages', 0],
  ['queue.buffering.max.kbytes', INT32_MAX],
];

let producersMade = 0;

function defaultsFor(options: Record<string, unknown>): Record<string, unknown> {
  const conf = checkObject('conf', options.conf ?? {});
  const amount = (name: string, fallback: number): number =>
    checkAmount(name, options[name] ?? fallback);
  const attemptMs = amount('linger_ms', 0) + amount('request_timeout_ms', REQUEST_TIMEOUT_MS);
  return {
    bootstrap_servers: 'test.mock.num.brokers' in conf ? undefined : 'localhost',
    client_id: `kafka-python-producer-${++producersMade}`,
    acks: 'all',
    retries: Infinity,
    batch_size: 16_384,
    linger_ms: 0,
    max_request_size: 1_048_576,
    // A spool is there to outlast an outage.
    delivery_timeout_ms: asksForSpool(conf) ? 0 : Math.max(DELIVERY_TIMEOUT_MS, attemptMs),
    request_timeout_ms: REQUEST_TIMEOUT_MS,
    max_in_flight_requests_per_connection: 5,
    ssl_keyfile: options.ssl_certfile,
  };
}

// To kafka-python, a maximum below the backoff only means that the backoff does not grow.
function reconnectBackoffs(options: Record<string, unknown>): Record<string, unknown> {
  const { reconnect_backoff_ms: first, reconnect_backoff_max_ms: max } = options;
  const firstMs = checkAmount('reconnect_backoff_ms', first ?? RECONNECT_BACKOFF_MS);
  const maxMs = checkAmount('reconnect_backoff_max_ms', max ?? RECONNECT_BACKOFF_MAX_MS);
  return { reconnect_backoff_ms: firstMs, reconnect_backoff_max_ms: Math.max(firstMs, maxMs) };
}

function kerberosName({ sasl_kerberos_name: name }: Record<string, unknown>): object {
  if (name == null || name === '') return {};
  const parts = /^([^/@]+)@([^/@]+)$/.exec(checkText('sasl_kerberos_name', name));
  if (!parts) throw invalid('sasl_kerberos_name', 'of the form service@host', name);
  return { sasl_kerberos_service_name: parts[1], sasl_kerberos_domain_name: parts[2] };
}

/** @internal Checks every option's name, and the values of those that become properties. */
export function confOf(given: unknown): k.rd_kafka_conf_t {
  const options = checkObject('options', given, [...Object.keys(PROPERTIES), ...OWN_OPTIONS]);
  const defaults = defaultsFor(options);
  const settings = [...BASE];
  const values = { ...options, ...reconnectBackoffs(options), ...kerberosName(options) };
  for (const [name, [property, convert]] of Object.entries(PROPERTIES)) {
    const value = values[name] ?? defaults[name];
    if (value == null) continue;
    settings.push([property, convert(name, value), name]);
    const second = SECOND_PROPERTIES[name];
    if (second) settings.push([second[0], second[1](name, value), name]);
  }
  // Unlike librdkafka, kafka-python has no default mechanism.
  const conf = checkObject('conf', options.conf ?? {});
  const mechanism = options.sasl_mechanism ?? conf['sasl.mechanism'] ?? conf['sasl.mechanisms'];
  if (
    mechanism == null &&
    /^SASL/i.test(String(conf['security.protocol'] ?? options.security_protocol))
  )
    throw new TypeError('A security_protocol with SASL needs sasl_mechanism');
  return buildConf(settings, options.conf, NO_TRANSACTIONS);
}

/** @internal Puts the options' names beside the properties in the text of a conflict. */
export function nameOptions(text: string): string {
  return text.replace(/`([\w.]+)[^`]*`/g, (quoted, property: string) => {
    const spelled = property
      .replace(/^message\.timeout/, 'delivery.timeout')
      .replace(/mechanisms$/, 'mechanism');
    const name = Object.keys(PROPERTIES).find((each) => PROPERTIES[each][0] === spelled);
    return name === undefined || name === property ? quoted : `${quoted} (${name})`;
  });
}

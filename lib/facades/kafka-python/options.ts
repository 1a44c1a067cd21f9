// kafka-python's options, and the librdkafka properties that they become.
import type * as k from '../../index';
import {
  checkArray,
  checkChoice,
  checkInteger,
  checkObject,
  checkText,
  type Data,
  INT32_MAX,
  invalid,
} from '../common/checks';
import { buildConf, type Conf, NO_TRANSACTIONS, type Setting } from '../common/conf';
import type { AbstractTokenProvider } from './token-provider';

/** Turns a key or a value into what is sent. */
export type Serializer<Item> =
  ((item: Item) => Data | null) | { serialize(topic: string, item: Item): Data | null };

/** Null, like Python's `None`, stands for the default. */
export interface KafkaProducerOptions<Key = Data | null, Value = Data | null> {
  /** `host[:port]`, or a list of them. `localhost` by default. */
  bootstrap_servers?: string | readonly string[];
  client_id?: string | null;
  key_serializer?: Serializer<Key> | null;
  value_serializer?: Serializer<Value> | null;
  /** 1 by default, or `all` with `enable_idempotence`. */
  acks?: 0 | 1 | -1 | 'all';
  /** 0 by default, or `Infinity` with `enable_idempotence`. */
  retries?: number;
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
  security_protocol?: 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';
  ssl_check_hostname?: boolean;
  ssl_cafile?: string | null;
  ssl_certfile?: string | null;
  /** Unless given, the key is read from `ssl_certfile`. */
  ssl_keyfile?: string | null;
  ssl_password?: string | null;
  ssl_crlfile?: string | null;
  ssl_ciphers?: string | null;
  sasl_mechanism?: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER' | null;
  sasl_plain_username?: string | null;
  sasl_plain_password?: string | null;
  sasl_oauth_token_provider?: AbstractTokenProvider | null;
  conf?: Conf;
}

type Convert = (name: string, value: unknown) => string | number | boolean;

const count: Convert = (name, value) => checkInteger(name, value, 0);
const oneOf =
  (...choices: string[]): Convert =>
  (name, value) =>
    checkChoice(name, value, choices);

function truth(name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(name, 'true or false', value);
}

const servers: Convert = (name, value) => {
  const list = typeof value === 'string' ? [value] : checkArray(name, value);
  return checkText(name, list.map((server) => checkText(`Each of ${name}`, server)).join());
};

const acks: Convert = (name, value) => {
  if (value === 0 || value === 1 || value === -1 || value === 'all') return value;
  throw invalid(name, "0, 1, -1 or 'all'", value);
};

const PROPERTIES: Readonly<Record<string, readonly [property: string, convert: Convert]>> = {
  bootstrap_servers: ['bootstrap.servers', servers],
  client_id: ['client.id', checkText],
  acks: ['acks', acks],
  retries: ['retries', (name, value) => (value === Infinity ? INT32_MAX : count(name, value))],
  enable_idempotence: ['enable.idempotence', truth],
  compression_type: ['compression.type', oneOf('gzip', 'snappy', 'lz4', 'zstd')],
  batch_size: ['batch.size', (name, value) => count(name, value) || 1],
  linger_ms: ['linger.ms', count],
  max_request_size: ['message.max.bytes', count],
  delivery_timeout_ms: ['delivery.timeout.ms', count],
  request_timeout_ms: ['socket.timeout.ms', count],
  retry_backoff_ms: ['retry.backoff.ms', (name, value) => count(name, value) || 1],
  max_in_flight_requests_per_connection: ['max.in.flight', count],
  security_protocol: ['security.protocol', oneOf('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL')],
  ssl_check_hostname: [
    'ssl.endpoint.identification.algorithm',
    (name, value) => (truth(name, value) ? 'https' : 'none'),
  ],
  ssl_cafile: ['ssl.ca.location', checkText],
  ssl_certfile: ['ssl.certificate.location', checkText],
  ssl_keyfile: ['ssl.key.location', checkText],
  ssl_password: ['ssl.key.password', checkText],
  ssl_crlfile: ['ssl.crl.location', checkText],
  ssl_ciphers: ['ssl.cipher.suites', checkText],
  sasl_mechanism: [
    'sasl.mechanism',
    oneOf('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'),
  ],
  sasl_plain_username: ['sasl.username', checkText],
  sasl_plain_password: ['sasl.password', checkText],
};

const OWN_OPTIONS = [
  'key_serializer',
  'value_serializer',
  'buffer_memory',
  'max_block_ms',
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
  const isIdempotent = /^(true|t|1)$/i.test(
    String(conf['enable.idempotence'] ?? options.enable_idempotence),
  );
  return {
    bootstrap_servers: 'test.mock.num.brokers' in conf ? undefined : 'localhost',
    client_id: `kafka-python-producer-${++producersMade}`,
    acks: isIdempotent ? 'all' : 1,
    retries: isIdempotent ? Infinity : 0,
    batch_size: 16_384,
    linger_ms: 0,
    max_request_size: 1_048_576,
    delivery_timeout_ms: 120_000,
    request_timeout_ms: 30_000,
    max_in_flight_requests_per_connection: 5,
    ssl_keyfile: options.ssl_certfile,
  };
}

/** @internal Checks every option's name, and the values of those that become properties. */
export function confOf(given: unknown): k.rd_kafka_conf_t {
  const options = checkObject('options', given, [...Object.keys(PROPERTIES), ...OWN_OPTIONS]);
  const defaults = defaultsFor(options);
  const settings = [...BASE];
  for (const [name, [property, convert]] of Object.entries(PROPERTIES)) {
    const value = options[name] ?? defaults[name];
    if (value == null) continue;
    settings.push([property, convert(name, value), name]);
    // These two each have a second half.
    if (name === 'request_timeout_ms') settings.push(['request.timeout.ms', value, name]);
    if (name === 'retry_backoff_ms') settings.push(['retry.backoff.max.ms', value || 1, name]);
  }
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

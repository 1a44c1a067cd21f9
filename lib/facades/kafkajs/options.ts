// The options of a client and of its producers, and the properties that they become.
import type { ConnectionOptions } from 'node:tls';
import type * as k from '../../index';
import { checkArray, checkFunction, checkInteger, checkText, INT32_MAX } from '../common/checks';
import { asksForSpool, buildConf, type Conf, readProperty, type Setting } from '../common/conf';
import { KafkaJSConnectionError, KafkaJSNonRetriableError } from './errors';
import { nonRetriable } from './failures';
import type { logCreator, logLevel } from './logger';
import { checkOptions, refused, refuseUnless } from './option-checks';
import { type ICustomPartitioner, Partitioners } from './partitioners';
import { type RetryOptions, RetryPolicy } from './retry';
import { type SASLOptions, type Security, securityOf } from './security';

/** Names the first brokers to ask. It is called by each `connect`. */
export type BrokersFunction = () => string[] | Promise<string[]>;

/** What a `Kafka` is made with. Times are in milliseconds. */
export interface KafkaConfig {
  brokers: string[] | BrokersFunction;
  clientId?: string;
  ssl?: ConnectionOptions | boolean;
  sasl?: SASLOptions;
  connectionTimeout?: number;
  authenticationTimeout?: number;
  /** Only the default, 10000. */
  reauthenticationThreshold?: number;
  requestTimeout?: number;
  /** Only the default, true. */
  enforceRequestTimeout?: boolean;
  retry?: RetryOptions;
  logLevel?: logLevel;
  logCreator?: logCreator;
  /** For each of its producers. */
  conf?: Conf;
}

/** What `Kafka.producer` takes. Times are in milliseconds. */
export interface ProducerConfig {
  createPartitioner?: ICustomPartitioner;
  retry?: RetryOptions;
  metadataMaxAge?: number;
  allowAutoTopicCreation?: boolean;
  idempotent?: boolean;
  transactionalId?: string;
  transactionTimeout?: number;
  maxInFlightRequests?: number | null;
  /** Overrides the client's. */
  conf?: Conf;
}

const CLIENT_OPTIONS = [
  ...['brokers', 'clientId', 'ssl', 'sasl', 'retry', 'logLevel', 'logCreator', 'conf'],
  ...['connectionTimeout', 'authenticationTimeout', 'reauthenticationThreshold'],
  ...['requestTimeout', 'enforceRequestTimeout', 'socketFactory'],
];
const PRODUCER_OPTIONS = [
  ...['createPartitioner', 'retry', 'metadataMaxAge', 'allowAutoTopicCreation', 'idempotent'],
  ...['transactionalId', 'transactionTimeout', 'maxInFlightRequests', 'conf'],
];

const REQUEST_TIMEOUT_MS_MAX = 300_000;
const SETUP_TIMEOUT_MS_MIN = 1000;
const METADATA_INTERVAL_MS_MAX = 3_600_000;
const IDEMPOTENT_IN_FLIGHT_MAX = 5;

const BASE: Setting[] = [
  // Each call ends the lingering itself. Until then, this keeps its messages in one batch.
  ['linger.ms', 5],
  ['batch.num.messages', 1_000_000],
  // As in KafkaJS, the broker judges a message's size. It takes requests of up to 100 MiB.
  ['message.max.bytes', 100_000_000],
  ['log.connection.close', false],
];

const OUTLAST_OUTAGES: readonly Setting[] = [
  ['retries', INT32_MAX],
  ['message.timeout.ms', 0],
];

// As in KafkaJS, nothing limits what is on its way, so no message has to wait for room.
const FIXED = {
  'queue.buffering.max.messages': '0',
  'queue.buffering.max.kbytes': String(INT32_MAX),
  partitioner: 'murmur2_random',
};

/** @internal A checked `KafkaConfig`. */
export class ClientOptions {
  readonly given: KafkaConfig;
  readonly security: Security;
  readonly connectionTimeoutMs: number;
  readonly authenticationTimeoutMs: number;
  readonly requestTimeoutMs: number;
  readonly clientId: string;

  constructor(config: unknown) {
    const given = checkOptions('the config of Kafka', config, CLIENT_OPTIONS);
    const timeOf = (name: string, fallback: number, max?: number): number =>
      checkInteger(name, given[name] ?? fallback, 0, max);
    if (given.socketFactory != null)
      throw refused('socketFactory', 'sockets are opened outside JavaScript');
    refuseUnless(
      'enforceRequestTimeout',
      given.enforceRequestTimeout,
      true,
      `raise requestTimeout, up to ${REQUEST_TIMEOUT_MS_MAX}`,
    );
    refuseUnless(
      'reauthenticationThreshold',
      given.reauthenticationThreshold,
      10_000,
      'a login is renewed by itself, before its session ends',
    );
    this.given = given as unknown as KafkaConfig;
    this.security = securityOf(given.ssl, given.sasl);
    this.connectionTimeoutMs = timeOf('connectionTimeout', 1000);
    this.authenticationTimeoutMs = timeOf('authenticationTimeout', 10_000);
    this.requestTimeoutMs = timeOf('requestTimeout', 30_000, REQUEST_TIMEOUT_MS_MAX);
    this.clientId = this.given.clientId ?? 'kafkajs';
  }

  /** The value of `bootstrap.servers`. */
  async brokers(): Promise<string> {
    const { brokers } = this.given;
    let list: unknown;
    try {
      list = typeof brokers === 'function' ? await brokers() : brokers;
    } catch (cause) {
      throw new KafkaJSConnectionError(
        `The brokers function failed: ${nonRetriable(cause).message}`,
        { cause },
      );
    }
    try {
      const checked = checkArray('brokers', list).map((each) => checkText('Each of brokers', each));
      if (checked.length === 0) throw new TypeError('brokers must not be empty');
      return checked.join();
    } catch (error) {
      throw nonRetriable(error);
    }
  }
}

/** @internal A checked `ProducerConfig`, with its client's options. */
export class ProducerOptions {
  readonly retry: RetryPolicy;
  readonly createPartitioner: ICustomPartitioner;
  readonly isIdempotent: boolean;
  readonly transactionalId: string;
  readonly metadataMaxAgeMs: number;
  /** How long a call may go on without a broker's answer. */
  readonly patienceMs: number;
  readonly #given: ProducerConfig;

  constructor(
    readonly client: ClientOptions,
    config: unknown,
  ) {
    const given: ProducerConfig = checkOptions(
      'the config of a producer',
      config,
      PRODUCER_OPTIONS,
    );
    this.#given = given;
    this.retry = new RetryPolicy(client.given.retry, given.retry);
    this.createPartitioner = given.createPartitioner ?? Partitioners.DefaultPartitioner;
    checkFunction('createPartitioner', this.createPartitioner);
    this.transactionalId = given.transactionalId
      ? checkText('transactionalId', given.transactionalId)
      : '';
    this.metadataMaxAgeMs = checkInteger(
      'metadataMaxAge',
      given.metadataMaxAge ?? 300_000,
      0,
      Number.MAX_SAFE_INTEGER,
    );
    this.patienceMs = this.retry.patienceMs(client.requestTimeoutMs);
    // Made now, so that a bad option is refused by the call that gave it.
    this.isIdempotent = readProperty(this.confFor('', false), 'enable.idempotence') === 'true';
    if (this.transactionalId !== '') this.confFor('', true);
    if (this.isIdempotent && this.retry.retries === 0)
      throw new KafkaJSNonRetriableError(
        'An idempotent producer needs retry.retries of at least 1',
      );
  }

  confFor(brokers: string, isTransactional: boolean): k.rd_kafka_conf_t {
    const { security, given } = this.client;
    const own = { ...given.conf, ...this.#given.conf };
    const settings: Setting[] = [
      ...BASE,
      ['bootstrap.servers', brokers],
      ...this.#connectionSettings(),
      ...security.settings,
      ...this.#deliverySettings(isTransactional),
      ...(asksForSpool(own) ? OUTLAST_OUTAGES : []),
    ];
    const fixed = { ...FIXED, 'transactional.id': isTransactional ? this.transactionalId : '' };
    const conf = buildConf(settings, own, fixed);
    security.complete(conf);
    return conf;
  }

  #connectionSettings(): Setting[] {
    const { clientId, connectionTimeoutMs, authenticationTimeoutMs, requestTimeoutMs } =
      this.client;
    const setupMs = Math.max(SETUP_TIMEOUT_MS_MIN, connectionTimeoutMs + authenticationTimeoutMs);
    const metadataMs = Math.min(Math.max(1, this.metadataMaxAgeMs), METADATA_INTERVAL_MS_MAX);
    return [
      ['client.id', clientId, 'clientId'],
      ['socket.connection.setup.timeout.ms', Math.min(setupMs, INT32_MAX)],
      ['socket.timeout.ms', requestTimeoutMs, 'requestTimeout'],
      ['socket.keepalive.enable', true],
      ['topic.metadata.refresh.interval.ms', Math.max(metadataMs, this.retry.firstWaitMs)],
      [
        'allow.auto.create.topics',
        this.#given.allowAutoTopicCreation ?? true,
        'allowAutoTopicCreation',
      ],
    ];
  }

  #deliverySettings(isTransactional: boolean): Setting[] {
    const { idempotent, maxInFlightRequests, transactionTimeout = 60_000 } = this.#given;
    const { retries, firstWaitMs, waitMsMax } = this.retry;
    const isNumbered = isTransactional || Boolean(idempotent);
    // A call can take several batches. Without numbers, only one at a time keeps them in order.
    const inFlight =
      maxInFlightRequests == null
        ? undefined
        : checkInteger('maxInFlightRequests', maxInFlightRequests, 1);
    const inFlightMax = isNumbered
      ? Math.min(inFlight ?? Infinity, IDEMPOTENT_IN_FLIGHT_MAX)
      : (inFlight ?? 1);
    const limitMs = isTransactional
      ? checkInteger('transactionTimeout', transactionTimeout, 1000)
      : Infinity;
    const settings: Setting[] = [
      ['enable.idempotence', isNumbered],
      ['max.in.flight', inFlightMax, 'maxInFlightRequests'],
      ['retries', isTransactional ? Math.max(1, retries) : retries],
      ['retry.backoff.ms', firstWaitMs],
      ['retry.backoff.max.ms', waitMsMax],
      ['message.timeout.ms', Math.min(this.patienceMs, limitMs)],
    ];
    if (isTransactional) settings.push(['transaction.timeout.ms', limitMs]);
    return settings;
  }
}

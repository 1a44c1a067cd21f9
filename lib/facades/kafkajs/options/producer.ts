// The options of a producer, and the properties that they and its client's options become.
import type * as k from '../../../index';
import { INT32_MAX, readProperty } from '../../../channel/properties';
import { checkFunction, checkInteger, checkText } from '../../common/checks';
import { asksForSpool, buildConf, type Conf, type Setting } from '../../common/conf';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { type ICustomPartitioner, Partitioners } from '../messages/partitioners';
import { checkOptions } from './checks';
import type { ClientOptions } from './client';
import { type RetryOptions, RetryPolicy } from './retry';

/** What `Kafka.producer` takes. Times are in milliseconds. */
export interface ProducerConfig {
  createPartitioner?: ICustomPartitioner;
  retry?: RetryOptions;
  metadataMaxAge?: number;
  allowAutoTopicCreation?: boolean;
  /** Unless given, batches are idempotent wherever the call's `acks` and the cluster allow it. */
  idempotent?: boolean;
  transactionalId?: string;
  transactionTimeout?: number;
  maxInFlightRequests?: number | null;
  /** Overrides the client's. */
  conf?: Conf;
}

const PRODUCER_OPTIONS = [
  ...['createPartitioner', 'retry', 'metadataMaxAge', 'allowAutoTopicCreation', 'idempotent'],
  ...['transactionalId', 'transactionTimeout', 'maxInFlightRequests', 'conf'],
];

const SETUP_TIMEOUT_MS_MIN = 1000;
const METADATA_INTERVAL_MS_MAX = 3_600_000;
const IDEMPOTENT_IN_FLIGHT_MAX = 5;

const BASE: Setting[] = [
  // Each call ends the lingering itself. Until then, lingering keeps its messages in one batch.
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

// KafkaJS has no limit on the messages that await delivery, so the queue is never full.
const FIXED = {
  'queue.buffering.max.messages': '0',
  'queue.buffering.max.kbytes': String(INT32_MAX),
  partitioner: 'murmur2_random',
};

/** @internal A checked `ProducerConfig`, with its client's options. */
export class ProducerOptions {
  readonly retry: RetryPolicy;
  readonly createPartitioner: ICustomPartitioner;
  readonly isIdempotent: boolean;
  readonly transactionalId: string;
  readonly metadataMaxAgeMs: number;
  /** How long a call may go on without a broker's answer. */
  readonly callTimeoutMs: number;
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
    this.callTimeoutMs = this.retry.totalMs(client.requestTimeoutMs);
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
    const needsIdempotence = isTransactional || Boolean(idempotent);
    // Without the option, the library's default applies: idempotence wherever it is possible.
    const forbidsIdempotence = !needsIdempotence && idempotent != null;
    const inFlight =
      maxInFlightRequests == null
        ? undefined
        : checkInteger('maxInFlightRequests', maxInFlightRequests, 1);
    // A call can take several batches. Where idempotence is not certain, as for a call with
    // `acks: 1`, only one request at a time keeps those batches in order.
    const inFlightMax = Math.min(
      inFlight ?? (needsIdempotence ? Infinity : 1),
      forbidsIdempotence ? Infinity : IDEMPOTENT_IN_FLIGHT_MAX,
    );
    const limitMs = isTransactional
      ? checkInteger('transactionTimeout', transactionTimeout, 1000)
      : Infinity;
    const settings: Setting[] = [
      ['max.in.flight', inFlightMax, 'maxInFlightRequests'],
      ['retries', isTransactional ? Math.max(1, retries) : retries],
      ['retry.backoff.ms', firstWaitMs],
      ['retry.backoff.max.ms', waitMsMax],
      ['message.timeout.ms', Math.min(this.callTimeoutMs, limitMs)],
    ];
    if (needsIdempotence || forbidsIdempotence)
      settings.push(['enable.idempotence', needsIdempotence]);
    if (isTransactional) settings.push(['transaction.timeout.ms', limitMs]);
    return settings;
  }
}

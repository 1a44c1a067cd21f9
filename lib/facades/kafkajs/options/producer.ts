// The options of a producer, and the properties that they and its client's options become.
import type * as k from '../../../index';
import { INT32_MAX, readProperty } from '../../../channel/properties';
import { checkFunction, checkText } from '../../common/checks';
import { asksForSpool, buildConf, type Conf, type Setting } from '../../common/conf';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { type ICustomPartitioner, Partitioners } from '../messages/partitioners';
import { checkAmount, checkOptions } from './checks';
import type { ClientOptions } from './client';
import { withOptionNames } from './option-names';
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
const SOCKET_TIMEOUT_MS_MAX = 300_000;
const TRANSACTION_TIMEOUT_MS_MIN = 1000;
const METADATA_INTERVAL_MS_MAX = 3_600_000;
const IN_FLIGHT_MAX = 1_000_000;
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
  readonly transactionTimeoutMs: number;
  readonly metadataMaxAgeMs: number;
  /** How long a call may go on without a broker's answer. */
  readonly callTimeoutMs: number;
  readonly #given: ProducerConfig;
  readonly #conf: Conf;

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
    this.#conf = { ...client.given.conf, ...given.conf };
    this.retry = new RetryPolicy(client.given.retry, given.retry);
    this.createPartitioner = given.createPartitioner ?? Partitioners.DefaultPartitioner;
    checkFunction('createPartitioner', this.createPartitioner);
    this.transactionalId = given.transactionalId
      ? checkText('transactionalId', given.transactionalId)
      : '';
    this.transactionTimeoutMs = this.#checkTransactionTimeout();
    this.metadataMaxAgeMs = checkAmount('metadataMaxAge', given.metadataMaxAge ?? 300_000, 0);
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
    const { security } = this.client;
    const settings: Setting[] = [
      ...BASE,
      ['bootstrap.servers', brokers],
      ...this.#connectionSettings(isTransactional),
      ...security.settings,
      ...this.#deliverySettings(isTransactional),
      ...(asksForSpool(this.#conf) ? OUTLAST_OUTAGES : []),
    ];
    const fixed = { ...FIXED, 'transactional.id': isTransactional ? this.transactionalId : '' };
    try {
      const conf = buildConf(settings, this.#conf, fixed);
      security.complete(conf);
      return conf;
    } catch (error) {
      throw new TypeError(this.withOptionNames((error as Error).message), { cause: error });
    }
  }

  /** An error's text from the library, in the names that the caller used. */
  withOptionNames(text: string): string {
    return withOptionNames(text, this.#conf);
  }

  #checkTransactionTimeout(): number {
    if (this.transactionalId === '') return Infinity;
    const property = 'transaction.timeout.ms';
    const [name, value] =
      property in this.#conf
        ? [`conf["${property}"]`, this.#conf[property]]
        : ['transactionTimeout', this.#given.transactionTimeout ?? 60_000];
    return checkAmount(name, value, TRANSACTION_TIMEOUT_MS_MIN);
  }

  #connectionSettings(isTransactional: boolean): Setting[] {
    const { clientId, connectionTimeoutMs, authenticationTimeoutMs, requestTimeoutMs } =
      this.client;
    const setupMs = Math.max(SETUP_TIMEOUT_MS_MIN, connectionTimeoutMs + authenticationTimeoutMs);
    const metadataMs = Math.min(Math.max(1, this.metadataMaxAgeMs), METADATA_INTERVAL_MS_MAX);
    // A request may not outlast its transaction.
    const limitMs = isTransactional ? this.transactionTimeoutMs : Infinity;
    return [
      ['client.id', clientId, 'clientId'],
      ['socket.connection.setup.timeout.ms', Math.min(setupMs, INT32_MAX)],
      ['socket.timeout.ms', Math.min(requestTimeoutMs, limitMs, SOCKET_TIMEOUT_MS_MAX)],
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
    const { idempotent, maxInFlightRequests } = this.#given;
    const { retries, firstWaitMs, waitMsMax } = this.retry;
    const needsIdempotence = isTransactional || Boolean(idempotent);
    // Without the option, the library's default applies: idempotence wherever it is possible.
    const forbidsIdempotence = !needsIdempotence && idempotent != null;
    const inFlight =
      maxInFlightRequests == null
        ? undefined
        : checkAmount('maxInFlightRequests', maxInFlightRequests, 1, IN_FLIGHT_MAX);
    // A call can take several batches. Where idempotence is not certain, as for a call with
    // `acks: 1`, only one request at a time keeps those batches in order.
    const inFlightMax = Math.min(
      inFlight ?? (needsIdempotence ? Infinity : 1),
      forbidsIdempotence ? Infinity : IDEMPOTENT_IN_FLIGHT_MAX,
    );
    const limitMs = isTransactional ? this.transactionTimeoutMs : Infinity;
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

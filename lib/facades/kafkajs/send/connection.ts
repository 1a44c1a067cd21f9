import * as k from '../../../index';
import { Channel } from '../../../channel/channel';
import type { Failure } from '../../../channel/failure';
import { readProperty } from '../../../channel/properties';
import type { ProducerContext } from '../context';
import { type KafkaJSError, KafkaJSNonRetriableError } from '../errors/classes';
import { afterRetries, errorOf } from '../errors/from-codes';
import { emitRequestEvents } from '../monitoring/request-events';
import type { BrokerList } from './broker-list';

// By syslog level.
const LOG_METHODS = ['error', 'error', 'error', 'error', 'warn', 'info', 'info', 'debug'] as const;

/** @internal A channel that logs, emits events and connects as KafkaJS does. */
export class Connection {
  readonly channel: Channel;
  /** When the handle told of a fatal error, by `performance.now`. */
  fatalErrorAt: number | undefined;
  // Undefined if `conf` names the brokers.
  readonly #brokers: BrokerList | undefined;
  #connecting: AbortController | undefined;
  #knownBrokers: string;
  #lastError: string | undefined;

  constructor(
    private readonly context: ProducerContext,
    conf: k.rd_kafka_conf_t,
    brokers: BrokerList,
    beforeExit?: () => void,
  ) {
    if (readProperty(conf, 'bootstrap.servers') === brokers.latest.trim()) this.#brokers = brokers;
    this.#knownBrokers = brokers.latest;
    const log = context.logger.namespace('Connection');
    const { clientId } = context.options.client;
    k.rd_kafka_conf_set_log_cb(conf, (_rk, level, facility, text) => {
      log[LOG_METHODS[level]](text, { facility, clientId });
    });
    emitRequestEvents(conf, context.listeners);
    this.channel = new Channel(conf, {
      confError: (text) =>
        new KafkaJSNonRetriableError(`Invalid options: ${context.options.withOptionNames(text)}`),
      onError: this.#noteError.bind(this),
      onWarning: context.logger.error,
      beforeExit,
    });
  }

  /** Waits for a broker's answer. Without one it ends the channel and throws, unless it spools. */
  async establish(connecting: AbortController): Promise<void> {
    const { retry, client } = this.context.options;
    const { rk, hasSpool } = this.channel;
    this.#connecting = connecting;
    const ping = (timeoutMs: number) => k.rd_kafka_ping_async(rk, timeoutMs, connecting.signal);
    try {
      const attemptMs = client.connectionTimeoutMs;
      let code = await ping(hasSpool ? attemptMs : retry.totalMs(attemptMs));
      // If no error has come either, a handshake is still under way.
      if (code !== 0 && !this.#lastError) code = await ping(client.authenticationTimeoutMs);
      if (code === 0) return;
      const cause = this.#lastError ?? k.rd_kafka_err2str(code);
      if (!hasSpool) throw afterRetries(errorOf(k.RD_KAFKA_RESP_ERR__TRANSPORT, cause), retry);
      this.context.logger.warn(`No broker has answered, so messages wait in the spool: ${cause}`);
    } catch (error) {
      this.channel.destroy();
      throw error;
    }
  }

  /** The error for a failure that the library has stopped retrying. */
  errorFor(failure: Failure): KafkaJSError {
    // A fatal error purges the queue, and is the cause of all that fails after it.
    const { code, text } = this.channel.fatalFailure ?? failure;
    return afterRetries(errorOf(code, text), this.context.options.retry);
  }

  #noteError(code: k.rd_kafka_resp_err_t, text: string): void {
    // "All brokers are down" says less than the error of the last broker does.
    if (code !== k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) this.#lastError = text;
    else if (this.#brokers) void this.#addNewBrokers(this.#brokers);
    if (code === k.RD_KAFKA_RESP_ERR__FATAL) this.fatalErrorAt ??= performance.now();
    if (code === k.RD_KAFKA_RESP_ERR__AUTHENTICATION) this.#connecting?.abort(errorOf(code, text));
  }

  async #addNewBrokers(brokers: BrokerList): Promise<void> {
    await brokers.refresh();
    if (this.channel.isDestroyed || brokers.latest === this.#knownBrokers) return;
    this.#knownBrokers = brokers.latest;
    k.rd_kafka_brokers_add(this.channel.rk, brokers.latest);
  }
}

// One producer handle, from its first answer to its end.
import * as k from '../../index';
import { readProperty } from '../common/conf';
import { Delivery, type MessageFailure } from './delivery';
import { type KafkaJSError, KafkaJSNonRetriableError } from './errors';
import type { Listeners } from './events';
import { afterRetries, errorOf } from './failures';
import type { Logger } from './logger';
import type { ProducerOptions } from './options';
import type { Place } from './placement';
import { emitRequestEvents } from './request-events';

/** @internal What a producer's connections share. */
export interface ProducerContext {
  readonly options: ProducerOptions;
  readonly logger: Logger;
  readonly listeners: Listeners;
  readonly place: Place;
}

// By syslog level.
const LOG_METHODS = ['error', 'error', 'error', 'error', 'warn', 'info', 'info', 'debug'] as const;

/** @internal */
export class Connection {
  readonly rk: k.rd_kafka_t;
  readonly #options: ProducerOptions;
  // A spool keeps its messages at a fatal error, and reports none of them.
  readonly #spooled: Set<Delivery> | null;
  #giveUp: AbortController | undefined;
  #lastFailure: MessageFailure | undefined;

  constructor(
    { options, logger, listeners }: ProducerContext,
    brokers: string,
    isTransactional: boolean,
  ) {
    this.#options = options;
    const conf = options.confFor(brokers, isTransactional);
    this.#spooled = readProperty(conf, 'queue.spool.directory') === '' ? null : new Set();
    const log = logger.namespace('Connection');
    const { clientId } = options.client;
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => {
      // An earlier producer's messages come from the spool without their calls.
      if (report._private instanceof Delivery) report._private.note(report);
    });
    k.rd_kafka_conf_set_log_cb(conf, (_rk, level, facility, text) => {
      log[LOG_METHODS[level]](text, { facility, clientId });
    });
    k.rd_kafka_conf_set_error_cb(conf, (_rk, code, text) => {
      this.#noteFailure({ code, text });
    });
    emitRequestEvents(conf, listeners);
    const errstr = k.cell('');
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (rk === null) throw new KafkaJSNonRetriableError(`Invalid options: ${errstr.value}`);
    k.rd_kafka_auto_poll(rk, true);
    this.rk = rk;
  }

  /** Waits for a broker's answer. Without one, it ends the handle and throws. */
  async establish(giveUp: AbortController): Promise<void> {
    const { retry, client } = this.#options;
    this.#giveUp = giveUp;
    const ping = (timeoutMs: number) => k.rd_kafka_ping_async(this.rk, timeoutMs, giveUp.signal);
    try {
      let code = await ping(retry.patienceMs(client.connectionTimeoutMs));
      // Nothing has gone wrong yet, so a handshake is under way.
      if (code !== 0 && !this.#lastFailure) code = await ping(client.authenticationTimeoutMs);
      if (code === 0) return;
      throw afterRetries(
        errorOf(
          k.RD_KAFKA_RESP_ERR__TRANSPORT,
          this.#lastFailure?.text ?? k.rd_kafka_err2str(code),
        ),
        retry,
      );
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  /** Sees to it that the delivery settles. */
  watch(delivery: Delivery): void {
    this.#spooled?.add(delivery);
    if (this.#spooled) void delivery.settled.then(() => this.#spooled?.delete(delivery));
  }

  /** Waits for an earlier producer's messages, within the retries' time. The rest stay in the spool. */
  async sendInherited(): Promise<void> {
    if (this.#spooled) await k.rd_kafka_flush_async(this.rk, this.#options.patienceMs);
  }

  /** The error for a failure that the library has stopped retrying. */
  errorFor({ code, text }: MessageFailure): KafkaJSError {
    // A fatal error purges the queue, and is the cause of all that fails after it.
    const cause = k.cell('');
    const fatal = k.rd_kafka_fatal_error(this.rk, cause);
    return afterRetries(
      fatal ? errorOf(fatal, cause.value) : errorOf(code, text),
      this.#options.retry,
    );
  }

  destroy(): void {
    k.rd_kafka_destroy(this.rk);
  }

  #noteFailure(failure: MessageFailure): void {
    // That summary says less than the failures before it.
    if (failure.code !== k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) this.#lastFailure = failure;
    if (failure.code === k.RD_KAFKA_RESP_ERR__FATAL)
      for (const delivery of this.#spooled ?? []) delivery.abandon(failure);
    if (failure.code === k.RD_KAFKA_RESP_ERR__AUTHENTICATION)
      this.#giveUp?.abort(errorOf(failure.code, failure.text));
  }
}

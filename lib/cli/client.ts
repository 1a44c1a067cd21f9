// From options to a producer handle.
import * as k from '../index';
import type { Display } from './display';
import type { Options } from './options';
import { UsageError } from './usage';

/** How long the cluster may take to give its first answer, without -m. */
export const ANSWER_TIMEOUT_MS = 10_000;

// The library's default of 1 GiB would let a fast disk fill that much memory.
const QUEUE_KBYTES = 32 * 1024;
const QUEUE_LIMIT = 'queue.buffering.max.kbytes';
const UNSIGNED_TOKENS = 'enable.sasl.oauthbearer.unsecure.jwt';

/** A property's value, or '' if it has none. */
export function propertyOf(conf: k.rd_kafka_conf_t, name: string): string {
  const text = k.cell('');
  k.rd_kafka_conf_get(conf, name, text);
  return text.value;
}

// The library would wait for a refresh callback, which only a program can give.
function lacksTokens(conf: k.rd_kafka_conf_t): boolean {
  return (
    propertyOf(conf, 'security.protocol').startsWith('sasl') &&
    propertyOf(conf, 'sasl.mechanisms').trim().toUpperCase() === 'OAUTHBEARER' &&
    propertyOf(conf, 'sasl.oauthbearer.method') !== 'oidc' &&
    propertyOf(conf, UNSIGNED_TOKENS) !== 'true'
  );
}

/** Applies -F, then -X and the flags that stand for a property. */
export function configure({ propertyFiles, properties }: Options): k.rd_kafka_conf_t {
  const conf = k.rd_kafka_conf_new();
  const errstr = k.cell('');
  for (const file of propertyFiles) {
    if (k.rd_kafka_conf_load(conf, file, errstr)) throw new UsageError(errstr.value);
  }
  for (const [flag, name, value] of properties) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr))
      throw new UsageError(`${flag}: ${errstr.value}`);
  }
  if (!propertyOf(conf, 'bootstrap.servers') && propertyOf(conf, 'test.mock.num.brokers') === '0')
    throw new UsageError('Name the brokers with -b, or with bootstrap.servers');
  if (propertyOf(conf, 'delivery.report.only.error') === 'true')
    throw new UsageError('delivery.report.only.error would leave deliveries uncounted');
  if (lacksTokens(conf)) {
    throw new UsageError(
      `OAUTHBEARER needs tokens: set sasl.oauthbearer.method=oidc or ${UNSIGNED_TOKENS}=true`,
    );
  }
  if (!(QUEUE_LIMIT in conf.toJSON())) {
    const messageKbytes = Math.ceil(Number(propertyOf(conf, 'message.max.bytes')) / 1024);
    k.rd_kafka_conf_set(conf, QUEUE_LIMIT, String(Math.max(QUEUE_KBYTES, 2 * messageKbytes)), null);
  }
  return conf;
}

/** A producer whose callbacks run from the event loop, and whose troubles are displayed. */
export class Client {
  readonly rk: k.rd_kafka_t;
  private readonly addresses: string;
  private lastError: string | undefined;
  /** Takes the log's lines while the addresses are checked. */
  private addressFaults: string[] | undefined;

  constructor(conf: k.rd_kafka_conf_t, display: Display, onFatal?: (reason: string) => void) {
    k.rd_kafka_conf_set_log_cb(conf, (_rk, _level, facility, text) => {
      if (this.addressFaults) this.addressFaults.push(text);
      else display.note(`${facility}: ${text}`);
    });
    k.rd_kafka_conf_set_error_cb(conf, (_rk, err, reason) => {
      if (err === k.RD_KAFKA_RESP_ERR__FATAL) onFatal?.(reason);
      // That all brokers are down says less than why the last one is.
      if (err !== k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) this.lastError = reason;
    });
    this.addresses = propertyOf(conf, 'bootstrap.servers');
    const errstr = k.cell('');
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (!rk) throw new UsageError(errstr.value);
    this.rk = rk;
  }

  /** Callbacks run from here on. A spool's reports can come at once. */
  start(): void {
    if (!k.rd_kafka_handle_mock_cluster(this.rk)) this.checkAddresses();
    k.rd_kafka_auto_poll(this.rk, true);
  }

  // The library skips a bad address, and would wait for a good one to be added.
  private checkAddresses(): void {
    k.rd_kafka_poll(this.rk, 0);
    const faults: string[] = (this.addressFaults = []);
    const usable = k.rd_kafka_brokers_add(this.rk, this.addresses);
    k.rd_kafka_poll(this.rk, 0);
    this.addressFaults = undefined;
    if (usable > 0) return;
    throw this.refuse(['No broker address can be used', ...faults.slice(0, 1)].join(': '));
  }

  // What a spool holds would keep the process alive.
  private refuse(reason: string): UsageError {
    this.close();
    return new UsageError(reason);
  }

  openTopic(name: string): k.rd_kafka_topic_t {
    const rkt = k.rd_kafka_topic_new(this.rk, name, null);
    if (rkt) return rkt;
    throw this.refuse(`-t "${name}": ${k.rd_kafka_err2str(k.rd_kafka_last_error())}`);
  }

  /** Explains a request that no broker answered. */
  describeSilence(timeoutMs: number): string {
    const cause = this.lastError ? `: ${this.lastError}` : '';
    return `No broker answered in ${timeoutMs / 1000} s${cause}`;
  }

  close(): void {
    k.rd_kafka_destroy(this.rk);
  }
}

// From options to a producer handle.
import { resolve } from 'node:path';
import * as k from '../index';
import { Channel, type ChannelOptions } from '../channel/channel';
import { readProperty } from '../channel/properties';
import type { Display } from './display';
import type { Options } from './options';
import { UsageError } from './usage';

/** How long the cluster may take to give its first answer, without -m. */
export const ANSWER_TIMEOUT_MS = 10_000;

// The library's default of 1 GiB would let a fast disk fill that much memory.
const QUEUE_KBYTES = 32 * 1024;
const QUEUE_LIMIT = 'queue.buffering.max.kbytes';
const UNSIGNED_TOKENS = 'enable.sasl.oauthbearer.unsecure.jwt';

// The library would wait for a refresh callback, which only a program can give.
function lacksTokens(conf: k.rd_kafka_conf_t): boolean {
  return (
    readProperty(conf, 'security.protocol').startsWith('sasl') &&
    readProperty(conf, 'sasl.mechanisms').trim().toUpperCase() === 'OAUTHBEARER' &&
    readProperty(conf, 'sasl.oauthbearer.method') !== 'oidc' &&
    readProperty(conf, UNSIGNED_TOKENS) !== 'true'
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
  if (
    !readProperty(conf, 'bootstrap.servers') &&
    readProperty(conf, 'test.mock.num.brokers') === '0'
  )
    throw new UsageError('Name the brokers with -b, or with bootstrap.servers');
  if (readProperty(conf, 'delivery.report.only.error') === 'true')
    throw new UsageError('delivery.report.only.error would leave deliveries uncounted');
  if (lacksTokens(conf)) {
    throw new UsageError(
      `OAUTHBEARER needs tokens: set sasl.oauthbearer.method=oidc or ${UNSIGNED_TOKENS}=true`,
    );
  }
  if (!(QUEUE_LIMIT in conf.toJSON())) {
    const messageKbytes = Math.ceil(Number(readProperty(conf, 'message.max.bytes')) / 1024);
    k.rd_kafka_conf_set(conf, QUEUE_LIMIT, String(Math.max(QUEUE_KBYTES, 2 * messageKbytes)), null);
  }
  return conf;
}

interface ClientCallbacks extends Pick<ChannelOptions, 'onReport' | 'onInherited'> {
  readonly onFatal?: (reason: string) => void;
  /** The log's lines of this facility are not displayed. */
  readonly hidesFacility?: string;
}

/** The command's channel, with its log and errors displayed. */
export class Client {
  readonly channel: Channel;
  lastError: string | undefined;
  /** Why messages wait in the spool, if the spool has said that they need an operator. */
  spoolObstacle: string | undefined;
  private spoolDamage: string | undefined;
  /** Takes the log's lines while the addresses are checked. */
  private addressFaults: string[] | undefined;

  constructor(
    conf: k.rd_kafka_conf_t,
    private readonly display: Display,
    callbacks: ClientCallbacks = {},
  ) {
    const spool = readProperty(conf, 'queue.spool.directory');
    k.rd_kafka_conf_set_log_cb(conf, (_rk, _level, facility, text) => {
      if (this.addressFaults) this.addressFaults.push(text);
      else if (facility !== callbacks.hidesFacility) display.note(`${facility}: ${text}`);
    });
    this.channel = new Channel(conf, {
      ...callbacks,
      confError: (text) => new UsageError(text),
      onError: (code, text) => {
        if (code === k.RD_KAFKA_RESP_ERR__FATAL) callbacks.onFatal?.(text);
        // A broker can cause the same codes, but only the spool's errors name its directory.
        if (spool !== '' && text.includes(resolve(spool))) {
          if (code === k.RD_KAFKA_RESP_ERR__BAD_MSG) this.spoolDamage ??= text;
          else this.spoolObstacle = text;
        }
        // "All brokers are down" says less than the error of the last broker does.
        if (code !== k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) this.lastError = text;
      },
    });
  }

  /**
   * Throws if no broker's address can be used. The library skips a bad address, and would wait for
   * a good one to be added. Callbacks can run during this call.
   */
  checkAddresses(): void {
    const { rk } = this.channel;
    if (k.rd_kafka_handle_mock_cluster(rk)) return;
    k.rd_kafka_poll(rk, 0);
    const faults: string[] = (this.addressFaults = []);
    const usable = k.rd_kafka_brokers_add(rk, this.channel.property('bootstrap.servers'));
    k.rd_kafka_poll(rk, 0);
    this.addressFaults = undefined;
    if (usable > 0) return;
    throw this.refuse(['No broker address can be used', ...faults.slice(0, 1)].join(': '));
  }

  openTopic(name: string): k.rd_kafka_topic_t {
    const rkt = k.rd_kafka_topic_new(this.channel.rk, name, null);
    if (rkt) return rkt;
    throw this.refuse(`-t "${name}": ${k.rd_kafka_err2str(k.rd_kafka_last_error())}`);
  }

  get hasMetDamage(): boolean {
    return this.spoolDamage !== undefined;
  }

  /** Ends the handle, and tells of any damage to its spool, even with -q. */
  end(): void {
    k.rd_kafka_poll(this.channel.rk, 0);
    this.channel.destroy();
    if (this.spoolDamage) this.display.problem(`The spool was damaged. ${this.spoolDamage}`);
  }

  /** Explains a request that no broker answered. */
  describeSilence(timeoutMs: number): string {
    const cause = this.lastError ? `: ${this.lastError}` : '';
    return `No broker answered in ${timeoutMs / 1000} s${cause}`;
  }

  // The handle is ended first, as the messages in a spool would keep the process alive.
  private refuse(reason: string): UsageError {
    this.channel.destroy();
    return new UsageError(reason);
  }
}

// Making and ending producers.
import { checkErrstr, checkInt32, checkString, writeText } from '../base/calls/arguments';
import type { Out } from '../base/calls/cell';
import { EBUSY, EINVAL, ETIMEDOUT } from '../base/errors/errno';
import {
  RD_KAFKA_RESP_ERR__CONFLICT,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
} from '../base/errors/error-codes';
import { rd_kafka_t } from '../base/handles/handle';
import { setLastError } from '../base/errors/last-error';
import { LogLevel } from '../base/logs/log-level';
import { addon } from '../binding/addon';
import type { rd_kafka_conf_t } from '../conf/state/conf-handles';
import { resolveConf, type ResolvedConf } from '../conf/resolve/resolve';
import { checkProtocolIsChosen, usesTls } from '../conf/resolve/resolve-security';
import { loadTlsOptions } from '../security/tls-options';
import { parseBrokerList } from '../client/broker-list';
import { Client, clientOf, reportFlagsOf } from '../client/client';
import { logStart } from '../client/debug';
import { installInterceptors, publishConf } from '../client/interceptors/install';
import { isInUse, takePart } from '../client/parts/take-part';
import { queuesLogs } from '../client/reports/notices';
import { prepareSpool } from '../client/spool';
import { ownMockClusters, startMockCluster } from './mock/mock-cluster';

/** The only type of handle that this package makes. */
export const RD_KAFKA_PRODUCER = 0;
/** Refused by `rd_kafka_new`. */
export const RD_KAFKA_CONSUMER = 1;
/** The type of a handle. */
export type rd_kafka_type_t = 0 | 1;

/** Accepted by `rd_kafka_destroy_flags`. It means nothing to a producer. */
export const RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE = 8;

// The protocol gives these a 16-bit length.
const NAME_BYTES_MAX = 0x7fff;
const DESTROYED_CHECK_MS = 10;

function addBrokers(client: Client, list: string): number {
  let added = 0;
  for (const entry of parseBrokerList(list, client.conf.settings['security.protocol'])) {
    if (typeof entry === 'string') {
      client.log(LogLevel.Warning, 'BROKER', entry);
    } else {
      client.addBroker(entry.host, entry.port);
      added++;
    }
  }
  return added;
}

function refusalOf({ settings, given }: ResolvedConf): string | undefined {
  for (const name of ['client.id', 'transactional.id'] as const) {
    if (Buffer.byteLength(settings[name]) > NAME_BYTES_MAX)
      return `\`${name}\` may have at most ${NAME_BYTES_MAX} bytes`;
  }
  return checkProtocolIsChosen(settings, given);
}

function bootstrap(client: Client): void {
  const { settings, notes } = client.conf;
  logStart(client);
  for (const note of notes) client.log(LogLevel.Warning, 'CONFWARN', note);
  const brokers = settings['metadata.broker.list'];
  const mockBrokers = settings['test.mock.num.brokers'];
  if (mockBrokers > 0) {
    const cluster = startMockCluster(client, mockBrokers, settings['test.mock.broker.rtt']);
    ownMockClusters.set(client, cluster);
    addBrokers(client, cluster.bootstraps);
    if (brokers !== '')
      client.log(LogLevel.Notice, 'MOCK', 'The mock cluster replaces `bootstrap.servers`');
  } else if (addBrokers(client, brokers) === 0) {
    const text = '`bootstrap.servers` names no broker, so nothing can be sent until one is added';
    client.log(LogLevel.Notice, 'CONFWARN', text);
  }
}

function makeClient(conf: ResolvedConf): Client {
  const { settings } = conf;
  const printsLogs = conf.callbacks.log_cb === undefined && !queuesLogs(conf);
  const tls = usesTls(settings) ? loadTlsOptions(conf) : null;
  const reportFlags = reportFlagsOf(conf);
  const root = prepareSpool(conf, reportFlags);
  let ownIndex = 0;
  const client = new Client(conf, true, reportFlags, (options) => {
    if (root === null) return addon.create(settings, options, printsLogs, tls, null);
    const { port, index } = takePart(root, settings['queue.spool.max.producers'], (spool) =>
      addon.create(settings, options, printsLogs, tls, spool),
    );
    ownIndex = index;
    return port;
  });
  if (root === null) return client;
  const unmeasured = { ...settings, 'statistics.interval.ms': 0 };
  client.adoptParts({
    root,
    ownIndex,
    open: (options, spool) => addon.create(unmeasured, options, false, tls, spool),
  });
  client.refreshKeepAlive();
  return client;
}

function start(given: rd_kafka_conf_t, conf: ResolvedConf): Client | Error {
  let client: Client | undefined;
  try {
    client = makeClient(conf);
    client.startSecurity();
    installInterceptors(client, given, bootstrap);
    return client;
  } catch (error) {
    client?.destroy();
    return error as Error;
  }
}

/**
 * Makes a producer from a copy of `conf`, or with the defaults if it is null. It connects when it
 * first needs to. The conf is first published on the `diagnostics_channel` named `rdkafka-shim:new`.
 *
 * Returns null with errno `EINVAL`, and the cause in `errstr`, for properties that conflict or
 * cannot be used, and for a consumer. The errno is `EBUSY` if other producers have every part of
 * the spool's directory.
 */
export function rd_kafka_new(
  type: rd_kafka_type_t,
  conf: rd_kafka_conf_t | null,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_t | null {
  const call = 'rd_kafka_new';
  checkInt32(call, 'type', type);
  checkErrstr(call, errstr, errstr_size);
  const given = publishConf(call, conf);
  const resolved = resolveConf(given);
  let outcome: Client | Error | string;
  if (type !== RD_KAFKA_PRODUCER) outcome = 'rdkafka-shim makes producers only';
  else if (typeof resolved === 'string') outcome = resolved;
  else outcome = refusalOf(resolved) ?? start(given, resolved);
  if (outcome instanceof Client) return outcome.handle;
  writeText(errstr, typeof outcome === 'string' ? outcome : outcome.message, errstr_size);
  if (isInUse(outcome)) setLastError(RD_KAFKA_RESP_ERR__CONFLICT, EBUSY);
  else setLastError(RD_KAFKA_RESP_ERR__INVALID_ARG, EINVAL);
  return null;
}

/**
 * Ends a producer. It first sends the messages that no flush or purge has given up, and blocks for
 * up to `queue.drain.timeout.ms` for that. No report callback runs, and a warning counts what is left.
 * With a spool, messages stay in it. Inside a callback it takes effect when the callback returns.
 */
export function rd_kafka_destroy(rk: rd_kafka_t): void {
  rd_kafka_t.unwrap('rd_kafka_destroy', rk).destroy();
}

/** The same as `rd_kafka_destroy`: no flag concerns a producer. */
export function rd_kafka_destroy_flags(rk: rd_kafka_t, flags: number): void {
  const client = rd_kafka_t.unwrap('rd_kafka_destroy_flags', rk);
  checkInt32('rd_kafka_destroy_flags', 'flags', flags);
  client.destroy();
}

/**
 * Adds brokers, written as for `bootstrap.servers`, and counts them, also those that were already
 * listed. A bad entry is logged.
 */
export function rd_kafka_brokers_add(rk: rd_kafka_t, brokerlist: string): number {
  const call = 'rd_kafka_brokers_add';
  return addBrokers(clientOf(call, rk), checkString(call, 'brokerlist', brokerlist));
}

/** The number of IO threads in the process: one for each producer that is not destroyed. */
export function rd_kafka_thread_cnt(): number {
  return addon.runningProducers();
}

/** Waits for every producer in the process to be destroyed: 0, or -1 with errno `ETIMEDOUT`. */
export function rd_kafka_wait_destroyed(timeout_ms: number): 0 | -1 {
  checkInt32('rd_kafka_wait_destroyed', 'timeout_ms', timeout_ms);
  const deadline = timeout_ms === -1 ? Infinity : addon.now() + timeout_ms;
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  while (addon.runningProducers() > 0) {
    if (addon.now() >= deadline) {
      setLastError(RD_KAFKA_RESP_ERR__TIMED_OUT, ETIMEDOUT);
      return -1;
    }
    Atomics.wait(sleeper, 0, 0, DESTROYED_CHECK_MS);
  }
  return 0;
}

import { checkCallback, checkInt32, checkString } from '../../base/calls/arguments';
import type { LogCallback } from '../../base/callbacks/callbacks';
import { rd_kafka_t } from '../../base/handles/handle';
import { printLog } from '../../base/logs/log-line';
import { addon } from '../../binding/addon';
import { GLOBAL_SCOPE } from '../../conf/properties/scope';
import { clientOf } from '../../client/client';
import { queuesLogs } from '../../client/reports/notices';

// As librdkafka lists them: `all` first, and no `telemetry`, though the property takes it.
const contexts = GLOBAL_SCOPE.find('debug')?.choices?.filter((one) => one !== 'telemetry') ?? [];

/** The words that the `debug` property takes, separated by commas. */
export const RD_KAFKA_DEBUG_CONTEXTS: string = [...new Set(['all', ...contexts])].join();

/** The same as `RD_KAFKA_DEBUG_CONTEXTS`. */
export function rd_kafka_get_debug_contexts(): string {
  return RD_KAFKA_DEBUG_CONTEXTS;
}

/** Drops log lines above this syslog level: 3 is errors, 6 the default and 7 debug. */
export function rd_kafka_set_log_level(rk: rd_kafka_t, level: number): void {
  const call = 'rd_kafka_set_log_level';
  addon.setLogLevel(clientOf(call, rk).port, checkInt32(call, 'level', level));
}

/** As `rd_kafka_conf_set_log_cb`, for a producer that is already running. */
export function rd_kafka_set_logger(rk: rd_kafka_t, func: LogCallback | null): void {
  const call = 'rd_kafka_set_logger';
  const client = clientOf(call, rk);
  client.logger = checkCallback(call, 'func', func);
  addon.routeLogs(client.port, func !== null || queuesLogs(client.conf));
}

// Checks a log callback's arguments, and gives the producer's name.
function checkLine(call: string, rk: unknown, level: unknown, fac: unknown, buf: unknown): string {
  const name = rk === null ? '' : rd_kafka_t.unwrap(call, rk).name;
  checkInt32(call, 'level', level);
  checkString(call, 'fac', fac);
  checkString(call, 'buf', buf);
  return name;
}

/** Writes a line to stderr, as a producer with no `log_cb` does. It can serve as a `log_cb`. */
export function rd_kafka_log_print(
  rk: rd_kafka_t | null,
  level: number,
  fac: string,
  buf: string,
): void {
  printLog(checkLine('rd_kafka_log_print', rk, level, fac, buf), level, fac, buf);
}

/** Writes a line to the system log. It can serve as a `log_cb`. */
export function rd_kafka_log_syslog(
  rk: rd_kafka_t | null,
  level: number,
  fac: string,
  buf: string,
): void {
  const name = checkLine('rd_kafka_log_syslog', rk, level, fac, buf);
  addon.syslog(level, `${fac}: ${name}: ${buf}`);
}

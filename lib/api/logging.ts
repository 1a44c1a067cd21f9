import { CLIENT_PROPERTIES } from '../conf/producer-properties';
import { addon } from '../native';
import { checkInt32, checkString } from './arguments';
import { clientOf, rd_kafka_t } from './handle';

/** Drops log lines above this syslog level: 3 is errors, 6 the default and 7 debug. */
export function rd_kafka_set_log_level(rk: rd_kafka_t, level: number): void {
  const call = 'rd_kafka_set_log_level';
  addon.setLogLevel(clientOf(call, rk).port, checkInt32(call, 'level', level));
}

/** The contexts that the `debug` property takes, separated by commas. */
export function rd_kafka_get_debug_contexts(): string {
  return CLIENT_PROPERTIES.debug.choices?.join(',') ?? '';
}

/** Writes a line to stderr, as a producer with no `log_cb` does. It can serve as a `log_cb`. */
export function rd_kafka_log_print(
  rk: rd_kafka_t | null,
  level: number,
  fac: string,
  buf: string,
): void {
  const call = 'rd_kafka_log_print';
  const name = rk === null ? '' : rd_kafka_t.unwrap(call, rk).name;
  checkInt32(call, 'level', level);
  checkString(call, 'fac', fac);
  checkString(call, 'buf', buf);
  process.stderr.write(`%${level}|${(Date.now() / 1000).toFixed(3)}|${fac}|${name}| ${buf}\n`);
}

import * as k from '../../index';
import { readProperty } from '../../channel/properties';
import { checkObject, invalid } from './checks';

/** librdkafka properties. They override an interface's own options. */
export type Conf = Readonly<Record<string, string | number | boolean>>;

/** @internal A property, and the option that an error about it names. */
export type Setting = readonly [property: string, value: unknown, option?: string];

function apply(
  conf: k.rd_kafka_conf_t,
  [property, value, option = `"${property}"`]: Setting,
): void {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean')
    throw invalid(option, 'a string, a number or a boolean', value);
  const errstr = k.cell('');
  if (k.rd_kafka_conf_set(conf, property, String(value), errstr) !== k.RD_KAFKA_CONF_OK)
    throw new TypeError(`Invalid ${option}: ${errstr.value}`);
}

/**
 * @internal Makes a conf from an interface's settings and then the caller's `conf`, which may not
 * change the `fixed` properties that the interface relies on.
 */
export function buildConf(
  settings: readonly Setting[],
  given: unknown,
  fixed: Readonly<Record<string, string>>,
): k.rd_kafka_conf_t {
  const conf = k.rd_kafka_conf_new();
  const required = Object.entries({ 'delivery.report.only.error': 'false', ...fixed });
  for (const setting of [...settings, ...required]) apply(conf, setting);
  for (const [property, value] of Object.entries(checkObject('conf', given ?? {})))
    apply(conf, [property, value, `conf["${property.replace(/=.*/s, '=...')}"]`]);
  for (const [property, value] of required) {
    if (readProperty(conf, property) !== value)
      throw new TypeError(`Invalid conf: this producer cannot take "${property}"`);
  }
  return conf;
}

/** @internal For `buildConf`, where an interface has no way to open a transaction. */
export const NO_TRANSACTIONS = { 'transactional.id': '' };

/** @internal Whether a caller's `conf` asks for a disk spool. */
export function asksForSpool(given: Readonly<Record<string, unknown>>): boolean {
  return Boolean(given['queue.spool.directory']);
}

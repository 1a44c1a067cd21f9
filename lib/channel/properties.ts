import * as k from '../index';

/** The largest value of most properties, and the longest delay of a timer. */
export const INT32_MAX = 0x7fffffff;

/** A property's value, or its default. */
export function readProperty(conf: k.rd_kafka_conf_t, property: string): string {
  const value = k.cell('');
  k.rd_kafka_conf_get(conf, property, value, null);
  return value.value;
}

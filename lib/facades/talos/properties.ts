import * as k from '../../index';
import { INT32_MAX, readProperty } from '../../channel/properties';
import { checkChoice, checkInteger, checkObject } from '../common/checks';
import { buildConf, NO_TRANSACTIONS } from '../common/conf';

const PREFIX = 'galaxy.talos.producer.';

const NUMBERS = {
  'max.buffered.message.number': { byDefault: 1_000_000, min: 1 },
  'max.buffered.message.bytes': { byDefault: 500 << 20, min: 1 },
  'max.buffered.milli.secs': { byDefault: 200, min: 0 },
  'max.put.message.number': { byDefault: 2000, min: 1 },
  'max.put.message.bytes': { byDefault: 4 << 20, min: 1 },
  'thread.pool.size': { byDefault: 16, min: 1 },
  'update.partition.id.interval.milli': { byDefault: 100, min: 0 },
  'update.partition.msgnumber': { byDefault: 1000, min: 1 },
  'check.partition.interval': { byDefault: 180_000, min: 1 },
};

type NumberName = keyof typeof NUMBERS;

/** A number may be given as text, as Java's `Properties` holds it. */
export type TalosProperties = Readonly<
  Partial<
    Record<`galaxy.talos.producer.${NumberName}`, number | string> &
      Record<'galaxy.talos.producer.compression.type', 'NONE' | 'SNAPPY' | 'GZIP'>
  >
>;

/** @internal Every property, without its prefix. */
export type Settings = Readonly<Record<NumberName, number> & { 'compression.type': string }>;

// Talos's largest message, with room for a key.
const MESSAGE_BYTES_MAX = (10 << 20) + (64 << 10);
// Within a broker's default limit. A larger put becomes several batches.
const BATCH_BYTES_MAX = 1_000_000;
const LINGER_MS_MAX = 900_000;
// Talos's own rule places every message, so another partitioner would be ignored.
const FIXED = { ...NO_TRANSACTIONS, partitioner: 'consistent_random' };

/** @internal */
export function settingsOf(properties: unknown): Settings {
  const names = [...Object.keys(NUMBERS), 'compression.type'].map((name) => PREFIX + name);
  const given = checkObject('properties', properties ?? {}, names);
  const numbers = Object.entries(NUMBERS).map(([name, { byDefault, min }]) => {
    const value = given[PREFIX + name] ?? byDefault;
    const number = typeof value === 'string' && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value;
    return [name, checkInteger(PREFIX + name, number, min)];
  });
  const codec = `${PREFIX}compression.type`;
  return {
    ...(Object.fromEntries(numbers) as Record<NumberName, number>),
    'compression.type': checkChoice(codec, given[codec] ?? 'SNAPPY', ['NONE', 'SNAPPY', 'GZIP']),
  };
}

/** @internal */
export function confOf(settings: Settings, given: unknown): k.rd_kafka_conf_t {
  const conf = buildConf(
    [
      ['compression.type', settings['compression.type'], `${PREFIX}compression.type`],
      ['batch.num.messages', settings['max.put.message.number'], `${PREFIX}max.put.message.number`],
      ['batch.size', Math.min(settings['max.put.message.bytes'], BATCH_BYTES_MAX)],
      ['message.max.bytes', MESSAGE_BYTES_MAX],
      // A retry must not reorder a partition.
      ['max.in.flight', 1],
      // The producer's own limits stand in for these.
      ['queue.buffering.max.messages', 0],
      ['queue.buffering.max.kbytes', INT32_MAX],
    ],
    given,
    FIXED,
  );
  if (!('queue.buffering.max.ms' in conf.toJSON())) {
    // Messages linger while their put is open, but not for so long that they would time out.
    const timeoutMs = Number(readProperty(conf, 'message.timeout.ms')) || Infinity;
    const lingerMs = Math.min(settings['max.buffered.milli.secs'], timeoutMs / 2, LINGER_MS_MAX);
    k.rd_kafka_conf_set(conf, 'linger.ms', String(lingerMs), null);
  }
  return conf;
}

import {
  type Attributes,
  type BatchObservableCallback,
  type Meter,
  type ObservableGauge,
  type UpDownCounter,
  ValueType,
} from '@opentelemetry/api';
import * as k from '../index';

type Field = Exclude<keyof k.rd_kafka_spool_stats_t, 'directory'>;

const GAUGES: readonly (readonly [field: Field, unit: string, description: string])[] = [
  ['messages', '{message}', 'Messages in the spool that wait or are in flight.'],
  ['bytes', 'By', 'The keys, values and headers of the messages that wait or are in flight.'],
  ['disk_bytes', 'By', "The size of the spool's files."],
  ['disk_bytes_max', 'By', "The limit on the size of the spool's files."],
  ['oldest_age_ms', 'ms', 'How long the oldest message in the spool has waited.'],
  ['failed', '{message}', 'Messages that are set aside in the spool.'],
];

/** @internal Reports a spool's numbers at each collection, until `stop`. */
export class SpoolMetrics {
  readonly #gauges = new Map<ObservableGauge, Field>();
  #inherited = 0;

  /** `queued` is the queue's depth, to which no send has added the inherited messages. */
  constructor(
    private readonly rk: k.rd_kafka_t,
    private readonly meter: Meter,
    private readonly queued: UpDownCounter,
    private readonly attributes: Attributes,
  ) {
    for (const [field, unit, description] of GAUGES) {
      const options = { unit, description, valueType: ValueType.INT };
      this.#gauges.set(meter.createObservableGauge(`rdkafka_shim.spool.${field}`, options), field);
    }
    meter.addBatchObservableCallback(this.#observe, [...this.#gauges.keys()]);
    this.#countInherited(k.rd_kafka_spool_stats(rk)?.inherited ?? 0);
  }

  stop(): void {
    this.meter.removeBatchObservableCallback(this.#observe, [...this.#gauges.keys()]);
    this.#countInherited(0);
  }

  readonly #observe: BatchObservableCallback = (result) => {
    const stats = k.rd_kafka_spool_stats(this.rk);
    if (stats === null) return;
    for (const [gauge, field] of this.#gauges) result.observe(gauge, stats[field], this.attributes);
    this.#countInherited(stats.inherited);
  };

  #countInherited(count: number): void {
    this.queued.add(count - this.#inherited, this.attributes);
    this.#inherited = count;
  }
}

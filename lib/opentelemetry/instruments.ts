import {
  type Counter,
  type Histogram,
  type Meter,
  type UpDownCounter,
  ValueType,
} from '@opentelemetry/api';

// The boundaries that the messaging conventions advise.
const DURATION_BOUNDS_S = [
  0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10,
];

/** @internal */
export interface Instruments {
  readonly sent: Counter;
  readonly duration: Histogram;
  readonly queued: UpDownCounter;
}

/** @internal The conventions' producer metrics, and the queue's depth, for which they have no name. */
export function createInstruments(meter: Meter): Instruments {
  const ofMessages = { unit: '{message}', valueType: ValueType.INT };
  return {
    sent: meter.createCounter('messaging.client.sent.messages', {
      ...ofMessages,
      description: 'Messages that were sent to a broker, delivered or not.',
    }),
    duration: meter.createHistogram('messaging.client.operation.duration', {
      unit: 's',
      description: 'The time from a produce call to its report.',
      advice: { explicitBucketBoundaries: DURATION_BOUNDS_S },
    }),
    queued: meter.createUpDownCounter('rdkafka_shim.queue.messages', {
      ...ofMessages,
      description: 'Messages that await their reports, or room in the queue.',
    }),
  };
}

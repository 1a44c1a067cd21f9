// From the outcomes of runs to the figures that are reported.
import type { Contender } from './clients';
import type { Received } from './destination';
import type { Outcome } from './job';

/** A figure that a case does not measure is NaN. */
export interface Figures {
  /** Messages a second. */
  rate: number;
  cpuNanoseconds: number;
  peakMegabytes: number;
  /** Peak memory, less that of the idle runtime. */
  grownMegabytes: number;
  /** Peak memory at the end, as a multiple of the peak after the warm-up. */
  peakGrowth: number;
  /** Bytes of record batches for each message. */
  wireBytes: number;
  medianMicroseconds: number;
  p99Microseconds: number;
  /** The memory of the full queue, as a multiple of its messages' wire size. */
  queueToWire: number;
  openMilliseconds: number;
  drainRatio: number;
  rateToOneLoop: number;
  /** In the HTTP cases: what sending adds for each message, on the main thread and in all. */
  loopMicroseconds: number;
  processMicroseconds: number;
  /** In the HTTP cases: the rate, as a share of the rate that was offered. */
  offeredShare: number;
  loadMilliseconds: number;
  loadMegabytes: number;
}

export type Figure = keyof Figures;

/** One round of a case, or its medians. */
export type FiguresByClient = Partial<Record<Contender, Figures>>;

export function figuresOf(outcome: Outcome, received: Received): Figures {
  const batchBytes = received.batchBytes ?? NaN;
  return {
    rate: outcome.messages / outcome.seconds,
    cpuNanoseconds: ((outcome.cpuSeconds ?? NaN) / outcome.messages) * 1e9,
    peakMegabytes: outcome.peakBytes / 1e6,
    grownMegabytes: (outcome.peakBytes - outcome.idleBytes) / 1e6,
    peakGrowth: outcome.peakBytes / outcome.warmPeakBytes,
    wireBytes: batchBytes / received.records,
    medianMicroseconds: (outcome.medianSeconds || NaN) * 1e6,
    p99Microseconds: (outcome.p99Seconds || NaN) * 1e6,
    queueToWire: (outcome.queueBytes || NaN) / batchBytes,
    openMilliseconds: (outcome.openSeconds ?? NaN) * 1e3,
    drainRatio: outcome.drainRatio ?? NaN,
    rateToOneLoop: outcome.messages / outcome.seconds / (outcome.oneLoopRate ?? NaN),
    loopMicroseconds: (outcome.sendLoopSeconds ?? NaN) * 1e6,
    processMicroseconds: (outcome.sendProcessSeconds ?? NaN) * 1e6,
    offeredShare: outcome.offeredShare ?? NaN,
    loadMilliseconds: (outcome.loadSeconds ?? NaN) * 1e3,
    loadMegabytes: (outcome.loadBytes ?? NaN) / 1e6,
  };
}

export function median(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
}

/** Each figure's own median over several runs. */
export function medians(runs: Figures[]): Figures {
  const result = { ...runs[0] };
  for (const name of Object.keys(result) as Figure[])
    result[name] = median(runs.map((run) => run[name]));
  return result;
}

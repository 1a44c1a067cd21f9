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
}

/** One case's medians. */
export type FiguresByClient = Partial<Record<Contender, Figures>>;

export function figuresOf(outcome: Outcome, received: Received): Figures {
  const batchBytes = received.batchBytes ?? NaN;
  return {
    rate: outcome.messages / outcome.seconds,
    cpuNanoseconds: (outcome.cpuSeconds / outcome.messages) * 1e9,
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
  };
}

/** Each figure's own median over several runs. */
export function medians(runs: Figures[]): Figures {
  const result = { ...runs[0] };
  for (const name of Object.keys(result) as (keyof Figures)[]) {
    const sorted = Float64Array.from(runs, (run) => run[name]).sort();
    result[name] = (sorted[(runs.length - 1) >> 1] + sorted[runs.length >> 1]) / 2;
  }
  return result;
}

// What this package aims at in a case, and how a result is held against it.
import { NATIVE_PEERS, NODE_PEERS, OURS, type ClientName } from './clients';
import type { Figures, FiguresByClient } from './figures';

export interface Target {
  measure: string;
  bound: 'at least' | 'at most';
  limit: number;
  unit: '×' | ' MB' | ' ms';
  /** NaN if a client that it needs did not run. */
  value(figures: FiguresByClient): number;
}

type Figure = keyof Figures;
type Peers = readonly ClientName[];

const ours = (figures: FiguresByClient, figure: Figure) => figures[OURS]?.[figure] ?? NaN;

/** The figures of the peer that has the most of `figure`. */
function highest(figures: FiguresByClient, peers: Peers, figure: Figure): Figures | undefined {
  return peers.flatMap((peer) => figures[peer] ?? []).sort((a, b) => b[figure] - a[figure])[0];
}

function ratioTo(peers: Peers, figure: Figure, chosenBy: Figure = 'rate'): Target['value'] {
  return (figures) => ours(figures, figure) / (highest(figures, peers, chosenBy)?.[figure] ?? NaN);
}

function atMost(measure: string, limit: number, value: Target['value']): Target {
  return { measure, bound: 'at most', limit, unit: '×', value };
}

export function rate(limit: number, peers: Peers = NATIVE_PEERS, measure = 'rate'): Target {
  return { measure, bound: 'at least', limit, unit: '×', value: ratioTo(peers, 'rate') };
}

export const rateToLibrdkafka = (limit: number) =>
  rate(limit, ['librdkafka'], 'rate, to librdkafka');

export const rateToNodeClients = (limit: number) =>
  rate(limit, NODE_PEERS, 'rate, to the fastest Node client');

export const cpu = (limit: number) => atMost('CPU', limit, ratioTo(NATIVE_PEERS, 'cpuNanoseconds'));

export const cpuToLibrdkafka = (limit: number) =>
  atMost('CPU, to librdkafka', limit, ratioTo(['librdkafka'], 'cpuNanoseconds'));

/** For a case in which every client has the same rate. */
export const cpuToLeanest = (limit: number) =>
  atMost('CPU, to the leaner peer', limit, (figures) => {
    const ratios = NATIVE_PEERS.map((peer) => ratioTo([peer], 'cpuNanoseconds')(figures));
    return Math.max(...ratios);
  });

export const outputSize = atMost(
  'output, to the larger',
  1.05,
  ratioTo(NATIVE_PEERS, 'wireBytes', 'wireBytes'),
);

export const latencies = [
  atMost('median, to librdkafka', 1, ratioTo(['librdkafka'], 'medianMicroseconds')),
  atMost('99th percentile, to librdkafka', 1, ratioTo(['librdkafka'], 'p99Microseconds')),
];

export const resident = (megabytes: number): Target => ({
  ...atMost('peak memory', megabytes, (figures) => ours(figures, 'peakMegabytes')),
  unit: ' MB',
});

export const backlog: Target[] = [
  resident(200),
  { ...atMost('opening', 100, (figures) => ours(figures, 'openMilliseconds')), unit: ' ms' },
  atMost('draining, to 100 MB', 10, (figures) => ours(figures, 'drainRatio')),
];

export const rateToOneLoop: Target = {
  ...rate(30, [], 'rate, to one loop'),
  value: (figures) => ours(figures, 'rateToOneLoop'),
};

export const growth = atMost('growth, to librdkafka', 1, ratioTo(['librdkafka'], 'grownMegabytes'));

export const queueMemory = atMost('memory, to wire size', 1.5, (figures) =>
  ours(figures, 'queueToWire'),
);

export const flatMemory = atMost('peak memory, to that after warm-up', 1.1, (figures) =>
  ours(figures, 'peakGrowth'),
);

export function isMet({ bound, limit }: Target, value: number): boolean {
  return bound === 'at least' ? value >= limit : value <= limit;
}

// What a case reports of this package, and the targets that it is held to.
import { type Host, HOSTS } from '../scripts/platforms/hosts';
import {
  BASELINE,
  isCheckout,
  NATIVE_PEERS,
  NODE_PEERS,
  OURS,
  TUNED,
  type Contender,
} from './clients';
import type { Figure, Figures, FiguresByClient } from './figures';

/** The column of the results: this package with its defaults, or tuned. */
export type Subject = typeof OURS | typeof TUNED;

export interface Measure {
  label: string;
  unit: '×' | ' MB' | ' ms' | ' µs';
  higherIsBetter: boolean;
  usesPeers?: boolean;
  /** The targets, for the subjects that have one. */
  limits: Partial<Record<Subject, number>>;
  /** NaN if a client that it needs did not run. */
  value(figures: FiguresByClient, subject: Subject): number;
}

/** The clients that a ratio may compare with, and how the one to use is chosen among them. */
export interface Reference {
  /** Empty for the usual reference. */
  label: string;
  clients: readonly Contender[];
  /** The client with the highest score is used. */
  score(figures: Figures): number;
}

const byRate = ({ rate }: Figures) => rate;
const only = (client: Contender, label: string = client): Reference => ({
  label,
  clients: [client],
  score: byRate,
});

export const FASTER_PEER: Reference = { label: '', clients: NATIVE_PEERS, score: byRate };
export const LEANER_PEER: Reference = {
  label: 'the leaner peer',
  clients: NATIVE_PEERS,
  score: ({ cpuNanoseconds }) => -cpuNanoseconds,
};
export const FASTEST_NODE_CLIENT: Reference = {
  label: 'the fastest Node client',
  clients: NODE_PEERS,
  score: byRate,
};
export const LIBRDKAFKA = only('librdkafka');
export const KAFKAJS = only('kafkajs', 'KafkaJS');
export const RELEASE = only(BASELINE, 'the baseline');
export const ONE_PROMISE_EACH = only(OURS, 'one promise for each');

// Below this share of the offered rate, a client's times are those of an overloaded process.
const KEPT_UP_SHARE = 0.8;

/** Only in the HTTP cases. */
export const fellBehind = ({ offeredShare }: Figures) => offeredShare < KEPT_UP_SHARE;

/** NaN for a client that did not run, or that fell behind. */
export function figureOf(figures: FiguresByClient, client: Contender, figure: Figure): number {
  const own = figures[client];
  return own && !fellBehind(own) ? own[figure] : NaN;
}

/** A figure of this package, as it is. */
export function own(label: string, figure: Figure, unit: Measure['unit']): Measure {
  const value: Measure['value'] = (figures, subject) => figureOf(figures, subject, figure);
  return { label, unit, higherIsBetter: false, limits: {}, value };
}

/** A figure of this package over that of another client. */
export function ratio(name: string, figure: Figure, reference: Reference): Measure {
  // A client that fell behind is used only if all did.
  const bestFirst = (a: Figures, b: Figures) =>
    Number(fellBehind(a)) - Number(fellBehind(b)) || reference.score(b) - reference.score(a);
  return {
    label: reference.label ? `${name}, to ${reference.label}` : name,
    unit: '×',
    higherIsBetter: figure === 'rate',
    usesPeers: !reference.clients.every(isCheckout),
    limits: {},
    value(figures, subject) {
      const [other] = reference.clients
        .filter((client) => client !== subject)
        .flatMap((client) => figures[client] ?? [])
        .sort(bestFirst);
      return figureOf(figures, subject, figure) / (other?.[figure] ?? NaN);
    },
  };
}

/** Gives a measure its target with default settings. */
export const wanted = (measure: Measure, limit: number): Measure => ({
  ...measure,
  limits: { ...measure.limits, [OURS]: limit },
});

/** Gives a measure its target when tuned. */
export const wantedTuned = (measure: Measure, limit: number): Measure => ({
  ...measure,
  limits: { ...measure.limits, [TUNED]: limit },
});

export const rate = (reference = FASTER_PEER) => ratio('rate', 'rate', reference);

export const cpu = (reference = FASTER_PEER) => ratio('CPU', 'cpuNanoseconds', reference);

/** How many times less time a send takes than in the Node client that takes least. */
export function timesLess(name: string, figure: Figure): Measure {
  const { value } = ratio(name, figure, {
    ...FASTEST_NODE_CLIENT,
    score: (figures) => -figures[figure],
  });
  return {
    label: `${name}, the best Node client's to ours`,
    unit: '×',
    higherIsBetter: true,
    usesPeers: true,
    limits: {},
    value: (figures, subject) => 1 / value(figures, subject),
  };
}

export const outputSize = ratio('output', 'wireBytes', {
  label: 'the larger',
  clients: NATIVE_PEERS,
  score: ({ wireBytes }) => wireBytes,
});

export const peakMemory = own('peak memory', 'peakMegabytes', ' MB');

export const growth = (reference: Reference) => ratio('growth', 'grownMegabytes', reference);

/** This package's rate on another runtime over its rate on Node, with its defaults on both. */
export function rateOn(host: Host): Measure {
  const onNode = ratio('rate', 'rate', only(host));
  return {
    ...onNode,
    label: `rate on ${HOSTS[host].title}, to that on Node`,
    value: (figures, subject) => (subject === OURS ? 1 / onNode.value(figures, OURS) : NaN),
  };
}

export const rateToOneLoop: Measure = {
  ...own('rate, to one loop', 'rateToOneLoop', '×'),
  higherIsBetter: true,
};

/** True too if the subject has no target. */
export function isMet(
  { higherIsBetter, limits }: Measure,
  subject: Subject,
  value: number,
): boolean {
  const limit = limits[subject];
  return limit === undefined || (higherIsBetter ? value >= limit : value <= limit);
}

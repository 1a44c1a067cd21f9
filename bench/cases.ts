// Every case of the benchmark, with what it reports and its targets.
import { NATIVE_PEERS, NODE_PEERS, OTHER_HOSTS, type Peer, type RunnerChoice } from './clients';
import type { Figure } from './figures';
import type { Job } from './job';
import * as m from './measures';
import { cpu, rate, wanted, wantedTuned } from './measures';

/** What a program could change to do better in a case. */
export interface Tuning {
  label: string;
  job: Partial<Job>;
}

export interface Case extends RunnerChoice {
  name: string;
  title: string;
  broker: 'discard' | 'kafka' | 'kafka-tls';
  partitions: number;
  peers: readonly Peer[];
  /** Where the job differs from the usual one. */
  job: Partial<Job>;
  /** Where the peers' job differs from ours. */
  peerJob?: Partial<Job>;
  tuning?: Tuning;
  /** How long the discarding broker holds back each reply. */
  replyDelayMs?: number;
  /** The size of the pool of messages, if not the usual one. */
  poolBytes?: number;
  /** Whether this package also runs on Bun and Deno. */
  hasOtherHosts?: boolean;
  /** Whether this package queues on disk. */
  hasSpool?: boolean;
  /** For a case that the latest release cannot run, or that is long and would show nothing new. */
  skipsBaseline?: boolean;
  /** The number of rounds, if not the usual one. A case with 1 is too long to repeat at all. */
  rounds?: number;
  /** If not, the peers run in every other round, to save time. */
  hasPeersInEveryRound: boolean;
  measures: m.Measure[];
  /** The figures that must not fall behind the baseline's. */
  compared: Figure[];
}

// For a case that ends at a count of messages.
const UNTIMED_SECONDS = 600;

const USUAL_FIGURES: Figure[] = ['rate', 'cpuNanoseconds', 'peakMegabytes'];

function define(
  name: string,
  title: string,
  measures: m.Measure[],
  job: Partial<Job> = {},
  rest: Partial<Case> = {},
): Case {
  const usual = { partitions: 6, peers: NATIVE_PEERS, compared: USUAL_FIGURES };
  const hasPeersInEveryRound = measures.some(
    ({ usesPeers, limits }) => usesPeers && Object.keys(limits).length > 0,
  );
  return { name, title, broker: 'discard', ...usual, hasPeersInEveryRound, job, measures, ...rest };
}

function tunedWith(name: string, value: string): Partial<Case> {
  const job = { ownProperties: { [name]: value } };
  return { tuning: { label: `\`${name}=${value}\``, job } };
}

const WITHOUT_CONTENTS = tunedWith('delivery.report.contents', 'false');
const BORROWED = tunedWith('enable.zero.copy', 'borrow');

const RATE_AND_CPU = [rate(), cpu()];
const FASTER_WITHOUT_CONTENTS = wantedTuned(rate(m.RELEASE), 1.4);
const LEVEL_WHEN_BORROWED = wantedTuned(rate(m.LIBRDKAFKA), 1);

const BESIDE_LIBRDKAFKA: Partial<Case> = { peers: ['librdkafka'] };
// Confluent's client has a runner for the HTTP cases only.
const BESIDE_NODE_CLIENTS: Partial<Case> = { peers: ['node-rdkafka', 'platformatic', 'kafkajs'] };
const SPOOLED: Partial<Case> = { ...BESIDE_LIBRDKAFKA, hasSpool: true };
// As this package is by default.
const IDEMPOTENT_PEERS: Partial<Case> = { peerJob: { idempotent: true } };

const SERVICE: Partial<Job> = { mode: 'service', topics: 8, valueBytes: 400, objectOpaques: true };

const large = (valueBytes: number): Partial<Job> => ({
  valueBytes,
  copy: false,
  chunk: 100_000 / valueBytes,
});

/** `phases` is the number of sending phases in a run. */
function http(pace: number, timesLess: number, phases: number): Case {
  return define(
    `http-${pace}`,
    `HTTP service, ${pace.toLocaleString('en')} a second`,
    [
      m.own('event loop', 'loopMicroseconds', ' µs'),
      m.own('process', 'processMicroseconds', ' µs'),
      wanted(m.timesLess('event loop', 'loopMicroseconds'), timesLess),
      m.timesLess('process', 'processMicroseconds'),
    ],
    { ...SERVICE, pace, phases, warmUpSeconds: 1.2 },
    {
      ...WITHOUT_CONTENTS,
      peers: NODE_PEERS,
      // With room to fall behind, so that a slow peer is shown as slow and does not fail.
      peerJob: { idempotent: true, queueMessages: 1e6 },
      runnerFolder: 'http',
      rounds: 3,
      compared: ['loopMicroseconds', 'processMicroseconds', 'peakMegabytes'],
    },
  );
}

const codec = (name: string, ofRate: m.Measure) =>
  define(name, `100 B, ${name}`, [ofRate, wanted(m.outputSize, 1.05)], { codec: name });

const partitioned = (partitions: number) =>
  define(
    `${partitions}-partitions`,
    `100 B, ${partitions.toLocaleString('en')} partitions`,
    [rate(), wanted(m.peakMemory, 300)],
    {},
    { partitions },
  );

export const CASES: Case[] = [
  // The cost at the lower rate is a small difference of large times, so it needs more phases.
  http(5000, 2.5, 8),
  http(50_000, 4, 4),
  define(
    'service',
    'Service mix',
    [
      ...RATE_AND_CPU,
      wanted(FASTER_WITHOUT_CONTENTS, 1.1),
      m.peakMemory,
      ...OTHER_HOSTS.map(m.rateOn),
    ],
    SERVICE,
    { ...IDEMPOTENT_PEERS, ...WITHOUT_CONTENTS, hasPeersInEveryRound: true, hasOtherHosts: true },
  ),
  define(
    'service-steady',
    'Service mix, 10,000 a second',
    [cpu(m.LEANER_PEER)],
    { ...SERVICE, pace: 10_000, chunk: 10, warmUpSeconds: 2 },
    { ...IDEMPOTENT_PEERS, compared: ['cpuNanoseconds', 'peakMegabytes'] },
  ),
  define(
    'service-async',
    'Service mix, producev_async',
    [rate(m.FASTEST_NODE_CLIENT)],
    { ...SERVICE, mode: 'service-async' },
    { ...IDEMPOTENT_PEERS, ...BESIDE_NODE_CLIENTS },
  ),
  define(
    '100b',
    '100 B',
    [...RATE_AND_CPU, FASTER_WITHOUT_CONTENTS],
    {},
    { ...WITHOUT_CONTENTS, hasPeersInEveryRound: true },
  ),
  define('8-topics', '100 B, 8 topics', RATE_AND_CPU, { topics: 8 }),
  define(
    'opaques',
    '100 B, object opaques',
    [...RATE_AND_CPU, FASTER_WITHOUT_CONTENTS],
    { objectOpaques: true },
    WITHOUT_CONTENTS,
  ),
  define('linger-1', '100 B, linger.ms=1', RATE_AND_CPU, { lingerMs: 1 }),
  define('linger-0', '100 B, linger.ms=0', RATE_AND_CPU, { lingerMs: 0 }),
  define('idempotent', '100 B, all idempotent', [rate()], { idempotent: true }),
  define('strings', '100 B, as strings', [wanted(rate(), 2)], { mode: 'strings' }),
  define('headers', '100 B, two headers', [wanted(rate(), 1.5)], { mode: 'headers' }),
  define('payloads', '100 B, dr_cb reads payloads', [wanted(rate(), 1.5)], { mode: 'payloads' }),
  codec('lz4', wanted(rate(), 2.5)),
  codec('snappy', rate()),
  codec('zstd', wanted(rate(), 2)),
  codec('gzip', wanted(rate(), 1.5)),
  define('1kb', '1 kB', RATE_AND_CPU, large(1000)),
  define(
    '10kb',
    '10 kB',
    [wanted(rate(), 1), wanted(cpu(), 1.1), LEVEL_WHEN_BORROWED],
    large(10_000),
    BORROWED,
  ),
  define('100kb', '100 kB', [...RATE_AND_CPU, LEVEL_WHEN_BORROWED], large(100_000), BORROWED),
  define(
    '100kb-free',
    '100 kB, F_FREE',
    [rate(m.LIBRDKAFKA)],
    { ...large(100_000), mode: 'free', ownProperties: { 'enable.zero.copy': 'true' } },
    BESIDE_LIBRDKAFKA,
  ),
  define(
    'slow-replies',
    '20 kB, idempotent, replies after 50 ms',
    [wanted(rate(m.LIBRDKAFKA), 1)],
    // A short queue, or the last flush would take ten seconds.
    { ...large(20_000), idempotent: true, queueMessages: 2000 },
    // The delay decides the rate, so the rounds hardly differ.
    { ...BESIDE_LIBRDKAFKA, replyDelayMs: 50, rounds: 3 },
  ),
  define(
    'reopen',
    '100 B, topic opened for each',
    [cpu(m.LIBRDKAFKA)],
    { mode: 'reopen' },
    BESIDE_LIBRDKAFKA,
  ),
  define('spool', '100 B, with a spool', [rate(m.LIBRDKAFKA)], {}, SPOOLED),
  define(
    'spool-1kb',
    '1 kB, with a spool',
    [wanted(rate(m.LIBRDKAFKA), 0.5)],
    large(1000),
    SPOOLED,
  ),
  define(
    'spool-backlog',
    'A spool of 1 GB',
    [
      wanted(m.peakMemory, 200),
      wanted(m.own('opening', 'openMilliseconds', ' ms'), 100),
      wanted(m.own('draining, to 100 MB', 'drainRatio', '×'), 10),
    ],
    { seconds: UNTIMED_SECONDS, ownProperties: { 'queue.spool.max.kbytes': '2000000' } },
    { ...SPOOLED, peers: [], runner: 'rdkafka-shim-backlog', poolBytes: 100_000, rounds: 1 },
  ),
  define(
    'spool-sync',
    '256 loops that await the disk',
    [wanted(m.rateToOneLoop, 30)],
    { chunk: 1 },
    { ...SPOOLED, peers: [], runner: 'rdkafka-shim-sync', rounds: 3, skipsBaseline: true },
  ),
  partitioned(1000),
  partitioned(10_000),
  define(
    'async',
    '100 B, 1,000 awaited together',
    [rate(m.FASTEST_NODE_CLIENT), wantedTuned(cpu(m.ONE_PROMISE_EACH), 0.6)],
    { mode: 'async' },
    {
      ...BESIDE_NODE_CLIENTS,
      tuning: { label: '`rd_kafka_produce_batch_async`', job: { mode: 'batch-async' } },
    },
  ),
  define(
    'kafkajs',
    "100 B, KafkaJS's send",
    [wanted(rate(m.KAFKAJS), 8)],
    {},
    { peers: ['kafkajs'], runner: 'rdkafka-shim-kafkajs' },
  ),
  define(
    'latency',
    'One message at a time',
    [
      wanted(m.ratio('median', 'medianMicroseconds', m.LIBRDKAFKA), 1),
      wanted(m.ratio('99th percentile', 'p99Microseconds', m.LIBRDKAFKA), 1),
    ],
    { mode: 'latency', lingerMs: 0, chunk: 1 },
    { ...BESIDE_LIBRDKAFKA, compared: [...USUAL_FIGURES, 'medianMicroseconds', 'p99Microseconds'] },
  ),
  define(
    'require',
    'Loading the package',
    [
      m.own('time', 'loadMilliseconds', ' ms'),
      m.own('memory', 'loadMegabytes', ' MB'),
      wanted(m.ratio('time', 'loadMilliseconds', m.RELEASE), 0.55),
      wanted(m.ratio('memory', 'loadMegabytes', m.RELEASE), 0.5),
    ],
    {},
    {
      peers: [],
      runner: 'rdkafka-shim-require',
      rounds: 15,
      compared: ['loadMilliseconds', 'loadMegabytes'],
    },
  ),
  define(
    'memory',
    '100 B, from a small pool',
    [
      m.own('growth', 'grownMegabytes', ' MB'),
      m.growth(m.LIBRDKAFKA),
      wantedTuned(m.growth(m.RELEASE), 0.8),
    ],
    {},
    { ...BESIDE_LIBRDKAFKA, ...WITHOUT_CONTENTS, poolBytes: 100_000 },
  ),
  define(
    'full-queue',
    'A full queue of a million',
    [wanted(m.own('memory, to wire size', 'queueToWire', '×'), 1.5)],
    { mode: 'fill', queueMessages: 1e6, messages: 1e6, warmUpSeconds: 0, seconds: UNTIMED_SECONDS },
    { peers: [] },
  ),
  define(
    'flat-memory',
    '100 million messages',
    [wanted(m.own('peak memory, to that after warm-up', 'peakGrowth', '×'), 1.1)],
    { messages: 1e8, warmUpSeconds: 2, seconds: UNTIMED_SECONDS },
    { peers: [], rounds: 1, skipsBaseline: true },
  ),
  define('kafka', '100 B, real Kafka', RATE_AND_CPU, {}, { broker: 'kafka' }),
  define(
    'kafka-tls',
    '100 B, real Kafka, TLS',
    [wanted(rate(), 1.5), cpu()],
    {},
    { broker: 'kafka-tls' },
  ),
];

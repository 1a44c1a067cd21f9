// Every case of the benchmark, with its targets.
import { CLIENT_NAMES, NATIVE_PEERS, NODE_PEERS, OURS, type ClientName } from './clients';
import type { Job } from './job';
import * as target from './targets';

export interface Case {
  name: string;
  title: string;
  broker: 'discard' | 'kafka' | 'kafka-tls';
  partitions: number;
  clients: readonly ClientName[];
  /** Where the job differs from the usual one. */
  job: Partial<Job>;
  /** How long the discarding broker holds back each reply. */
  replyDelayMs?: number;
  /** The size of the pool of messages, if not the usual one. */
  poolBytes?: number;
  /** The file in runners/ that this package runs, if not its usual one. */
  runner?: string;
  /** Whether this package queues on disk. */
  hasSpool?: boolean;
  /** For a case too long to repeat. */
  once?: boolean;
  targets: target.Target[];
}

const PARTITIONS = 6;

// For a case that ends at a count of messages.
const UNTIMED_SECONDS = 600;

function define(
  name: string,
  title: string,
  targets: target.Target[],
  job: Partial<Job> = {},
  rest: Partial<Case> = {},
): Case {
  const clients = [OURS, ...NATIVE_PEERS] as const;
  return { name, title, broker: 'discard', partitions: PARTITIONS, clients, job, targets, ...rest };
}

const codec = (name: string, ratio: number) =>
  define(name, `100 B, ${name}`, [target.rate(ratio), target.outputSize], { codec: name });

const partitioned = (partitions: number) =>
  define(
    `${partitions}-partitions`,
    `100 B, ${partitions.toLocaleString('en')} partitions`,
    [target.rate(3), target.resident(300)],
    {},
    { partitions },
  );

const real = (broker: Case['broker'], title: string) =>
  define(broker, title, [target.rate(1.5), target.cpu(1 / 3)], {}, { broker });

const both = (rate: number, cpu: number) => [target.rate(rate), target.cpu(cpu)];

const large = (valueBytes: number): Partial<Job> => ({
  valueBytes,
  copy: false,
  chunk: 100_000 / valueBytes,
});

const SERVICE: Partial<Job> = {
  mode: 'service',
  topics: 8,
  idempotent: true,
  valueBytes: 400,
  objectOpaques: true,
};

const BESIDE_LIBRDKAFKA: Partial<Case> = { clients: [OURS, 'librdkafka'] };

const SPOOLED: Partial<Case> = { ...BESIDE_LIBRDKAFKA, hasSpool: true };

export const CASES: Case[] = [
  define('service', 'Service mix', both(1.5, 0.66), SERVICE),
  define('service-steady', 'Service mix, 10,000 a second', [target.cpuToLeanest(1)], {
    ...SERVICE,
    pace: 10_000,
    chunk: 10,
    warmUpSeconds: 2,
  }),
  define(
    'service-async',
    'Service mix, producev_async',
    [target.rateToNodeClients(5)],
    { ...SERVICE, mode: 'service-async' },
    { clients: [OURS, ...NODE_PEERS] },
  ),
  define('100b', '100 B', both(3.5, 1 / 4), {}, { clients: CLIENT_NAMES }),
  define('8-topics', '100 B, 8 topics', both(3, 1 / 3), { topics: 8 }),
  define('opaques', '100 B, object opaques', both(3, 1 / 3), { objectOpaques: true }),
  define('linger-1', '100 B, linger.ms=1', both(3, 1 / 3), { lingerMs: 1 }),
  define('linger-0', '100 B, linger.ms=0', both(3, 1 / 3), { lingerMs: 0 }),
  define('idempotent', '100 B, idempotent', [target.rate(3)], { idempotent: true }),
  define('strings', '100 B, as strings', [target.rate(2)], { mode: 'strings' }),
  define('headers', '100 B, two headers', [target.rate(1.5)], { mode: 'headers' }),
  define('payloads', '100 B, dr_cb reads payloads', [target.rate(1.5)], { mode: 'payloads' }),
  codec('lz4', 2.5),
  codec('snappy', 2.5),
  codec('zstd', 2),
  codec('gzip', 1.5),
  define('1kb', '1 kB', both(1.5, 0.66), large(1000)),
  define('10kb', '10 kB', both(1, 1.1), large(10_000)),
  define('100kb', '100 kB', both(0.9, 1.3), large(100_000)),
  define(
    '100kb-free',
    '100 kB, F_FREE',
    [target.rateToLibrdkafka(1)],
    { ...large(100_000), mode: 'free', ownProperties: { 'enable.zero.copy': 'true' } },
    BESIDE_LIBRDKAFKA,
  ),
  define(
    'slow-replies',
    '20 kB, idempotent, replies after 50 ms',
    [target.rateToLibrdkafka(1)],
    // A short queue, or the last flush would take ten seconds.
    { ...large(20_000), idempotent: true, queueMessages: 2000 },
    { ...BESIDE_LIBRDKAFKA, replyDelayMs: 50 },
  ),
  define(
    'reopen',
    '100 B, topic opened for each',
    [target.cpuToLibrdkafka(1)],
    { mode: 'reopen' },
    BESIDE_LIBRDKAFKA,
  ),
  define('spool', '100 B, with a spool', [target.rateToLibrdkafka(1)], {}, SPOOLED),
  define('spool-1kb', '1 kB, with a spool', [target.rateToLibrdkafka(0.5)], large(1000), SPOOLED),
  define(
    'spool-backlog',
    'A spool of 1 GB',
    target.backlog,
    { seconds: UNTIMED_SECONDS, ownProperties: { 'queue.spool.max.kbytes': '2000000' } },
    { ...SPOOLED, clients: [OURS], runner: 'rdkafka-shim-backlog', poolBytes: 100_000, once: true },
  ),
  define(
    'spool-sync',
    '256 loops that await the disk',
    [target.rateToOneLoop],
    { chunk: 1 },
    { ...SPOOLED, clients: [OURS], runner: 'rdkafka-shim-sync' },
  ),
  partitioned(1000),
  partitioned(10_000),
  define(
    'async',
    '100 B, produce_async',
    [target.rateToNodeClients(5)],
    { mode: 'async' },
    { clients: [OURS, ...NODE_PEERS] },
  ),
  define(
    'kafkajs',
    "100 B, KafkaJS's send",
    [target.rate(8, ['kafkajs'], 'rate, to KafkaJS')],
    {},
    { clients: [OURS, 'kafkajs'], runner: 'rdkafka-shim-kafkajs' },
  ),
  define('latency', 'One message at a time', target.latencies, {
    mode: 'latency',
    lingerMs: 0,
    chunk: 1,
  }),
  define(
    'memory',
    '100 B, from a small pool',
    [target.growth],
    {},
    { clients: CLIENT_NAMES, poolBytes: 100_000 },
  ),
  define(
    'full-queue',
    'A full queue of a million',
    [target.queueMemory],
    { mode: 'fill', queueMessages: 1e6, messages: 1e6, warmUpSeconds: 0, seconds: UNTIMED_SECONDS },
    BESIDE_LIBRDKAFKA,
  ),
  define(
    'flat-memory',
    '100 million messages',
    [target.flatMemory],
    { messages: 1e8, warmUpSeconds: 2, seconds: UNTIMED_SECONDS },
    { clients: [OURS], once: true },
  ),
  real('kafka', '100 B, real Kafka'),
  real('kafka-tls', '100 B, real Kafka, TLS'),
];

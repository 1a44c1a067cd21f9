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
  /** The file in runners/ that this package runs, if not its usual one. */
  runner?: string;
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
    [target.rate(3), target.resident],
    {},
    { partitions },
  );

const real = (broker: Case['broker'], title: string) =>
  define(broker, title, [target.rate(1.5), target.cpu(1 / 3)], {}, { broker });

export const CASES: Case[] = [
  define(
    '100b',
    '100 B',
    [target.rate(3), target.cpu(1 / 4), target.rateToLibrdkafka(2)],
    {},
    { clients: CLIENT_NAMES },
  ),
  define('idempotent', '100 B, idempotent', [target.rate(3)], { idempotent: true }),
  define('strings', '100 B, as strings', [target.rate(2)], { mode: 'strings' }),
  define('headers', '100 B, two headers', [target.rate(1.5)], { mode: 'headers' }),
  define('payloads', '100 B, dr_cb reads payloads', [target.rate(1.5)], { mode: 'payloads' }),
  codec('lz4', 2.5),
  codec('snappy', 2.5),
  codec('zstd', 2),
  codec('gzip', 1.5),
  define('1kb', '1 kB', [target.rate(1.5)], { valueBytes: 1000, copy: false, chunk: 100 }),
  define('100kb', '100 kB', [target.rate(1)], { valueBytes: 100_000, copy: false, chunk: 1 }),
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
    'full-queue',
    'A full queue of a million',
    [target.queueMemory],
    { mode: 'fill', queueMessages: 1e6, messages: 1e6, warmUpSeconds: 0, seconds: UNTIMED_SECONDS },
    { clients: [OURS, 'librdkafka'] },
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

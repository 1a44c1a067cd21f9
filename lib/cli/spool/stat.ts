// `spool stat`: the numbers of the statistics' `spool` object, read from the files.
import { spoolFiles, type TopicSums } from '../../binding/spool-files';
import { count } from '../tally';
import { holderOf, type Part, sumOf } from './parts';

type Sums = Omit<TopicSums, 'topic'>;

const AGE_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

function addUp(all: readonly Sums[]): Sums {
  return {
    messages: sumOf(all, (sums) => sums.messages),
    bytes: sumOf(all, (sums) => sums.bytes),
    oldest_age_ms: all.reduce((oldest, sums) => Math.max(oldest, sums.oldest_age_ms), 0),
    failed: sumOf(all, (sums) => sums.failed),
  };
}

function measure(parts: readonly Part[]) {
  const nowMs = Date.now();
  const read = parts.map((part) => ({
    ...part,
    ...spoolFiles.sumUpSpool(part.directory, { waiting: true, failed: true }, nowMs),
  }));
  const byTopic = new Map<string, Sums>();
  for (const { topic, ...sums } of read.flatMap((part) => part.topics))
    byTopic.set(topic, addUp([sums, byTopic.get(topic) ?? addUp([])]));
  const knowsLimits = parts.every((part) => part.diskBytesMax > 0);
  return {
    ...addUp([...byTopic.values()]),
    disk_bytes: sumOf(parts, (part) => part.diskBytes),
    disk_bytes_max: knowsLimits ? sumOf(parts, (part) => part.diskBytesMax) : null,
    topics: Object.fromEntries([...byTopic].sort(([one], [other]) => (one < other ? -1 : 1))),
    holders: parts
      .filter((part) => part.isHeld)
      .map(({ directory, pid }) => ({ directory, pid: pid || null })),
    parts: read.map((part) => ({
      directory: part.directory,
      ...addUp(part.topics),
      disk_bytes: part.diskBytes,
      disk_bytes_max: part.diskBytesMax || null,
      cluster_id: part.clusterId || null,
    })),
    damage: read.flatMap((part) => [
      ...part.damage,
      ...part.damagedFiles.map(
        (file) => `${file} is kept from earlier damage, until you delete it`,
      ),
    ]),
  };
}

function describeAge(ms: number): string {
  const [unit, unitMs] = AGE_UNITS.find(([, length]) => ms >= length) ?? AGE_UNITS[3];
  return `${(ms / unitMs).toFixed(1)} ${unit}`;
}

function describeSums({ messages, bytes, oldest_age_ms, failed }: Sums): string {
  const backlog = ` (${count(bytes, 'byte')}), the oldest for ${describeAge(oldest_age_ms)}`;
  const waiting = `${count(messages, 'message')} waiting${messages > 0 ? backlog : ''}`;
  return `${waiting}; ${failed.toLocaleString('en-US')} failed`;
}

function describeDisk(bytes: number, bytesMax: number | null): string {
  const limit = bytesMax === null ? '' : ` of ${bytesMax.toLocaleString('en-US')}`;
  return `${count(bytes, 'byte')}${limit}`;
}

function describe(found: ReturnType<typeof measure>, parts: readonly Part[]): string {
  return [
    describeSums(found),
    `Disk: ${describeDisk(found.disk_bytes, found.disk_bytes_max)}`,
    ...Object.entries(found.topics).map(
      ([topic, sums]) => `Topic ${JSON.stringify(topic)}: ${describeSums(sums)}`,
    ),
    ...found.parts.map((part, index) =>
      [
        `Part ${part.directory}: ${parts[index].isHeld ? `held by ${holderOf(parts[index])}` : 'free'}`,
        ...(parts.length > 1 ? [`${count(part.messages, 'message')} waiting`] : []),
        ...(part.cluster_id ? [`last sent to cluster ${JSON.stringify(part.cluster_id)}`] : []),
      ].join(', '),
    ),
    ...found.damage.map((text) => `Damage: ${text}`),
  ].join('\n');
}

/** Prints the numbers. False if there is damage. */
export function stat(parts: readonly Part[], asJson: boolean): boolean {
  const found = measure(parts);
  console.log(asJson ? JSON.stringify(found) : describe(found, parts));
  return found.damage.length === 0;
}

import { setFeature } from './features';
import {
  array,
  float64,
  int16,
  int32,
  int64,
  int8,
  request,
  type Response,
  string,
} from './request';
import { chosenRelease, needsZooKeeper } from './releases';
import { waitUntil } from './wait';

const LIST_OFFSETS = { key: 2, version: 2 };
const METADATA = { key: 3, version: 4 };
const CREATE_TOPICS = { key: 19, version: 2 };
const DELETE_TOPICS = { key: 20, version: 1 };
const DELETE_RECORDS = { key: 21, version: 0 };
const CREATE_PARTITIONS = { key: 37, version: 0 };
const ALTER_CLIENT_QUOTAS = { key: 49, version: 0 };

const BROKER_TIMEOUT = int32(30_000);
const [FALSE, TRUE] = [int8(0), int8(1)];
const NULL_ARRAY = int32(-1);
const CONSUMER_REPLICA_ID = int32(-1);
const LATEST_TIMESTAMP = int64(-1);
const HIGH_WATERMARK = int64(-1);

type Isolation = 'read_committed' | 'read_uncommitted';

export interface TopicOptions {
  /** One by default. */
  partitions?: number;
  /** By default, one on each running node. */
  replicas?: number;
  /** Topic properties, such as `max.message.bytes`. */
  config?: Record<string, string | number | boolean>;
}

export interface PartitionState {
  partition: number;
  /** A node id, or -1 while there is none. */
  leader: number;
  replicas: number[];
  inSync: number[];
}

/** What one broker believes: the live brokers' addresses by id, and a topic's partitions. */
export async function fetchMetadata(address: string, topic?: string) {
  const topics = array(topic === undefined ? [] : [[string(topic)]]);
  const reply = await request(address, METADATA, [topics, FALSE]);
  reply.int32(); // throttle time
  const brokers = new Map(
    reply.array(() => {
      const broker = [reply.int32(), `${reply.string()}:${reply.int32()}`] as const;
      reply.string(); // rack
      return broker;
    }),
  );
  reply.string(); // cluster id
  const controller = brokers.get(reply.int32());
  const [partitions = []] = reply.array(() => {
    reply.int16(); // error: the topic then has no partitions
    reply.string(); // name
    reply.take(1); // is internal
    return reply.array((): PartitionState => {
      reply.int16(); // error
      const ids = () => reply.array(() => reply.int32());
      return { partition: reply.int32(), leader: reply.int32(), replicas: ids(), inSync: ids() };
    });
  });
  return { brokers, controller, partitions: partitions.sort((a, b) => a.partition - b.partition) };
}

/** The end offsets of those of the partitions that this broker serves as leader. */
async function fetchEndOffsets(
  address: string,
  topic: string,
  partitions: PartitionState[],
  isolation: Isolation,
) {
  const wanted = array(partitions.map(({ partition }) => [int32(partition), LATEST_TIMESTAMP]));
  const fields = [
    CONSUMER_REPLICA_ID,
    int8(isolation === 'read_committed' ? 1 : 0),
    array([[string(topic), wanted]]),
  ];
  const reply = await request(address, LIST_OFFSETS, fields);
  reply.int32(); // throttle time
  const [answers = []] = reply.array(() => {
    reply.string(); // name
    return reply.array(() => ({
      partition: reply.int32(),
      error: reply.int16(),
      timestamp: reply.int64(),
      offset: reply.int64(),
    }));
  });
  return answers.filter(({ error }) => error === 0);
}

/** The three topic-changing responses begin alike; only deletion's lacks a message. */
function throwIfRefused(action: string, reply: Response, hasMessage = true): void {
  reply.int32(); // throttle time
  reply.int32(); // one topic
  const topic = reply.string();
  const error = reply.int16();
  if (error === 0) return;
  const message = hasMessage ? `: ${reply.string()}` : '';
  throw new Error(`Kafka refused to ${action} "${topic}" with error ${error}${message}`);
}

/** Topic administration. A change resolves once every running broker acts on it. */
export class Admin {
  /** @param addresses Gives the plaintext `host:port` of each broker that can answer now. */
  constructor(private readonly addresses: () => string[]) {}

  async createTopic(topic: string, options: TopicOptions = {}): Promise<void> {
    const { partitions = 1, replicas = this.addresses().length, config = {} } = options;
    const entries = Object.entries(config).map(([key, value]) => [string(key), string(`${value}`)]);
    const spec = [string(topic), int32(partitions), int16(replicas), array([]), array(entries)];
    const fields = [array([spec]), BROKER_TIMEOUT, FALSE];
    throwIfRefused('create', await request(await this.#controller(), CREATE_TOPICS, fields));
    await this.#waitForPartitions(topic, partitions);
  }

  /** Grows a topic to `total` partitions. */
  async addPartitions(topic: string, total: number): Promise<void> {
    const fields = [array([[string(topic), int32(total), NULL_ARRAY]]), BROKER_TIMEOUT, FALSE];
    throwIfRefused('grow', await request(await this.#controller(), CREATE_PARTITIONS, fields));
    await this.#waitForPartitions(topic, total);
  }

  async deleteTopic(topic: string): Promise<void> {
    const fields = [array([[string(topic)]]), BROKER_TIMEOUT];
    throwIfRefused('delete', await request(await this.#controller(), DELETE_TOPICS, fields), false);
    await this.#waitForPartitions(topic, 0);
    // With ZooKeeper the name stays taken for a moment longer. This only asks whether it is free.
    const spec = [string(topic), int32(1), int16(1), array([]), array([])];
    await waitUntil(`the name "${topic}" is free`, async () => {
      const trial = [array([spec]), BROKER_TIMEOUT, TRUE];
      const reply = await request(await this.#controller(), CREATE_TOPICS, trial);
      reply.take(8 + string(topic).length); // throttle time, one topic, its name
      return reply.int16() === 0;
    });
  }

  /** Deletes every record of a partition that the first running broker leads. */
  async deleteRecords(topic: string, partition: number): Promise<void> {
    const upTo = array([[int32(partition), HIGH_WATERMARK]]);
    const fields = [array([[string(topic), upTo]]), BROKER_TIMEOUT];
    const reply = await request(this.#anyBroker(), DELETE_RECORDS, fields);
    reply.take(8); // throttle time, one topic
    reply.string(); // name
    reply.take(16); // one partition, its index and its new start
    const error = reply.int16();
    if (error !== 0) throw new Error(`Kafka refused to empty "${topic}" with error ${error}`);
  }

  /** Leader and replicas by partition; empty if there is no such topic. */
  async partitions(topic: string): Promise<PartitionState[]> {
    return (await fetchMetadata(this.#anyBroker(), topic)).partitions;
  }

  /** Where a reader's view of each partition ends, once each has a leader that is running. */
  async endOffsets(topic: string, isolation: Isolation = 'read_uncommitted'): Promise<number[]> {
    const offsets: number[] = [];
    await waitUntil(`each partition of "${topic}" has a leader`, async () => {
      const partitions = await this.partitions(topic);
      const answers = await Promise.all(
        this.addresses().map((address) => fetchEndOffsets(address, topic, partitions, isolation)),
      );
      for (const { partition, offset } of answers.flat()) offsets[partition] = offset;
      return partitions.every(({ partition }) => partition in offsets);
    });
    return offsets;
  }

  /** Resolves once the end offsets are these or higher. */
  async waitForEndOffsets(topic: string, least: number[], isolation?: Isolation): Promise<void> {
    await waitUntil(`"${topic}" reaches the offsets ${least.join()}`, async () =>
      (await this.endOffsets(topic, isolation)).every(
        (offset, partition) => offset >= least[partition],
      ),
    );
  }

  /** Resolves once each transaction that has written to the topic so far has its marker there. */
  async waitForMarkers(topic: string): Promise<void> {
    await this.waitForEndOffsets(topic, await this.endOffsets(topic), 'read_committed');
  }

  /** Resolves once every replica of the topic has caught up, so that one may be lost again. */
  async waitUntilInSync(topic: string): Promise<void> {
    await waitUntil(`every replica of "${topic}" is in sync`, async () => {
      const views = await Promise.all(this.addresses().map((at) => fetchMetadata(at, topic)));
      return views.every(({ partitions }) =>
        partitions.every(({ replicas, inSync }) => inSync.length === replicas.length),
      );
    });
  }

  /** Limits what the producers with this `client.id` may send to each broker. */
  async setProducerQuota(clientId: string, bytesPerSecond: number): Promise<void> {
    const entity = array([[string('client-id'), string(clientId)]]);
    const change = array([[string('producer_byte_rate'), float64(bytesPerSecond), FALSE]]);
    await request(this.#anyBroker(), ALTER_CLIENT_QUOTAS, [array([[entity, change]]), FALSE]);
  }

  /** Switches the cluster between the classic transaction protocol (1) and version 2. */
  async setTransactionVersion(level: 1 | 2): Promise<void> {
    if (level === 1 && !chosenRelease().isAtLeast('4.0')) return;
    await setFeature(this.addresses(), 'transaction.version', level);
  }

  #anyBroker(): string {
    const [address] = this.addresses();
    if (!address) throw new Error('No broker of this cluster is running');
    return address;
  }

  // With ZooKeeper, no other broker takes changes. With KRaft, any running one does.
  async #controller(): Promise<string> {
    let address = this.#anyBroker();
    if (!needsZooKeeper(chosenRelease())) return address;
    await waitUntil('a running broker is the controller', async () => {
      address = (await fetchMetadata(this.#anyBroker())).controller ?? '';
      return this.addresses().includes(address);
    });
    return address;
  }

  async #waitForPartitions(topic: string, count: number): Promise<void> {
    for (const address of this.addresses()) {
      await waitUntil(`${address} lists ${count} partitions of "${topic}"`, async () => {
        return (await fetchMetadata(address, topic)).partitions.length === count;
      });
    }
    // Metadata names a leader a moment before that broker accepts records.
    if (count > 0) await this.endOffsets(topic);
  }
}

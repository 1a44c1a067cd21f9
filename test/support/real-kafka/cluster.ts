// A real cluster on loopback, for tests and benchmarks. releases.ts chooses the broker.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Admin } from './admin';
import { KafkaNode } from './node';
import { freePort, isPortFree } from './ports';
import {
  advertisedAddress,
  type ClusterOptions,
  type Listener,
  nodeProperties,
  type Ports,
  SCRAM_MECHANISMS,
  type ScramUser,
} from './properties';
import { chosenRelease, needsZooKeeper } from './releases';
import { ZooKeeper } from './zookeeper';

export class Cluster {
  readonly admin = new Admin(() =>
    this.nodes.filter((node) => node.isServing).map((node) => node.address),
  );

  constructor(
    /** In order of id, which starts at 1. */
    readonly nodes: KafkaNode[],
    /** Holds the nodes' properties, logs and data until `stop`. */
    readonly folder: string,
    private readonly listeners: Listener[],
    private readonly zooKeeper?: ZooKeeper,
  ) {
    process.once('exit', this.#abandon);
  }

  /** The plaintext listener's `bootstrap.servers`. */
  get brokers(): string {
    return this.brokersOf('PLAINTEXT');
  }

  /** A listener's `bootstrap.servers`, as advertised. */
  brokersOf(listenerName: string): string {
    const listener = this.listeners.find(({ name }) => name === listenerName);
    if (!listener) throw new Error(`The cluster has no listener named ${listenerName}`);
    return this.nodes.map(({ ports }, index) => advertisedAddress(listener, ports, index)).join();
  }

  /** The node that metadata now names as a partition's leader. */
  async leader(topic: string, partition = 0): Promise<KafkaNode> {
    const id = (await this.admin.partitions(topic))[partition]?.leader;
    const leader = this.nodes.find((node) => node.id === id);
    if (!leader) throw new Error(`Partition ${partition} of "${topic}" has no leader`);
    return leader;
  }

  /** Ends every node and deletes the data. */
  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.kill()));
    process.off('exit', this.#abandon);
    this.#abandon();
  }

  readonly #abandon = (): void => {
    for (const node of this.nodes) void node.kill();
    this.zooKeeper?.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };
}

async function choosePorts(listeners: Listener[], plaintextPort?: number): Promise<Ports> {
  const ports: Ports = { CONTROLLER: await freePort() };
  for (const { name } of listeners) ports[name] = await freePort();
  if (plaintextPort === undefined) return ports;
  if (!(await isPortFree(plaintextPort))) throw new Error(`Cannot listen on port ${plaintextPort}`);
  return { ...ports, PLAINTEXT: plaintextPort };
}

function formatArgs(user?: ScramUser): string[] {
  const secrets = user
    ? SCRAM_MECHANISMS.map(
        (one) => `--add-scram=${one}=[name=${user.name},password=${user.password}]`,
      )
    : [];
  return [`--cluster-id=${randomBytes(16).toString('base64url')}`, ...secrets];
}

/** Starts a new, empty cluster, and resolves once every node lists all the others. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const { nodes: count = 1, firstPort, properties, scramUser, jvmFlags } = options;
  const release = chosenRelease();
  if (release.isKfake && (count > 1 || options.listeners || properties || scramUser))
    throw new Error('kfake runs here only as one plaintext node, with its own settings');
  const listeners = [{ name: 'PLAINTEXT' }, ...(options.listeners ?? [])];
  const ports = await Promise.all(
    Array.from({ length: count }, (_, i) => choosePorts(listeners, firstPort && firstPort + i)),
  );
  const folder = mkdtempSync(path.join(tmpdir(), 'rdkafka-shim-kafka-'));
  const nodes = ports.map((own, index) => new KafkaNode(release, index + 1, own, folder, jvmFlags));
  const zooKeeper = needsZooKeeper(release)
    ? new ZooKeeper(release, await freePort(), folder)
    : undefined;
  const cluster = new Cluster(nodes, folder, listeners, zooKeeper);
  try {
    for (const [index, node] of nodes.entries()) {
      node.configure({
        ...nodeProperties(listeners, ports, index, zooKeeper?.address),
        ...properties,
      });
    }
    if (zooKeeper) {
      await zooKeeper.start();
      if (scramUser) await zooKeeper.addUser(scramUser);
    } else if (!release.isKfake) {
      const args = formatArgs(scramUser);
      await Promise.all(nodes.map((node) => node.format(args)));
    }
    await Promise.all(nodes.map((node) => node.start()));
    if (count > 1) await Promise.all(nodes.map((node) => node.waitToSee(nodes)));
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}

/** Makes Ctrl-C and its kin end this process by `exit`, which removes every cluster. */
export function exitOnSignals(exitCode: number): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => process.exit(exitCode));
  }
}

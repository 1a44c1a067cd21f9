// What a test cluster can be asked for, and the broker properties that follow from it.
import { LOOPBACK } from './ports';

export type Properties = Record<string, string | number | boolean>;

export interface Listener {
  /** In capitals; not PLAINTEXT or CONTROLLER, which every node has. */
  name: string;
  /** PLAINTEXT by default. */
  protocol?: 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';
  /** The name that clients are given for the loopback address, such as `localhost`. */
  advertisedHost?: string;
  /** A port per node that clients are given in place of the real one, so as to reach a proxy. */
  advertisedPorts?: number[];
}

export const SCRAM_MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];

export interface ScramUser {
  name: string;
  password: string;
}

export interface ClusterOptions {
  /** One by default. With three, topics have three replicas and need two in sync. */
  nodes?: 1 | 3;
  /** The first node's plaintext port, which the others' follow. Free ports by default. */
  firstPort?: number;
  /** Broker properties, which override ours. */
  properties?: Properties;
  listeners?: Listener[];
  /** Created with the cluster, for both mechanisms. */
  scramUser?: ScramUser;
  /** Replaces the flags that favour a quick start. */
  jvmFlags?: string[];
}

/** A node's ports by listener name. */
export type Ports = Record<string, number>;

const SMALL_AND_QUICK: Properties = {
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
  'group.initial.rebalance.delay.ms': 0,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000,
  'log.cleaner.dedupe.buffer.size': 8 << 20,
  'broker.heartbeat.interval.ms': 500,
  // Tests write records with old timestamps, which must still be there to read.
  'log.retention.ms': -1,
};

function replication(nodes: number): Properties {
  const inSync = Math.min(nodes, 2);
  return {
    'default.replication.factor': nodes,
    'min.insync.replicas': inSync,
    'offsets.topic.replication.factor': nodes,
    'transaction.state.log.replication.factor': nodes,
    'transaction.state.log.min.isr': inSync,
    'share.coordinator.state.topic.replication.factor': nodes,
    'share.coordinator.state.topic.min.isr': inSync,
    // Leadership leaves a dead node after this long.
    'broker.session.timeout.ms': nodes > 1 ? 3000 : 9000,
  };
}

/** Where clients are told to find a listener of the node at this index. */
export function advertisedAddress(listener: Listener, ports: Ports, index: number): string {
  const port = listener.advertisedPorts?.[index] ?? ports[listener.name];
  return `${listener.advertisedHost ?? LOOPBACK}:${port}`;
}

function kraftRole(ports: Ports[], index: number): Properties {
  return {
    'process.roles': 'broker,controller',
    'node.id': index + 1,
    'controller.quorum.voters': ports
      .map((of, i) => `${i + 1}@${LOOPBACK}:${of.CONTROLLER}`)
      .join(),
    'controller.listener.names': 'CONTROLLER',
  };
}

function zooKeeperRole(address: string, nodes: number, index: number): Properties {
  return {
    'broker.id': index + 1,
    'zookeeper.connect': address,
    // Leadership leaves a dead node after this long, and only then can it start again.
    'zookeeper.session.timeout.ms': nodes > 1 ? 6000 : 30_000,
    'zookeeper.connection.timeout.ms': 60_000,
    'delete.topic.enable': true,
  };
}

/** The properties of the node at `index`, whose id is one more. */
export function nodeProperties(
  listeners: Listener[],
  ports: Ports[],
  index: number,
  zooKeeperAddress?: string,
): Properties {
  const own = ports[index];
  const all: Listener[] = zooKeeperAddress ? listeners : [...listeners, { name: 'CONTROLLER' }];
  return {
    ...(zooKeeperAddress
      ? zooKeeperRole(zooKeeperAddress, ports.length, index)
      : kraftRole(ports, index)),
    'inter.broker.listener.name': 'PLAINTEXT',
    listeners: all.map(({ name }) => `${name}://${LOOPBACK}:${own[name]}`).join(),
    'advertised.listeners': listeners
      .map((listener) => `${listener.name}://${advertisedAddress(listener, own, index)}`)
      .join(),
    'listener.security.protocol.map': all
      .map(({ name, protocol = 'PLAINTEXT' }) => `${name}:${protocol}`)
      .join(),
    ...replication(ports.length),
    ...SMALL_AND_QUICK,
  };
}

/** The text of a Java properties file. */
export function formatProperties(properties: Properties): string {
  const escape = (value: string) => value.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  return Object.entries(properties)
    .map(([key, value]) => `${key}=${escape(String(value))}\n`)
    .join('');
}

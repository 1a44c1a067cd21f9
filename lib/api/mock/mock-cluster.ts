import { nodeCrypto } from '../../base/builtins';
import { usedAfterDestroy, wrongType } from '../../base/calls/arguments';
import type { rd_kafka_t } from '../../base/handles/handle';
import type { Client } from '../../client/client';
import { createNativeMockCluster, type NativeMockCluster } from './mock-native';

/** Stands for every broker, where a control takes a broker id. */
export const ALL_BROKERS = -1;

/** An embedded cluster for tests. It stops when its handle is destroyed. */
export class rd_kafka_mock_cluster_t {
  /** @internal */
  readonly rk: rd_kafka_t;
  /** @internal */
  readonly bootstraps: string;
  #native: NativeMockCluster | null;

  /** @internal */
  constructor(rk: rd_kafka_t, native: NativeMockCluster) {
    this.rk = rk;
    this.bootstraps = native.bootstraps;
    this.#native = native;
  }

  /** @internal Every control, the unexported ones too. Null once the cluster has stopped. */
  get native(): NativeMockCluster | null {
    return this.#native;
  }

  /** @internal */
  stop(): void {
    this.#native?.stop();
    this.#native = null;
  }
}

/** @internal The clusters that `test.mock.num.brokers` started. */
export const ownMockClusters = new WeakMap<Client, rd_kafka_mock_cluster_t>();

/** @internal Starts a cluster that ends with `client`. Throws if it gets no socket or thread. */
export function startMockCluster(
  client: Client,
  brokerCount: number,
  rttMs: number,
): rd_kafka_mock_cluster_t {
  const native = createNativeMockCluster(brokerCount);
  native.setClusterId(`mock-cluster-${nodeCrypto().randomUUID()}`);
  native.setRtt(ALL_BROKERS, rttMs);
  const cluster = new rd_kafka_mock_cluster_t(client.handle, native);
  client.onDestroy(() => {
    cluster.stop();
  });
  return cluster;
}

/** Checks a cluster argument, which may have stopped. */
export function checkMockCluster(call: string, mcluster: unknown): rd_kafka_mock_cluster_t {
  if (mcluster instanceof rd_kafka_mock_cluster_t) return mcluster;
  throw wrongType(call, 'mcluster', 'an rd_kafka_mock_cluster_t', mcluster);
}

/** Checks a cluster argument, which must be running, and gives its controls. */
export function controlsOf(call: string, mcluster: unknown): NativeMockCluster {
  const { native } = checkMockCluster(call, mcluster);
  if (native === null) throw usedAfterDestroy(call, 'mcluster');
  return native;
}

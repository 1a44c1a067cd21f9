// A placeholder until producers can be created: the part of a handle that the mock cluster uses.
import { wrongType } from './arguments';
import type { rd_kafka_mock_cluster_t } from './mock-cluster';

/** A producer. */
export interface rd_kafka_t {
  mockCluster: rd_kafka_mock_cluster_t | null;
  onDestroy(fn: () => void): void;
}

/** Checks a handle argument. */
export function handleOf(call: string, rk: unknown): rd_kafka_t {
  throw wrongType(call, 'rk', 'an rd_kafka_t', rk);
}

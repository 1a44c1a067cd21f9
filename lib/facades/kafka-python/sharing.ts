// What passes from a producer to its attached producers in other threads.
import type * as k from '../../index';
import { invalid } from '../common/checks';

declare const tokenBrand: unique symbol;

/** Names a `KafkaProducer` to another thread. It can be posted, and holds no secret. */
export interface KafkaProducerToken {
  readonly [tokenBrand]: never;
}

/** @internal The limits that each thread enforces for itself. */
export interface Limits {
  readonly bufferMemory: number;
  readonly maxBlockMs: number;
  /** A `max_request_size` that is too small for the library to enforce. */
  readonly recordBytesMax: number;
}

/** @internal What a token holds. */
export interface Shared {
  readonly producer: k.rd_kafka_share_token_t;
  readonly limits: Limits;
}

/** @internal */
export function tokenOf(shared: Shared): KafkaProducerToken {
  return shared as unknown as KafkaProducerToken;
}

/** @internal */
export function readToken(token: unknown): Shared {
  const shared = token as Partial<Shared> | null | undefined;
  if (shared?.producer && shared.limits) return shared as Shared;
  throw invalid('token', "the result of a KafkaProducer's share()", token);
}

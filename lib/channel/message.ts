// A message as the interfaces hand it to the channel.
import type * as k from '../index';
import type { Failure } from './failure';

/** Bytes, or text that is sent as UTF-8. */
export type Data = Uint8Array | string;

/** @internal */
export type Header = readonly [name: string, value: Data | null];

/** @internal A message whose fields have been checked. */
export interface Message {
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers?: readonly Header[];
  /** Left out for the time of the send. */
  readonly timestamp?: number;
  /** Left out, or -1, for the partitioner's choice. */
  readonly partition?: number;
}

/** @internal Exactly one of `delivered` and `failed` is called. No callback may throw. */
export interface Outcomes {
  readonly delivered: (report: k.rd_kafka_message_t) => void;
  readonly failed: (failure: Failure) => void;
}

/** @internal A message that waits for room in the queue, and has an outcome of its own. */
export interface AwaitedMessage extends Message, Outcomes {
  readonly topic: string;
  /**
   * A number from 0 to 2^31 - 1. The partition is its remainder by the count of partitions. Needs
   * `ChannelOptions.placesByHash`.
   */
  readonly partitionHash?: number;
  /** Called once the message is queued and the sender may go on, unless it has failed by then. */
  readonly queued?: () => void;
}

/** @internal The same message, with `action` to run after its outcome. */
export function afterOutcome(message: AwaitedMessage, action: () => void): AwaitedMessage {
  // The callbacks must not refer to `message`, or its bytes would stay in memory until the report.
  const { delivered, failed } = message;
  return {
    ...message,
    delivered(report) {
      delivered(report);
      action();
    },
    failed(failure) {
      failed(failure);
      action();
    },
  };
}

/** @internal The size in bytes. */
export function sizeOf(data: Data | null): number {
  return data === null ? 0 : Buffer.byteLength(data);
}

/** @internal The bytes of names and values. */
export function headersSize(headers: readonly Header[]): number {
  return headers.reduce((sum, [name, data]) => sum + sizeOf(name) + sizeOf(data), 0);
}

/** @internal The bytes of a message's key, value and headers. */
export function messageSize({ key, value, headers = [] }: Message): number {
  return sizeOf(key) + sizeOf(value) + headersSize(headers);
}

function copyOf(data: Data | null): Data | null {
  return data === null || typeof data === 'string' ? data : Buffer.from(data);
}

/** @internal The message with copies of its bytes, so that its sender may reuse the buffers. */
export function withCopiedBytes<Copied extends Message>(message: Copied): Copied {
  return {
    ...message,
    key: copyOf(message.key),
    value: copyOf(message.value),
    headers: message.headers?.map(([name, data]) => [name, copyOf(data)]),
  };
}

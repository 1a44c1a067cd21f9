// A spool's files, for the command. Each `directory` is the absolute path of one part. The
// functions block, and throw an error that names the cause.
import { addon } from './addon';

export { listSpoolParts } from '../base/spool-parts';

/** Which of a spool's messages are meant. */
export interface Selection {
  readonly waiting: boolean;
  readonly failed: boolean;
  readonly topic?: string | undefined;
}

/** What a listing and the lock file say. */
export interface SpoolFiles {
  readonly isHeld: boolean;
  /** Of the last holder, or 0. */
  readonly pid: number;
  readonly diskBytes: number;
  /** The last holder's limit, or 0. */
  readonly diskBytesMax: number;
  readonly damagedFiles: readonly string[];
}

/** What can be told without reading the messages. */
export interface SpoolProgress {
  readonly messages: number;
  readonly failed: number;
  /** The cluster that the part last sent to, or an empty string. */
  readonly clusterId: string;
  readonly damage: readonly string[];
}

/** The numbers mean what they do in the statistics. */
export interface TopicSums {
  readonly topic: string;
  readonly messages: number;
  readonly bytes: number;
  readonly oldest_age_ms: number;
  readonly failed: number;
}

export interface SpoolSums extends Pick<SpoolProgress, 'clusterId' | 'damage'> {
  readonly topics: readonly TopicSums[];
}

export interface SpooledMessage {
  readonly topic: string;
  readonly partition: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly payload: Buffer | null;
  readonly headers: readonly { readonly name: Buffer | null; readonly value: Buffer | null }[];
  /** 0 while the message waits. */
  readonly errorCode: number;
  /** The broker's own words, if any. */
  readonly errorText: string;
}

declare const inspectionBrand: unique symbol;

interface Inspection {
  readonly [inspectionBrand]: never;
}

interface SpoolOperations {
  /** Null if the directory is no spool. */
  describeSpoolFiles(directory: string): SpoolFiles | null;
  describeSpoolProgress(directory: string): SpoolProgress;
  /** Reads every selected message. */
  sumUpSpool(directory: string, selection: Selection, nowMs: number): SpoolSums;
  inspectSpool(directory: string, selection: Selection): Inspection;
  /** Some more messages, or null at the end. */
  readSpooled(inspection: Inspection): Buffer | null;
  inspectedDamage(inspection: Inspection): string[];
  /** Gives how many failed messages wait again. Any that are past their own timeout do not. */
  retrySpooled(directory: string, selection: Selection, nowMs: number): number;
  /** Throws, and drops nothing, unless the selection has `count` messages. */
  dropSpooled(directory: string, selection: Selection, count: number): void;
}

/** As native/binding/spool_operation_exports.cpp defines them. */
export const spoolFiles = addon as unknown as SpoolOperations;

function decodeMessages(chunk: Buffer): SpooledMessage[] {
  let at = 0;
  const skip = (bytes: number): number => (at += bytes) - bytes;
  const int32 = (): number => chunk.readInt32BE(skip(4));
  const field = (): Buffer | null => {
    const length = int32();
    return length < 0 ? null : chunk.subarray(skip(length), at);
  };
  const text = (): string => chunk.toString('utf8', skip(int32()), at);
  const messages: SpooledMessage[] = [];
  while (at < chunk.length) {
    messages.push({
      topic: text(),
      partition: int32(),
      timestamp: int32() * 2 ** 32 + (int32() >>> 0),
      key: field(),
      payload: field(),
      headers: Array.from({ length: int32() }, () => ({ name: field(), value: field() })),
      errorCode: int32(),
      errorText: text(),
    });
  }
  return messages;
}

/** Yields the messages in order, some at a time, and then adds any damage that it met to `damage`. */
export function* readSpool(
  directory: string,
  selection: Selection,
  damage: string[],
): Generator<SpooledMessage[]> {
  const inspection = spoolFiles.inspectSpool(directory, selection);
  try {
    for (let chunk; (chunk = spoolFiles.readSpooled(inspection));) yield decodeMessages(chunk);
  } finally {
    for (const text of spoolFiles.inspectedDamage(inspection)) damage.push(text);
  }
}

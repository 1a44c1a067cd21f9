// What `send` and `sendBatch` take and give.
import { isDate } from 'node:util/types';
import type { Data, Header } from '../../../channel/message';
import {
  checkArray,
  checkData,
  checkInteger,
  checkObject,
  checkText,
  invalid,
} from '../../common/checks';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { checkAmount, numberIn } from '../options/checks';

/** A send's codec. All are built in. */
export enum CompressionTypes {
  None = 0,
  GZIP = 1,
  Snappy = 2,
  LZ4 = 3,
  ZSTD = 4,
}

/** Where a KafkaJS program registers codecs. Those put here are not called, as all are built in. */
export const CompressionCodecs: Partial<Record<CompressionTypes, () => unknown>> = {};

/** A list as a value repeats the name. */
export type IHeaders = Record<string, Buffer | string | (Buffer | string)[] | undefined>;

/** A value of null is a tombstone. `timestamp` is in milliseconds since the epoch. */
export interface Message {
  key?: Buffer | string | null;
  value: Buffer | string | null;
  partition?: number;
  headers?: IHeaders;
  timestamp?: string;
}

/** One topic's part of a `sendBatch`. */
export interface TopicMessages {
  topic: string;
  messages: Message[];
}

/** What `sendBatch` takes. */
export interface ProducerBatch {
  /** -1, the default, for every in-sync replica; 1 for the leader; 0 for nobody. */
  acks?: number;
  /** How many milliseconds the leader may wait for its replicas: 30000 by default. */
  timeout?: number;
  compression?: CompressionTypes;
  topicMessages?: TopicMessages[];
}

/** What `send` takes. */
export interface ProducerRecord extends TopicMessages, Omit<ProducerBatch, 'topicMessages'> {}

/** Where a send's messages for one partition begin. */
export interface RecordMetadata {
  topicName: string;
  partition: number;
  errorCode: number;
  baseOffset?: string;
  /** "-1" unless the topic uses the broker's time. */
  logAppendTime?: string;
  /** Never set. */
  logStartOffset?: string;
  /** Never set, as in KafkaJS from Kafka 0.11 on. */
  offset?: string;
  /** Never set, as in KafkaJS from Kafka 0.11 on. */
  timestamp?: string;
}

/** Each call settles when all of its messages have. With `acks: 0` it gives an empty list. */
export interface Sender {
  send: (record: ProducerRecord) => Promise<RecordMetadata[]>;
  sendBatch: (batch: ProducerBatch) => Promise<RecordMetadata[]>;
}

/** @internal */
export interface CheckedMessage {
  readonly original: Message;
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers: readonly Header[] | undefined;
  readonly timestamp: number | undefined;
  partition: number;
}

/** @internal What a call chooses, and the library sets for a topic. */
export interface TopicSettings {
  readonly acks: number;
  readonly 'request.timeout.ms': number;
  readonly 'compression.codec': string;
}

/** @internal */
export interface CheckedBatch {
  readonly settings: TopicSettings;
  readonly byTopic: ReadonlyMap<string, readonly CheckedMessage[]>;
}

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
const MESSAGE_FIELDS = ['key', 'value', 'partition', 'headers', 'timestamp'];
const CALL_FIELDS = ['acks', 'timeout', 'compression'];
const NO_TIMESTAMP = -1;
const TIMEOUT_MS = 30_000;
const TIMEOUT_MS_MAX = 900_000;

/** @internal */
export function dataOf(name: string, value: unknown): Data | null {
  // `instanceof` is far cheaper than the full check.
  return value instanceof Uint8Array ? value : checkData(name, value ?? null);
}

function headersOf(given: unknown): Header[] {
  const headers: Header[] = [];
  for (const [name, values] of Object.entries(checkObject('headers', given))) {
    for (const value of Array.isArray(values) ? (values as unknown[]) : [values])
      if (value !== undefined) headers.push([name, dataOf(`The header "${name}"`, value)]);
  }
  return headers;
}

/** @internal Takes the decimal text that KafkaJS uses for 64 bits, or a number. */
export function int64Of(name: string, value: unknown, min = 0): number {
  const number = typeof value === 'bigint' ? Number(value) : numberIn(value);
  return checkInteger(name, number, min, Number.MAX_SAFE_INTEGER);
}

// As in KafkaJS, the number 0 stands for the time of the send, and the text "0" for the epoch.
function timestampOf(given: unknown): number | undefined {
  if (given == null || given === 0) return undefined;
  return int64Of('timestamp', isDate(given) ? given.getTime() : given, NO_TIMESTAMP);
}

// KafkaJS ignores a field that is in the wrong place, and so sends something other than was meant.
function refuseMisplaced(
  given: Record<string, unknown>,
  fields: readonly string[],
  rightPlace: string,
): void {
  const misplaced = fields.find((field) => given[field] != null);
  if (misplaced !== undefined) throw new TypeError(`"${misplaced}" belongs ${rightPlace}`);
}

function checkMessage(given: unknown, topic: string): CheckedMessage {
  if (typeof given !== 'object' || given === null)
    throw invalid('Each message', 'an object', given);
  const { key, value, headers, timestamp, topic: ownTopic } = given as Record<string, unknown>;
  if (ownTopic != null && ownTopic !== topic)
    throw new TypeError(`A message for "${topic}" names another topic: use sendBatch`);
  if (value === undefined) throw new TypeError('A message needs a value; a tombstone has null');
  return {
    original: given as Message,
    key: dataOf('key', key),
    value: dataOf('value', value),
    headers: headers == null ? undefined : headersOf(headers),
    timestamp: timestampOf(timestamp),
    partition: -1,
  };
}

function settingsOf(batch: Record<string, unknown>): TopicSettings {
  const { acks, timeout, compression } = batch;
  return {
    acks: checkInteger('acks', numberIn(acks ?? -1), -1, 1),
    'request.timeout.ms': checkAmount('timeout', timeout ?? TIMEOUT_MS, 0, TIMEOUT_MS_MAX) || 1,
    // With no codec named, `conf` may choose one.
    'compression.codec':
      compression == null
        ? 'inherit'
        : CODECS[checkInteger('compression', numberIn(compression), 0, CODECS.length - 1)],
  };
}

/** @internal Checks a whole call, so that a bad message stops the others before any is sent. */
export function checkBatch(given: unknown): CheckedBatch {
  const batch = checkObject('The argument', given);
  refuseMisplaced(batch, ['topic', 'messages'], 'in each of topicMessages');
  refuseMisplaced(batch, MESSAGE_FIELDS, 'in each message');
  const byTopic = new Map<string, CheckedMessage[]>();
  for (const part of checkArray('topicMessages', batch.topicMessages ?? [])) {
    const fields = checkObject('Each of topicMessages', part);
    const topic = checkText('topic', fields.topic);
    refuseMisplaced(fields, MESSAGE_FIELDS, 'in each message');
    const differing = CALL_FIELDS.filter((field) => fields[field] !== batch[field]);
    refuseMisplaced(fields, differing, 'beside topicMessages, as it applies to the whole call');
    const { messages } = fields;
    if (!Array.isArray(messages))
      throw invalid(`The messages for "${topic}"`, 'an array', messages);
    const checked = byTopic.get(topic) ?? [];
    for (const message of messages) checked.push(checkMessage(message, topic));
    byTopic.set(topic, checked);
  }
  return { settings: settingsOf(batch), byTopic };
}

/** @internal A `Sender` whose `send` is a batch of one topic. */
export function senderOf(sendBatch: Sender['sendBatch']): Sender {
  return {
    sendBatch,
    send(record) {
      const { acks, timeout, compression, topicMessages } = Object(record) as ProducerBatch;
      if (topicMessages == null)
        return sendBatch({ acks, timeout, compression, topicMessages: [record] });
      return Promise.reject(new KafkaJSNonRetriableError('"topicMessages" belongs in sendBatch'));
    },
  };
}

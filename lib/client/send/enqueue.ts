// The path of every message, from checked arguments to the core's queue.
import { type Bytes, copyBytes } from '../../base/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
  type rd_kafka_resp_err_t,
} from '../../base/error-codes';
import { addon } from '../../binding/addon';
import { free, isAllocated } from '../../base/allocations';
import type { Client } from '../client';
import { isHeldByEvents } from '../waits/flush';
import {
  headerBytesAtLeast,
  headerBytesAtMost,
  headerHasShrunk,
  type OutgoingHeader,
  scratchWriter,
} from '../../binding/header-writer';
import {
  ExchangeDouble,
  ExchangeInt,
  Length,
  MessageFlag,
  NoPartition,
  Ticket,
} from '../../binding/layout';
import type { Awaiter } from '../reports/settlements';
import type { Topic } from '../topics';
import { waitBlocking } from '../waits/waiting';

/** What only some messages have. */
export interface Extras {
  /** 0 means now. */
  readonly timestamp: number;
  readonly headers: readonly OutgoingHeader[] | null;
  readonly awaiter: Awaiter | null;
  /** The caller's buffer, when the payload is a copy that was taken while the send waited. */
  readonly original: Uint8Array | null;
}

/** A message whose arguments are checked. Sizes are those of `checkBytes`. */
type Outgoing = [
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
  extras: Extras | null,
];

const INT32_MAX = 0x7fffffff;
const UNASSIGNED: number = NoPartition.Unassigned;
const COPY: number = MessageFlag.Copy;
// Bound once, so that the compiler knows the target of each call.
const { produce } = addon;

function exchangeLength(data: Bytes, size: number): number {
  if (data === null) return Length.Null;
  return size < 0 ? Length.Text : size;
}

// Text counts by its UTF-16 length, which is a lower bound and costs nothing to find.
function sizeAtLeast(data: Bytes, size: number): number {
  return Math.min(INT32_MAX, typeof data === 'string' ? data.length : size);
}

// Why a message would be refused, or 0. Without `needsRoom`, even by an empty queue.
function refusalOf(
  client: Client,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  needsRoom = false,
): rd_kafka_resp_err_t {
  const keyBytes = sizeAtLeast(key, keySize);
  return addon.refusal(client.port, keyBytes, sizeAtLeast(payload, size), needsRoom);
}

/** Whether the flags contradict each other. */
export function areExclusive(flags: number): boolean {
  return (flags & MessageFlag.Free) !== 0 && (flags & MessageFlag.Copy) !== 0;
}

// Null if the partitioner must be asked later.
function askPartitioner(topic: Topic, key: Bytes, keySize: number, opaque: unknown): number | null {
  const { conf, partitioning, port } = topic.client;
  if (key === null && conf.settings['sticky.partitioning.linger.ms'] > 0)
    return NoPartition.Unassigned;
  const count = addon.partitionCount(port, topic.index);
  // Earlier messages are asked about first.
  if (count > 0) partitioning.placeWaiting();
  if (count === 0 || partitioning.waitingTopics.has(topic)) return null;
  if (topic.client.destroyed) return NoPartition.Invalid;
  const keyBytes = copyBytes('rd_kafka_produce', 'key', key, keySize);
  return partitioning.choose(topic, keyBytes, count, opaque);
}

/** Offers a message to the core once, whatever waits ahead of it. */
export function offer(
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
  extras: Extras | null,
): rd_kafka_resp_err_t {
  const { client } = topic;
  const { exchange, bytesMax } = client;
  if (sizeAtLeast(payload, size) > bytesMax || sizeAtLeast(key, keySize) > bytesMax)
    return refusalOf(client, payload, size, key, keySize);

  const awaiter = extras === null ? null : extras.awaiter;
  let ticket = awaiter
    ? Ticket.Awaited | Ticket.ReportFailure | Ticket.ReportSuccess
    : client.reportFlags;
  if (topic.partitioner !== null && partition === UNASSIGNED) {
    // A partitioner may count its calls, so it is not asked about a message that must come again.
    const refusal = refusalOf(client, payload, size, key, keySize, true);
    if (refusal !== 0) return refusal;
    const chosen = askPartitioner(topic, key, keySize, opaque);
    if (client.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
    if (chosen === null) ticket |= Ticket.AskPartitioner;
    else partition = chosen;
  }

  // No caller's code runs from here on, so the exchange and the header scratch are this message's.
  const headers = extras === null ? null : extras.headers;
  const headerCount = headers === null ? 0 : headers.length;
  const headersAtLeast = headers === null ? 0 : headerBytesAtLeast(headers, headerCount);
  if (headers?.some(headerHasShrunk)) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  if (headersAtLeast > bytesMax) return RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;

  const own = flags & MessageFlag.Copy || size < 0 ? null : (extras?.original ?? payload);
  const held = ticket & Ticket.ReportFailure && !(ticket & Ticket.ToOwner) ? own : null;
  let token = 0;
  let slot = -1;
  if (held === null && awaiter === null && typeof opaque === 'number') {
    token = opaque;
  } else if (held === null && awaiter === null && opaque == null) {
    ticket |= opaque === null ? Ticket.OpaqueIsNull : Ticket.OpaqueIsUndefined;
  } else if (ticket & Ticket.ToOwner) {
    client.checkOpaque('rd_kafka_produce', opaque);
  } else if (ticket !== 0) {
    if (client.slots.isFull) client.reclaimSlots();
    token = slot = client.slots.take(opaque, held as Uint8Array | null, awaiter);
    ticket |= held === null ? Ticket.TokenIsSlot : Ticket.TokenIsSlot | Ticket.PayloadIsHeld;
  }

  const timestamp = extras === null ? 0 : extras.timestamp;
  const { lane } = client;
  let isQueued = false;
  if (timestamp !== 0 || topic.partitioner !== null) {
    lane.pass();
  } else {
    isQueued = lane.write(
      topic.index,
      partition,
      ticket,
      token,
      payload,
      size,
      key,
      keySize,
      headers,
      headerCount,
    );
  }
  if (!isQueued) {
    client.exchangeDoubles[ExchangeDouble.Token] = token;
    client.exchangeDoubles[ExchangeDouble.Timestamp] = timestamp;
    exchange[ExchangeInt.Topic] = topic.index;
    exchange[ExchangeInt.Partition] = partition;
    exchange[ExchangeInt.TicketFlags] = ticket;
    exchange[ExchangeInt.ValueLength] = exchangeLength(payload, size);
    exchange[ExchangeInt.KeyLength] = exchangeLength(key, keySize);
    exchange[ExchangeInt.HeaderCount] = headerCount;
    let headerBytes = null;
    if (headers !== null) {
      const writer = scratchWriter(headerBytesAtMost(headersAtLeast, headerCount));
      exchange[ExchangeInt.HeaderBytes] = writer.write(headers, headerCount, 0);
      headerBytes = writer.bytes;
    }
    produce(client.port, payload, key, headerBytes);
    const code = exchange[ExchangeInt.Result] as rd_kafka_resp_err_t;
    if (code !== 0) {
      if (slot >= 0) client.slots.vacate(slot);
      return code;
    }
  }

  if (ticket & Ticket.AskPartitioner) client.partitioning.waitingTopics.add(topic);
  if (flags & MessageFlag.Free && own !== null && isAllocated(own as Uint8Array)) {
    if (held === null) free(own as Uint8Array);
    else client.slots.freeWith(slot);
  }
  return 0;
}

/** As `offer`, except that sends that wait for room come first. */
export function offerInTurn(
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
  extras: Extras | null,
): rd_kafka_resp_err_t {
  const { client } = topic;
  if (client.sends.size === 0)
    return offer(topic, partition, flags, payload, size, key, keySize, opaque, extras);
  return refusalOf(client, payload, size, key, keySize) || RD_KAFKA_RESP_ERR__QUEUE_FULL;
}

function enqueueWhenCrowded(...message: Outgoing): rd_kafka_resp_err_t {
  const [{ client }, , flags] = message;
  if (client.dispatcher.releaseServed() || client.sends.size > 0) {
    const code = offerInTurn(...message);
    if (code !== RD_KAFKA_RESP_ERR__QUEUE_FULL) return code;
  }
  if (!(flags & MessageFlag.Block) || client.isInCallback) return RD_KAFKA_RESP_ERR__QUEUE_FULL;
  return waitBlocking(client, Infinity, {
    step() {
      client.dispatcher.serve();
      if (client.destroyed) return undefined;
      const code = offerInTurn(...message);
      if (code !== RD_KAFKA_RESP_ERR__QUEUE_FULL || isHeldByEvents(client)) return code;
      addon.expedite(client.port);
      return undefined;
    },
    timedOut: () => RD_KAFKA_RESP_ERR__QUEUE_FULL,
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  });
}

/** Queues a message, and with `F_BLOCK` waits for room. */
export function enqueue(
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
  extras: Extras | null,
): rd_kafka_resp_err_t {
  if (areExclusive(flags)) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  if (topic.client.sends.size === 0) {
    const code = offer(topic, partition, flags, payload, size, key, keySize, opaque, extras);
    if (code === 0 || code !== RD_KAFKA_RESP_ERR__QUEUE_FULL) return code;
  }
  return enqueueWhenCrowded(topic, partition, flags, payload, size, key, keySize, opaque, extras);
}

/**
 * The commonest message, in few enough instructions to be inlined: copied, with an opaque that
 * needs no slot, while the lane is open. If false, nothing has happened.
 */
export function enqueueExpress(
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
  headers: readonly OutgoingHeader[] | null,
  headerCount: number,
): boolean {
  const { client } = topic;
  const isCopied = (flags & (MessageFlag.Copy | MessageFlag.Free)) === COPY;
  if (!isCopied || topic.partitioner !== null || client.sends.size !== 0) return false;
  let ticket = client.reportFlags;
  let token = 0;
  if (typeof opaque === 'number') token = opaque;
  else if (opaque === null) ticket |= Ticket.OpaqueIsNull;
  else return false;
  return client.lane.write(
    topic.index,
    partition,
    ticket,
    token,
    payload,
    size,
    key,
    keySize,
    headers,
    headerCount,
  );
}

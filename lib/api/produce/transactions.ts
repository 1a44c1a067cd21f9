// Each call returns null or an error, which says whether to call again, to abort, or to give up.
import {
  checkInt32,
  checkInt64,
  checkString,
  copyBytes,
  outOfRange,
} from '../../base/calls/arguments';
import type { rd_kafka_error_t } from '../../base/errors/error';
import type { rd_kafka_t } from '../../base/handles/handle';
import { LogLevel } from '../../base/logs/log-level';
import {
  listElements,
  RD_KAFKA_OFFSET_INVALID,
  rd_kafka_topic_partition_get_leader_epoch,
  type rd_kafka_topic_partition_list_t,
} from '../../base/cluster/topic-partition';
import type { CommittedOffset } from '../../binding/addon';
import { TransactionCall } from '../../binding/layout';
import { type Client, clientOf } from '../../client/client';
import { type Call, runAwaited, runBlocking } from '../../client/waits/transaction-calls';
import { checkSignal, checkTimeout } from '../../client/waits/waiting';
import { groupMembers, type rd_kafka_consumer_group_metadata_t } from './group-metadata';

// The protocol gives strings a 16-bit length.
const TEXT_BYTES_MAX = 0x7fff;

// -1 stands for a multiple of the transaction's own timeout.
function timeoutOf(call: string, { conf }: Client, timeout_ms: number, multiple = 1): number {
  const timeout = checkTimeout(call, timeout_ms);
  return timeout === Infinity ? multiple * conf.settings['transaction.timeout.ms'] : timeout;
}

function checkText(call: string, name: string, text: string | null): void {
  const size = Buffer.byteLength(text ?? '');
  if (size > TEXT_BYTES_MAX)
    throw outOfRange(call, `the size of ${name}`, `at most ${TEXT_BYTES_MAX} bytes`, size);
}

function validOffsets(call: string, list: rd_kafka_topic_partition_list_t): CommittedOffset[] {
  const offsets = listElements(call, list).map((element) => {
    const { offset = RD_KAFKA_OFFSET_INVALID, metadata = null } = element as Partial<
      typeof element
    >;
    const size = (element as Partial<typeof element>).metadata_size ?? -1;
    const entry = {
      topic: checkString(call, 'topic', element.topic),
      partition: checkInt32(call, 'partition', element.partition),
      offset: checkInt64(call, 'offset', offset),
      leaderEpoch: rd_kafka_topic_partition_get_leader_epoch(element),
      metadata: copyBytes(call, 'metadata', metadata, size)?.toString() ?? null,
    };
    checkText(call, 'topic', entry.topic);
    checkText(call, 'metadata', entry.metadata);
    return entry;
  });
  return offsets.filter(({ offset }) => offset >= 0);
}

function offsetsCall(
  call: string,
  client: Client,
  list: rd_kafka_topic_partition_list_t,
  cgmetadata: rd_kafka_consumer_group_metadata_t,
): Call {
  const member = groupMembers.unwrap(call, 'cgmetadata', cgmetadata);
  for (const name of ['group_id', 'member_id', 'group_instance_id'] as const) {
    checkText(call, name, member[name]);
  }
  const offsets = validOffsets(call, list);
  if (offsets.length === 0)
    client.log(
      LogLevel.Warning,
      'TXNOFFSETS',
      `${call} was given no valid offset, so it sent none`,
    );
  return [TransactionCall.SendOffsets, member, offsets];
}

/**
 * Readies a producer that has a `transactional.id`, and fences any earlier one with that id. -1
 * waits for twice `transaction.timeout.ms`. After a retriable error, call it again.
 */
export function rd_kafka_init_transactions(
  rk: rd_kafka_t,
  timeout_ms: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_init_transactions';
  const client = clientOf(call, rk);
  return runBlocking(client, call, [TransactionCall.Init], timeoutOf(call, client, timeout_ms, 2));
}

/** As `rd_kafka_init_transactions`, while the event loop runs. */
export function rd_kafka_init_transactions_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_error_t | null> {
  const call = 'rd_kafka_init_transactions_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  return runAwaited(
    client,
    call,
    [TransactionCall.Init],
    timeoutOf(call, client, timeout_ms, 2),
    signal,
  );
}

/** Opens a transaction, without waiting. `_STATE` if one is open or the producer is not ready. */
export function rd_kafka_begin_transaction(rk: rd_kafka_t): rd_kafka_error_t | null {
  const call = 'rd_kafka_begin_transaction';
  return runBlocking(clientOf(call, rk), call, [TransactionCall.Begin], 0);
}

/**
 * Makes a consumer's offsets part of the transaction. Each is that of the next message to read;
 * negative ones are skipped. -1 waits for `transaction.timeout.ms`.
 */
export function rd_kafka_send_offsets_to_transaction(
  rk: rd_kafka_t,
  offsets: rd_kafka_topic_partition_list_t,
  cgmetadata: rd_kafka_consumer_group_metadata_t,
  timeout_ms: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_send_offsets_to_transaction';
  const client = clientOf(call, rk);
  const timeout = timeoutOf(call, client, timeout_ms);
  return runBlocking(client, call, offsetsCall(call, client, offsets, cgmetadata), timeout);
}

/** As `rd_kafka_send_offsets_to_transaction`, while the event loop runs. */
export function rd_kafka_send_offsets_to_transaction_async(
  rk: rd_kafka_t,
  offsets: rd_kafka_topic_partition_list_t,
  cgmetadata: rd_kafka_consumer_group_metadata_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_error_t | null> {
  const call = 'rd_kafka_send_offsets_to_transaction_async';
  const client = clientOf(call, rk);
  const timeout = timeoutOf(call, client, timeout_ms);
  checkSignal(call, signal);
  return runAwaited(client, call, offsetsCall(call, client, offsets, cgmetadata), timeout, signal);
}

/**
 * Flushes, serving callbacks, and commits. If any message failed, the error requires an abort.
 * After a retriable error the outcome is still open: call it again. -1 waits for
 * `transaction.timeout.ms`.
 */
export function rd_kafka_commit_transaction(
  rk: rd_kafka_t,
  timeout_ms: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_commit_transaction';
  const client = clientOf(call, rk);
  return runBlocking(client, call, [TransactionCall.Commit], timeoutOf(call, client, timeout_ms));
}

/** As `rd_kafka_commit_transaction`, while the event loop runs. A signal ends only the wait. */
export function rd_kafka_commit_transaction_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_error_t | null> {
  const call = 'rd_kafka_commit_transaction_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  return runAwaited(
    client,
    call,
    [TransactionCall.Commit],
    timeoutOf(call, client, timeout_ms),
    signal,
  );
}

/**
 * Aborts the transaction, serving callbacks. Unsent messages are reported with `_PURGE_QUEUE`.
 * After a retriable error, call it again. -1 waits for `transaction.timeout.ms`.
 */
export function rd_kafka_abort_transaction(
  rk: rd_kafka_t,
  timeout_ms: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_abort_transaction';
  const client = clientOf(call, rk);
  return runBlocking(client, call, [TransactionCall.Abort], timeoutOf(call, client, timeout_ms));
}

/** As `rd_kafka_abort_transaction`, while the event loop runs. A signal ends only the wait. */
export function rd_kafka_abort_transaction_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_error_t | null> {
  const call = 'rd_kafka_abort_transaction_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  return runAwaited(
    client,
    call,
    [TransactionCall.Abort],
    timeoutOf(call, client, timeout_ms),
    signal,
  );
}

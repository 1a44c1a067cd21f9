// The produce calls behind a channel. Each copies the message's bytes.
import * as k from '../index';
import type { AwaitedMessage, Message } from './message';

// Bound once, as each use of `k.` would call a getter.
const { rd_kafka_produce, RD_KAFKA_MSG_F_COPY: COPY, RD_KAFKA_PARTITION_UA: UNASSIGNED } = k;

/** The library's form of a message's timestamp. There the number 0 stands for the time of the send. */
export function timestampOf({ timestamp }: Message): number | Date {
  return timestamp === 0 ? new Date(0) : (timestamp ?? 0);
}

function fieldsOf(topic: k.rd_kafka_vu_t, message: Message, opaque: unknown): k.rd_kafka_vu_t[] {
  const { key, value, headers = [], partition = UNASSIGNED } = message;
  const fields = [
    topic,
    k.RD_KAFKA_V_PARTITION(partition),
    k.RD_KAFKA_V_MSGFLAGS(COPY),
    k.RD_KAFKA_V_KEY(key, -1),
    k.RD_KAFKA_V_VALUE(value, -1),
    k.RD_KAFKA_V_TIMESTAMP(timestampOf(message)),
    k.RD_KAFKA_V_OPAQUE(opaque),
  ];
  for (const [name, data] of headers) fields.push(k.RD_KAFKA_V_HEADER(name, data, -1));
  return fields;
}

/** Queues the message now, or gives the reason why not. */
export function produceNow(
  rk: k.rd_kafka_t,
  rkt: k.rd_kafka_topic_t,
  message: Message,
  opaque: unknown,
): k.rd_kafka_resp_err_t {
  if (message.headers?.length || message.timestamp !== undefined) {
    const fields = fieldsOf(k.RD_KAFKA_V_RKT(rkt), message, opaque);
    return k.rd_kafka_error_code(k.rd_kafka_produceva(rk, fields, fields.length));
  }
  const { key, value, partition = UNASSIGNED } = message;
  const result = rd_kafka_produce(rkt, partition, COPY, value, -1, key, -1, opaque);
  return result === 0 ? 0 : k.rd_kafka_last_error();
}

/**
 * A channel's signal limits only the wait for room, so the send of a queued message goes on. Null
 * for any other rejection.
 */
export function resumeIfQueued(rejection: unknown): Promise<k.rd_kafka_message_t> | null {
  const abort = rejection as Partial<k.rd_kafka_abort_error_t> | null;
  if (abort?.code !== k.RD_KAFKA_RESP_ERR__INTR || !abort.resume) return null;
  return abort.resume();
}

/** Queues the message as soon as there is room, and gives its report. */
export function produceAwaited(
  rk: k.rd_kafka_t,
  message: AwaitedMessage,
  opaque: unknown,
  signal?: AbortSignal,
): Promise<k.rd_kafka_message_t> {
  // By name, as a topic that is kept open would be created again after its deletion.
  const fields = fieldsOf(k.RD_KAFKA_V_TOPIC(message.topic), message, opaque);
  return k.rd_kafka_produceva_async(rk, fields, fields.length, signal);
}

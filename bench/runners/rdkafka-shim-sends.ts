// This package's producer in the benchmark, and each mode's way to send.
import type * as Shim from 'rdkafka-shim';
import { KEY_BYTES, TRACE_BYTES, type Mode } from '../job';
import {
  asBuffer,
  asText,
  fail,
  isService,
  job,
  loadEvents,
  loadPackage,
  loadServiceMessages,
  properties,
  topicNames,
  type Sender,
} from './runner';

const k = loadPackage('rdkafka-shim') as typeof Shim;

// Bound once, as an ES module's imports are: CommonJS would call a getter for each use.
const { rd_kafka_produce, rd_kafka_produce_async, rd_kafka_producev, rd_kafka_poll } = k;
const { RD_KAFKA_V_RKT, RD_KAFKA_V_MSGFLAGS, RD_KAFKA_V_VALUE, RD_KAFKA_V_KEY } = k;
const { RD_KAFKA_V_HEADER, RD_KAFKA_V_OPAQUE, RD_KAFKA_V_END, RD_KAFKA_PARTITION_UA } = k;
const { rd_kafka_producev_async, rd_kafka_topic_new, rd_kafka_topic_destroy } = k;
const { rd_kafka_produce_batch_async, rd_kafka_mem_malloc, RD_KAFKA_MSG_F_FREE } = k;

const CLOSING_BRACE = 0x7d;
const SOURCE = Buffer.from('bench');
const { valueBytes, objectOpaques } = job;
const flags = job.copy ? k.RD_KAFKA_MSG_F_COPY : 0;
const events = isService
  ? []
  : loadEvents<Buffer | string>(job.mode === 'strings' ? asText : asBuffer);
const messages = isService ? loadServiceMessages() : [];
export const poolSize = (isService ? messages : events).length;

// Fields, since a number too large for a small integer is boxed anew in a module's variable.
const tally = { delivered: 0, opaqueBalance: 0 };

class Order {
  constructor(readonly index: number) {}
}

function countReport(err: Shim.rd_kafka_resp_err_t, opaque: unknown): void {
  if (err) fail(`delivery: ${k.rd_kafka_err2str(err)}`);
  tally.opaqueBalance -= objectOpaques ? (opaque as Order).index : (opaque as number);
  tally.delivered++;
}

function openProducer(): Shim.rd_kafka_t {
  const errstr = { value: '' };
  const conf = k.rd_kafka_conf_new();
  for (const [name, value] of Object.entries({ ...properties, ...job.ownProperties })) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
  }
  if (job.mode === 'payloads') {
    k.rd_kafka_conf_set_dr_cb(conf, (_rk, payload, len, err, _opaque, opaque) => {
      if (payload?.[len - 1] !== CLOSING_BRACE) fail('delivery: the payload changed');
      countReport(err, opaque);
    });
  } else if (!job.mode.endsWith('async')) {
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, message) =>
      countReport(message.err, message._private),
    );
  }
  return k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
}

const rk = openProducer();
const openTopic = (name: string) =>
  rd_kafka_topic_new(rk, name, null) ?? fail(k.strerror(k.errno()));
const topics = job.mode === 'reopen' ? [] : topicNames.map(openTopic);
const [rkt] = topics;
const isOneTopic = topics.length === 1;

// The number of topics is a power of two.
const topicFor = (index: number) => topics[index & (topics.length - 1)];

function waitForRoom(): void {
  const err = k.rd_kafka_last_error();
  if (err !== k.RD_KAFKA_RESP_ERR__QUEUE_FULL) fail(`produce: ${k.rd_kafka_err2str(err)}`);
  rd_kafka_poll(rk, 100);
}

function produceOne(
  topic: Shim.rd_kafka_topic_t,
  msgflags: number,
  value: Buffer | string,
  index: number,
): void {
  const { key } = events[index];
  const opaque = objectOpaques ? new Order(index) : index;
  while (
    rd_kafka_produce(
      topic,
      RD_KAFKA_PARTITION_UA,
      msgflags,
      value,
      valueBytes,
      key,
      KEY_BYTES,
      opaque,
    )
  ) {
    waitForRoom();
  }
  tally.opaqueBalance += index;
}

export function produce(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++)
    produceOne(isOneTopic ? rkt : topicFor(index), flags, events[index].value, index);
  rd_kafka_poll(rk, 0);
}

function produceReopening(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    const topic = openTopic(job.topic);
    produceOne(topic, flags, events[index].value, index);
    rd_kafka_topic_destroy(topic);
  }
  rd_kafka_poll(rk, 0);
}

function produceAllocated(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    const value = rd_kafka_mem_malloc(rk, valueBytes);
    value.set(events[index].value as Buffer);
    produceOne(rkt, RD_KAFKA_MSG_F_FREE, value, index);
  }
  rd_kafka_poll(rk, 0);
}

function produceWithHeaders(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    while (
      rd_kafka_producev(
        rk,
        RD_KAFKA_V_RKT(rkt),
        RD_KAFKA_V_MSGFLAGS(flags),
        RD_KAFKA_V_VALUE(value, valueBytes),
        RD_KAFKA_V_KEY(key, KEY_BYTES),
        RD_KAFKA_V_HEADER('trace', key, KEY_BYTES),
        RD_KAFKA_V_HEADER('source', SOURCE, SOURCE.length),
        RD_KAFKA_V_OPAQUE(index),
        RD_KAFKA_V_END,
      )
    ) {
      waitForRoom();
    }
    tally.opaqueBalance += index;
  }
  rd_kafka_poll(rk, 0);
}

async function produceAsync(first: number, count: number): Promise<void> {
  const sends = [];
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    sends.push(
      rd_kafka_produce_async(
        rkt,
        RD_KAFKA_PARTITION_UA,
        flags,
        value,
        valueBytes,
        key,
        KEY_BYTES,
        index,
      ),
    );
    tally.opaqueBalance += index;
  }
  for (const message of await Promise.all(sends)) countReport(message.err, message._private);
}

async function produceBatchAsync(first: number, count: number): Promise<void> {
  const batch = [];
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    batch.push({ payload: value, len: valueBytes, key, key_len: KEY_BYTES, _private: index });
    tally.opaqueBalance += index;
  }
  const sent = rd_kafka_produce_batch_async(rkt, RD_KAFKA_PARTITION_UA, flags, batch, count);
  for (const message of await sent) countReport(message.err, message._private);
}

function sendOfService<Result>(
  send: (rk: Shim.rd_kafka_t, ...fields: Shim.rd_kafka_vu_t[]) => Result,
  index: number,
): Result {
  const { key, value, headers } = messages[index];
  return send(
    rk,
    RD_KAFKA_V_RKT(topicFor(index)),
    RD_KAFKA_V_MSGFLAGS(flags),
    RD_KAFKA_V_VALUE(value, valueBytes),
    RD_KAFKA_V_KEY(key, KEY_BYTES),
    RD_KAFKA_V_HEADER('traceparent', headers.traceparent, TRACE_BYTES),
    RD_KAFKA_V_HEADER('source', headers.source, -1),
    RD_KAFKA_V_OPAQUE(new Order(index)),
    RD_KAFKA_V_END,
  );
}

function produceService(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    while (sendOfService(rd_kafka_producev, index)) waitForRoom();
    tally.opaqueBalance += index;
  }
  rd_kafka_poll(rk, 0);
}

async function produceServiceAsync(first: number, count: number): Promise<void> {
  const sends = [];
  for (let index = first; index < first + count; index++) {
    sends.push(sendOfService(rd_kafka_producev_async, index));
    tally.opaqueBalance += index;
  }
  for (const message of await Promise.all(sends)) countReport(message.err, message._private);
}

/** Any other mode sends with `produce`. */
export const SENDS: Partial<Record<Mode, Sender['send']>> = {
  headers: produceWithHeaders,
  async: produceAsync,
  'batch-async': produceBatchAsync,
  service: produceService,
  'service-async': produceServiceAsync,
  reopen: produceReopening,
  free: produceAllocated,
};

// Exported apart, or each use above would read a property of `exports`.
export { k, rk, tally, topics };

// Compiled against the published declarations, and never run.
import type * as kafkajs from 'kafkajs';
import * as k from 'rdkafka-shim';
import { KafkaProducer } from 'rdkafka-shim/kafka-python';
import { Kafka } from 'rdkafka-shim/kafkajs';

interface Envelope {
  id: number;
}

declare const conf: k.rd_kafka_conf_t;
declare const rk: k.rd_kafka_t;
declare const rkt: k.rd_kafka_topic_t;
declare const tconf: k.rd_kafka_topic_conf_t;
declare const rkev: k.rd_kafka_event_t;
declare const bytes: Buffer;
declare function use<T>(value: T): T;

// Opaques keep their types.
function onReport(_rk: k.rd_kafka_t, m: k.rd_kafka_message_t<Envelope>, opaque: string): void {
  use<[number, string]>([m._private.id, opaque]);
  use<[string | null, number]>([k.rd_kafka_message_errstr(m), k.rd_kafka_message_status(m)]);
}
k.rd_kafka_conf_set_dr_msg_cb(conf, onReport);
k.rd_kafka_conf_set_dr_msg_cb<string>(conf, (_rk, m, opaque) => use<string>(opaque + m.len));
k.rd_kafka_conf_set_dr_msg_cb(conf, null);
k.rd_kafka_conf_set_dr_cb(conf, (_rk, _payload, _len, _err, _opaque, { id }: Envelope) => id);
k.rd_kafka_topic_conf_set_partitioner_cb(
  tconf,
  (_rkt, _key, _keylen, count, _opaque, { id }: Envelope) => id % count,
);
use<k.rd_kafka_message_t<Envelope> | null>(k.rd_kafka_event_message_next(rkev));
// @ts-expect-error An opaque without a type must be narrowed.
k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, m) => use<Envelope>(m._private));
// @ts-expect-error The report comes second.
k.rd_kafka_conf_set_dr_msg_cb(conf, (m: k.rd_kafka_message_t) => m.err);

// Reports.
declare const report: k.rd_kafka_message_t;
// @ts-expect-error A tombstone has no payload.
use<Buffer>(report.payload);
// @ts-expect-error A report cannot be changed.
report.offset = 0;

// Fields.
const vus: k.rd_kafka_vu_t[] = [
  { vtype: k.RD_KAFKA_VTYPE_RKT, u: { rkt } },
  { vtype: k.RD_KAFKA_VTYPE_VALUE, u: { mem: { ptr: bytes, size: bytes.length } } },
  { vtype: k.RD_KAFKA_VTYPE_HEADER, u: { header: { name: 'a', val: null } } },
  k.RD_KAFKA_V_KEY('key', -1),
];
use<k.rd_kafka_error_t | null>(k.rd_kafka_produceva(rk, vus, vus.length));
// @ts-expect-error A value is in `mem`.
vus.push({ vtype: k.RD_KAFKA_VTYPE_VALUE, u: { cstr: 'value' } });
// @ts-expect-error A struct needs its member.
vus.push({ vtype: k.RD_KAFKA_VTYPE_PARTITION });
// @ts-expect-error A name is not a field.
k.rd_kafka_producev(rk, 'events');

// Handles and values are not interchangeable.
// @ts-expect-error The topic comes first, not the producer.
k.rd_kafka_produce(rk, 0, 0, bytes, -1, null, 0, null);
// @ts-expect-error Only null is a tombstone.
k.rd_kafka_produce(rkt, 0, 0, undefined, -1, null, 0, null);
// @ts-expect-error This is a topic's conf.
k.rd_kafka_new(k.RD_KAFKA_PRODUCER, tconf, null);
// @ts-expect-error A constructor can fail.
k.rd_kafka_poll(k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null), 0);
// @ts-expect-error A property's value is text.
k.rd_kafka_conf_set(conf, 'linger.ms', 5, null);
// @ts-expect-error An error's text goes in a cell.
k.rd_kafka_conf_set(conf, 'linger.ms', '5', '');
// @ts-expect-error A code is not an error object.
k.rd_kafka_error_string(k.rd_kafka_flush(rk, 0));

// A serializer decides what can be sent.
const producer = new KafkaProducer({ value_serializer: ({ id }: Envelope) => String(id) });
const attached = KafkaProducer.attach(producer.share(), {
  value_serializer: (n: number) => `${n}`,
});
void producer.send('events', { value: { id: 1 } });
void attached.send('events', { value: 1 });
// @ts-expect-error Its serializer takes an Envelope.
void producer.send('events', { value: 'text' });
// @ts-expect-error A handle's token is not a KafkaProducer's.
KafkaProducer.attach(k.rd_kafka_share(rk));

// Each admin request takes its own kind of description, and gives an event.
declare const newTopic: k.rd_kafka_NewTopic_t;
declare const queue: k.rd_kafka_queue_t;
const options = k.rd_kafka_AdminOptions_new(rk, k.RD_KAFKA_ADMIN_OP_CREATETOPICS);
k.rd_kafka_CreateTopics(rk, [newTopic], 1, options, queue);
void k.rd_kafka_CreateTopics_async(rk, [newTopic], 1, null).then((result) => {
  use<k.rd_kafka_resp_err_t>(k.rd_kafka_event_error(result));
  const [first] = k.rd_kafka_CreateTopics_result_topics(result, k.cell<number>());
  use<[string, string | null]>([first.topic, k.rd_kafka_topic_result_error_string(first)]);
});
// @ts-expect-error A topic to create is not one to delete.
k.rd_kafka_DeleteTopics(rk, [newTopic], 1, null, queue);
// @ts-expect-error A name is not a description.
k.rd_kafka_DeleteTopics(rk, ['events'], 1, null, queue);
// @ts-expect-error The awaited form takes no queue.
void k.rd_kafka_CreateTopics_async(rk, [newTopic], 1, null, queue);
// @ts-expect-error An event may be of another type.
k.rd_kafka_CreateTopics_result_topics(k.rd_kafka_event_CreateTopics_result(rkev), null);

declare const mock: k.rd_kafka_mock_cluster_t;
use<number[]>(k.rd_kafka_mock_get_requests(mock, null).map(k.rd_kafka_mock_request_api_key));
// @ts-expect-error A cluster is not a request.
k.rd_kafka_mock_request_id(mock);

// KafkaJS's own types, which NestJS copies and kafkajs-prometheus-exporter imports.
declare const kafkaConfig: kafkajs.KafkaConfig;
declare const producerConfig: kafkajs.ProducerConfig;
declare const producerRecord: kafkajs.ProducerRecord;
const dropIn = new Kafka(kafkaConfig).producer(producerConfig);
void dropIn.send(producerRecord);
export const asOriginal: kafkajs.Producer = dropIn;

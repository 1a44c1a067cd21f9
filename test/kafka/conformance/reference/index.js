// The real librdkafka, shaped like `require('rdkafka-shim')`. What a signature alone cannot tell,
// varargs and structs, is spelled out here.
const { mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const koffi = require('koffi');
const ours = require('rdkafka-shim');
const {
  Message,
  bind,
  bytesAt,
  bytesPointer,
  lengthOf,
  library,
  opaquePointer,
} = require('./binding');
const { readHeader } = require('./header');

const VU_BYTES = 72;
const VU_UNION_OFFSET = 8;

const declared = ['rdkafka.h', 'rdkafka_mock.h'].flatMap((file) => readHeader(file).functions);
const c = Object.fromEntries(declared.map((one) => [one.name, bind(one)]));
// The export test holds these to the header's values.
const constants = Object.entries(ours).filter(([, value]) => typeof value === 'number');

const arrayAt = (pointer, type, count) =>
  count === 0 ? [] : Array.from(koffi.decode(pointer, type, count));

// A field is its tag and then each value, as the types and values that koffi's varargs take.
const field = (tag, ...values) => [['int', ours[`RD_KAFKA_VTYPE_${tag}`]], ...values];
const memory = (data, length) => [
  ['void *', bytesPointer(data)],
  ['size_t', lengthOf(data, length)],
];
const text = (value) => ['void *', bytesPointer(value)];
const fields = {
  RD_KAFKA_V_END: field('END'),
  RD_KAFKA_V_TOPIC: (name) => field('TOPIC', text(name)),
  RD_KAFKA_V_RKT: (rkt) => field('RKT', ['void *', rkt]),
  RD_KAFKA_V_PARTITION: (partition) => field('PARTITION', ['int32_t', partition]),
  RD_KAFKA_V_VALUE: (data, length) => field('VALUE', ...memory(data, length)),
  RD_KAFKA_V_KEY: (data, length) => field('KEY', ...memory(data, length)),
  RD_KAFKA_V_OPAQUE: (opaque) => field('OPAQUE', ['void *', opaquePointer(opaque)]),
  RD_KAFKA_V_MSGFLAGS: (flags) => field('MSGFLAGS', ['int', flags]),
  RD_KAFKA_V_TIMESTAMP: (time) => field('TIMESTAMP', ['int64_t', time]),
  RD_KAFKA_V_HEADER: (name, data, length) => field('HEADER', text(name), ...memory(data, length)),
  RD_KAFKA_V_HEADERS: (list) => field('HEADERS', ['void *', list]),
};

const producev = library.func('int rd_kafka_producev(void *rk, ...)');
const produceBatch = library.func('int rd_kafka_produce_batch(void *, int, int, void *, int)');

function rd_kafka_produceva(rk, list, count) {
  const array = Buffer.alloc(VU_BYTES * list.length);
  list.forEach((parts, index) => {
    parts.forEach(([type, value], slot) => {
      koffi.encode(array, index * VU_BYTES + slot * VU_UNION_OFFSET, type, value);
    });
  });
  return c.rd_kafka_produceva(rk, array, count);
}

function rd_kafka_produce_batch(rkt, partition, flags, messages, count) {
  const size = koffi.sizeof(Message);
  const array = Buffer.alloc(size * (count + 1));
  messages.forEach(({ payload = null, key = null, ...message }, index) => {
    koffi.encode(array, index * size, Message, {
      err: 0,
      rkt: null,
      partition: message.partition ?? 0,
      payload: bytesPointer(payload),
      len: lengthOf(payload, message.len ?? -1),
      key: bytesPointer(key),
      key_len: lengthOf(key, message.key_len ?? -1),
      offset: 0,
      _private: opaquePointer(message._private ?? null),
    });
  });
  const accepted = produceBatch(rkt, partition, flags, array, count);
  messages.forEach((message, index) => (message.err = koffi.decode(array, index * size, 'int')));
  return accepted;
}

// The last two arguments are a value and its size.
const gettingHeader =
  (call) =>
  (...args) => {
    const code = call(...args);
    const [value, size] = args.slice(-2);
    if (code === 0) value.value = bytesAt(value.value, size.value);
    return code;
  };

const dumping = (call) => (conf, count) => arrayAt(call(conf, count), 'str', count.value);

const listing = (call) => (from, count) => arrayAt(call(from, count), 'void *', count.value);

const pushRtts = library.func(
  'int rd_kafka_mock_broker_push_request_error_rtts(void *, int32_t, int16_t, size_t, ...)',
);

function rd_kafka_get_err_descs(list, count) {
  c.rd_kafka_get_err_descs(list, count);
  const Description = koffi.struct({ code: 'int', name: 'str', desc: 'str' });
  list.value = arrayAt(list.value, Description, count.value);
}

const Broker = koffi.struct({ id: 'int32_t', host: 'str', port: 'int' });
const Partition = koffi.struct({
  id: 'int32_t',
  err: 'int',
  leader: 'int32_t',
  replica_cnt: 'int',
  replicas: 'void *',
  isr_cnt: 'int',
  isrs: 'void *',
});
const Topic = koffi.struct({
  topic: 'str',
  partition_cnt: 'int',
  partitions: 'void *',
  err: 'int',
});
const Metadata = koffi.struct({
  broker_cnt: 'int',
  brokers: 'void *',
  topic_cnt: 'int',
  topics: 'void *',
  orig_broker_id: 'int32_t',
  orig_broker_name: 'str',
});

function rd_kafka_metadata(rk, allTopics, rkt, result, timeout) {
  const code = c.rd_kafka_metadata(rk, allTopics, rkt, result, timeout);
  if (code !== 0) return code;
  const raw = koffi.decode(result.value, Metadata);
  const topics = arrayAt(raw.topics, Topic, raw.topic_cnt).map((topic) => ({
    ...topic,
    partitions: arrayAt(topic.partitions, Partition, topic.partition_cnt).map((partition) => ({
      ...partition,
      replicas: arrayAt(partition.replicas, 'int32_t', partition.replica_cnt),
      isrs: arrayAt(partition.isrs, 'int32_t', partition.isr_cnt),
    })),
  }));
  result.value = { ...raw, brokers: arrayAt(raw.brokers, Broker, raw.broker_cnt), topics };
  return code;
}

const Element = koffi.struct({
  topic: 'str',
  partition: 'int32_t',
  offset: 'int64_t',
  metadata: 'void *',
  metadata_size: 'size_t',
  opaque: 'void *',
  err: 'int',
  _private: 'void *',
});
const List = koffi.struct({ cnt: 'int', size: 'int', elems: 'void *' });

/** The elements of a partition list, which is a pointer here and an object in this package. */
function elementsOf(list) {
  const { cnt, elems } = koffi.decode(list, List);
  return arrayAt(elems, Element, cnt);
}

function rd_kafka_conf_properties_show(sink) {
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-properties-'));
  const path = join(folder, 'properties.md');
  const file = library.func('void *fopen(const char *, const char *)')(path, 'w');
  c.rd_kafka_conf_properties_show(file);
  library.func('int fclose(void *)')(file);
  sink.write(readFileSync(path, 'utf8'));
  rmSync(folder, { recursive: true });
}

module.exports = {
  ...Object.fromEntries(constants),
  ...c,
  ...fields,
  elementsOf,
  errno: () => koffi.errno(),
  rd_kafka_producev: (rk, ...list) => producev(rk, ...list.flat(2)),
  rd_kafka_produceva,
  rd_kafka_produce_batch,
  rd_kafka_mem_malloc: (rk, size) => Buffer.from(koffi.view(c.rd_kafka_mem_malloc(rk, size), size)),
  rd_kafka_header_get: gettingHeader(c.rd_kafka_header_get),
  rd_kafka_header_get_last: gettingHeader(c.rd_kafka_header_get_last),
  rd_kafka_header_get_all: gettingHeader(c.rd_kafka_header_get_all),
  rd_kafka_conf_dump: dumping(c.rd_kafka_conf_dump),
  rd_kafka_topic_conf_dump: dumping(c.rd_kafka_topic_conf_dump),
  rd_kafka_conf_properties_show,
  rd_kafka_get_err_descs,
  rd_kafka_metadata,
  rd_kafka_CreateTopics_result_topics: listing(c.rd_kafka_CreateTopics_result_topics),
  rd_kafka_CreatePartitions_result_topics: listing(c.rd_kafka_CreatePartitions_result_topics),
  rd_kafka_DeleteTopics_result_topics: listing(c.rd_kafka_DeleteTopics_result_topics),
  rd_kafka_mock_get_requests: listing(c.rd_kafka_mock_get_requests),
  rd_kafka_mock_broker_push_request_error_rtts: (mock, id, key, count, ...numbers) =>
    pushRtts(mock, id, key, count, ...numbers.flatMap((number) => ['int', number])),
  rd_kafka_brokers_learned_ids: (rk, count) =>
    arrayAt(c.rd_kafka_brokers_learned_ids(rk, count), 'int32_t', count.value),
};

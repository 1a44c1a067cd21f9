// producev, produceva, produce_batch, and the lists that calls take.
const { createTopic, readBack } = require('../../../support/kafka');

const SMALL = { 'message.max.bytes': 1000, 'linger.ms': 200_000 };

module.exports = {
  'an end mark in produceva'({ k, seeDifference, open, errorOf }) {
    const { rk } = open({ 'bootstrap.servers': '' });
    const error = k.rd_kafka_produceva(rk, [k.RD_KAFKA_V_TOPIC('any'), k.RD_KAFKA_V_END], 2);
    seeDifference('`V_END` in `produceva`', errorOf(error), {
      ours: null,
      librdkafka: '_INVALID_ARG',
    });
  },

  async producev({ k, see, seeDifference, open, send, name, textOf }) {
    const topic = await createTopic({ partitions: 2 });
    const producer = open(SMALL);
    const rkt = producer.warmTopic(topic);
    const { RD_KAFKA_V_HEADER: header, RD_KAFKA_V_PARTITION: partition } = k;
    const produce = (...fields) =>
      name(k.rd_kafka_producev(producer.rk, ...fields, k.RD_KAFKA_V_END));
    const handle = k.RD_KAFKA_V_RKT(rkt);
    const list = k.rd_kafka_headers_new(1);
    k.rd_kafka_header_add(list, 'listed', -1, 'x', -1);

    see('no topic', produce(k.RD_KAFKA_V_VALUE('v', -1)));
    see(
      'both kinds of header',
      produce(handle, header('a', 'b', -1), k.RD_KAFKA_V_HEADERS(k.rd_kafka_headers_copy(list))),
    );
    see('too large', produce(handle, k.RD_KAFKA_V_VALUE(Buffer.alloc(1000), 1000)));
    send(rkt, { partition: 0 });
    see('no such partition', produce(handle, partition(9)));
    seeDifference('errno after `producev`', name(k.rd_kafka_last_error()), {
      ours: '_UNKNOWN_PARTITION',
      librdkafka: 'NO_ERROR',
    });
    producer.drain();

    see('the last partition wins', produce(handle, partition(9), partition(1)));
    produce(handle, partition(1), k.RD_KAFKA_V_HEADERS(list));
    produce(
      k.RD_KAFKA_V_TOPIC(topic),
      partition(1),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_VALUE('värde', -1),
      k.RD_KAFKA_V_KEY('key', -1),
      k.RD_KAFKA_V_OPAQUE('mine'),
      ...[header('h', '1', -1), header('h', '', 0), header('null', null, 0)],
    );
    see('reports', producer.drain());
    const records = await readBack(topic, { partition: 1 });
    see(
      'log',
      records.map(({ key, value, headers }) => ({
        key: textOf(key),
        value: textOf(value),
        headers: headers.map((one) => [one.name, textOf(one.value)]),
      })),
    );
  },

  async produceva({ k, see, open, errorOf }) {
    const producer = open(SMALL);
    const handle = k.RD_KAFKA_V_RKT(producer.warmTopic(await createTopic()));
    const produce = (...fields) =>
      errorOf(k.rd_kafka_produceva(producer.rk, fields, fields.length));
    see('accepted', produce(handle, k.RD_KAFKA_V_VALUE('v', -1), k.RD_KAFKA_V_OPAQUE('mine')));
    see('no topic', produce(k.RD_KAFKA_V_VALUE('v', -1)));
    see('too large', produce(handle, k.RD_KAFKA_V_VALUE(Buffer.alloc(1000), 1000)));
    see('no such partition', produce(handle, k.RD_KAFKA_V_PARTITION(9)));
    see('reports', producer.drain());
  },

  async produce_batch({ k, see, seeDifference, open, name }) {
    const producer = open({ ...SMALL, 'queue.buffering.max.messages': 3 });
    const rkt = producer.warmTopic(await createTopic({ partitions: 2 }), { partitions: [0, 1] });
    const produce = (partition, flags, ...messages) => [
      k.rd_kafka_produce_batch(
        rkt,
        partition,
        k.RD_KAFKA_MSG_F_COPY | flags,
        messages,
        messages.length,
      ),
      messages.map(({ err }) => name(err)),
    ];
    const small = (fields) => ({ payload: 'v', ...fields });
    const large = () => ({ payload: Buffer.alloc(1000) });

    see('empty', produce(0, 0));
    see('missing partition', produce(9, 0, small(), small()));
    see(
      'mixed',
      produce(0, 0, small({ _private: 'mine' }), large(), { key: 'k' }, small(), small(), large()),
    );
    see('reports', producer.drain());
    see('own partitions', produce(0, k.RD_KAFKA_MSG_F_PARTITION, small({ partition: 1 })));
    see('own reports', producer.drain());
    see('own, missing', produce(0, k.RD_KAFKA_MSG_F_PARTITION, small({ partition: 9 })));
    seeDifference('Refused batch entry', producer.queued(), { ours: 0, librdkafka: 1 });
  },

  'header lists'({ k, see, name, textOf }) {
    const list = k.rd_kafka_headers_new(0);
    for (const [header, value] of [
      ['a', '1'],
      ['b', null],
      ['a', ''],
      ['a', '3'],
    ]) {
      k.rd_kafka_header_add(list, header, -1, value, value === null ? 0 : -1);
    }
    k.rd_kafka_header_add(list, 'cut', -1, Buffer.from('prefix'), 3);
    const get = (call, ...args) => {
      const [value, size] = [{}, {}];
      const code = k[`rd_kafka_header_${call}`](list, ...args, value, size);
      return code === 0 ? [textOf(value.value), size.value] : name(code);
    };
    see(
      'last',
      ['a', 'b', 'cut', 'A'].map((header) => get('get_last', header)),
    );
    see(
      'by name',
      [0, 1, 2, 3].map((index) => get('get', index, 'a')),
    );
    see(
      'all',
      [0, 1, 4, 5].map((index) => {
        const header = {};
        return [get('get_all', index, header), header.value ?? null];
      }),
    );
    const copy = k.rd_kafka_headers_copy(list);
    see(
      'removed',
      [1, 2].map(() => name(k.rd_kafka_header_remove(list, 'a'))),
    );
    see(
      'counts',
      [list, copy].map((one) => k.rd_kafka_header_cnt(one)),
    );
  },

  'partition lists'({ k, see, name, elementsOf }) {
    const list = k.rd_kafka_topic_partition_list_new(0);
    k.rd_kafka_topic_partition_list_add(list, 'b', 7);
    k.rd_kafka_topic_partition_list_add_range(list, 'a', 1, 4);
    see(
      'set',
      [2, 9].map((one) => name(k.rd_kafka_topic_partition_list_set_offset(list, 'a', one, 5))),
    );
    see(
      'deleted',
      [1, 1].map((one) => k.rd_kafka_topic_partition_list_del(list, 'a', one)),
    );
    see(
      'by index',
      [3, 3].map((index) => k.rd_kafka_topic_partition_list_del_by_idx(list, index)),
    );
    const found = k.rd_kafka_topic_partition_list_find(list, 'b', 7);
    see('epoch', k.rd_kafka_topic_partition_get_leader_epoch(found));
    k.rd_kafka_topic_partition_set_leader_epoch(found, 3);
    const copy = k.rd_kafka_topic_partition_list_copy(list);
    k.rd_kafka_topic_partition_list_sort(copy, null, null);
    see('lists', [list, copy].map(elementsOf));
    see(
      'copied epoch',
      k.rd_kafka_topic_partition_get_leader_epoch(
        k.rd_kafka_topic_partition_list_find(copy, 'b', 7),
      ),
    );
    see('not found', k.rd_kafka_topic_partition_list_find(list, 'b', 0));
  },
};

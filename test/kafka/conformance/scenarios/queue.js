// What `rd_kafka_produce` accepts, and how long a message holds its room.
const { brokers, createTopic, readBack } = require('../../../support/kafka');

const LINGER_LONG = { 'linger.ms': 200_000 };
const RECORD_OVERHEAD = 36;

const times = (count, action) => Array.from({ length: count }, (_, index) => action(index));

module.exports = {
  async 'an accepted message is reported and stored'({ k, see, open, send, name, textOf }) {
    const topic = await createTopic();
    const producer = open({ 'message.max.bytes': 1000 });
    const rkt = producer.topic(topic);
    see('refused first', send(rkt, { value: Buffer.alloc(1000) }));
    const errno = k.errno();
    see('result', send(rkt, { key: 'k', opaque: 'mine' }));
    see('errno is left alone', k.errno() === errno);
    see('last error', name(k.rd_kafka_last_error()));
    for (const value of [null, '']) for (const key of [null, '']) send(rkt, { value, key });
    see('stray flag', send(rkt, { flags: 0x100 | k.RD_KAFKA_MSG_F_COPY }));
    k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_COPY, Buffer.from('prefix'), 3, null, 0, null);
    see('null with a length', k.rd_kafka_produce(rkt, 0, 0, null, 5, null, 5, null));
    see('reports', producer.drain());
    const records = await readBack(topic);
    see(
      'log',
      records.map(({ key, value }) => [textOf(key), textOf(value)]),
    );
  },

  async 'size is checked first, then room, then the partition'({ see, open, send }) {
    const producer = open({
      ...LINGER_LONG,
      'queue.buffering.max.messages': 3,
      'message.max.bytes': 1000,
    });
    const rkt = producer.warmTopic(await createTopic());
    see('partition', send(rkt, { partition: 9 }));
    see(
      'filling',
      times(4, () => send(rkt)),
    );
    see('room', send(rkt, { partition: 9 }));
    see('size', send(rkt, { partition: 9, value: Buffer.alloc(1000) }));
  },

  'a message limit of 0 is no limit'({ see, open, send }) {
    const producer = open({ 'bootstrap.servers': '', 'queue.buffering.max.messages': 0 });
    const rkt = producer.topic('unsent');
    const value = Buffer.from('v');
    see('results', [...new Set(times(100_001, () => send(rkt, { value })))]);
    see('queued', producer.queued());
  },

  'the byte limit counts payloads alone'({ see, seeDifference, open, send }) {
    const producer = open({ 'bootstrap.servers': '', 'queue.buffering.max.kbytes': 1 });
    const rkt = producer.topic('unsent');
    seeDifference('Message larger than the queue', send(rkt, { value: Buffer.alloc(1025) }), {
      ours: '-1 EMSGSIZE MSG_SIZE_TOO_LARGE',
      librdkafka: '-1 ENOBUFS _QUEUE_FULL',
    });
    see('copied', send(rkt, { value: Buffer.alloc(1000), key: Buffer.alloc(2000) }));
    see('uncopied', send(rkt, { value: Buffer.alloc(24), flags: 0 }));
    see('one more', send(rkt));
    see('no payload', send(rkt, { value: null }));
  },

  'the size limit counts payload, key, headers and overhead'({ k, see, open, send, name }) {
    const { rk } = open({ 'bootstrap.servers': '', 'compression.type': 'gzip' });
    const rkt = k.rd_kafka_topic_new(rk, 'unsent', null);
    const room = 1_000_000 - RECORD_OVERHEAD;
    const sized = (bytes) => Buffer.alloc(bytes);
    see(
      'payload',
      [room, room + 1].map((bytes) => send(rkt, { value: sized(bytes) })),
    );
    see(
      'key',
      [room - 1, room].map((bytes) => send(rkt, { key: sized(bytes) })),
    );
    for (const [bytes, cost] of [
      [null, 5],
      [5, 10],
      [63, 68],
      [64, 70],
    ]) {
      const header = k.RD_KAFKA_V_HEADER('abc', bytes && sized(bytes), bytes ?? 0);
      const results = [room - cost, room - cost + 1].map((length) => {
        const value = k.RD_KAFKA_V_VALUE(sized(length), length);
        return name(
          k.rd_kafka_producev(rk, k.RD_KAFKA_V_RKT(rkt), value, header, k.RD_KAFKA_V_END),
        );
      });
      see(`header of ${bytes}`, results);
    }
    k.rd_kafka_topic_destroy(rkt);
  },

  async 'room is held until the report callback returns'({ see, open, send, waitUntil }) {
    const producer = open({
      ...LINGER_LONG,
      'queue.buffering.max.messages': 2,
      'batch.num.messages': 2,
    });
    const rkt = producer.warmTopic(await createTopic());
    times(2, () => send(rkt));
    waitUntil(() => producer.queued() === 3);
    see('acknowledged', send(rkt));
    const inside = [];
    producer.onReport = () => inside.length < 2 && inside.push(send(rkt, { value: 'inner' }));
    see('the flush waits for what a callback sends', producer.drain());
    see('inside', inside);
  },

  async 'without a report callback nothing needs polling'({
    k,
    see,
    seeDifference,
    open,
    send,
    name,
    waitUntil,
  }) {
    // With no broker yet, the metadata cannot win the race and refuse the first message.
    const producer = open({ 'bootstrap.servers': '' }, (conf) => {
      k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      k.rd_kafka_conf_set_error_cb(conf, null);
    });
    const rkt = producer.topic(await createTopic());
    see('results', [send(rkt, { partition: 9 }), send(rkt)]);
    producer.addBrokers(brokers);
    waitUntil(() => producer.queued() === 0);
    see('poll', k.rd_kafka_poll(producer.rk, 0));
    seeDifference('Failure with no report callback', name(k.rd_kafka_flush(producer.rk, 0)), {
      ours: '_UNKNOWN_PARTITION',
      librdkafka: 'NO_ERROR',
    });
    see('the next flush', name(k.rd_kafka_flush(producer.rk, 0)));
  },

  async 'only failures are reported on request'({ k, see, open, send, waitUntil }) {
    const producer = open({ 'delivery.report.only.error': true });
    const topic = await createTopic({ config: { 'max.message.bytes': 200 } });
    const rkt = producer.topic(topic);
    send(rkt);
    waitUntil(() => producer.queued() === 0);
    see('poll', k.rd_kafka_poll(producer.rk, 0));
    send(rkt, { value: Buffer.alloc(500) });
    see(
      'reports',
      producer.drain().map(({ err, status }) => [err, status]),
    );
  },

  async 'the flags say whose buffer the report shows'({ k, see, seeDifference, open, send }) {
    const producer = open(LINGER_LONG);
    const rkt = producer.warmTopic(await createTopic());
    const { RD_KAFKA_MSG_F_COPY: COPY, RD_KAFKA_MSG_F_FREE: FREE } = k;
    for (const flags of [0, FREE, COPY]) {
      const value = k.rd_kafka_mem_malloc(null, 3).fill('old');
      send(rkt, { flags, value });
      value.fill('new');
    }
    see(
      'reported',
      producer.drain().map(({ value }) => value),
    );
    const refused = k.rd_kafka_mem_malloc(null, 4).fill('mine');
    see('refused', [send(rkt, { flags: FREE, value: refused, partition: 9 }), refused.toString()]);
    seeDifference('`F_FREE` with `F_COPY`', send(rkt, { flags: FREE | COPY }), {
      ours: '-1 EINVAL _INVALID_ARG',
      librdkafka: 'accepted',
    });
  },

  async 'an uncopied payload that is edited'({ seeDifference, open, send }) {
    const topic = await createTopic();
    const producer = open(LINGER_LONG);
    const value = Buffer.from('old');
    send(producer.topic(topic), { flags: 0, value });
    value.fill('new');
    producer.drain();
    const [record] = await readBack(topic);
    seeDifference('Uncopied payload', record.value.toString(), { ours: 'old', librdkafka: 'new' });
  },

  async 'F_BLOCK waits for room'({ k, see, open, send }) {
    const topic = await createTopic();
    // With a report callback, librdkafka would wait for a second thread to poll.
    const producer = open({ 'queue.buffering.max.messages': 1, 'linger.ms': 0 }, (conf) =>
      k.rd_kafka_conf_set_dr_msg_cb(conf, null),
    );
    const rkt = producer.topic(topic);
    const flags = k.RD_KAFKA_MSG_F_BLOCK | k.RD_KAFKA_MSG_F_COPY;
    see(
      'results',
      times(5, (index) => send(rkt, { flags, value: `${index}` })),
    );
    producer.drain();
    see(
      'log',
      (await readBack(topic)).map(({ value }) => value.toString()),
    );
  },

  async 'every codec stores what was sent'({ see, open, send, topicConf }) {
    const topic = await createTopic();
    for (const codec of ['gzip', 'snappy', 'lz4', 'zstd']) {
      const producer = open();
      const rkt = producer.topic(topic, topicConf({ 'compression.type': codec }));
      send(rkt, { value: codec.repeat(50) });
      see(codec, producer.drain());
    }
    see(
      'log',
      (await readBack(topic)).map(({ value }) => value.toString()),
    );
  },
};

const k = require('rdkafka-shim');
const { topicConfWith } = require('../support/conf');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');

const UNKNOWN_PARTITION = k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
const NEVER_MOVES = 900_000;

describe('built-in', () => {
  function partitionsOf(properties, key, count) {
    const p = makeProducer(properties, { partitions: 7 });
    for (let i = 0; i < count; i++) p.send('a', { key });
    return [...new Set(p.flush().map((m) => m.partition))];
  }

  // Where librdkafka puts a null key, an empty key and "kafka", among 7 partitions.
  describe.each([
    ['random', 'sticky', 'spread', 'spread'],
    ['consistent', 0, 0, 6],
    ['consistent_random', 'sticky', 'sticky', 6],
    ['murmur2', 2, 2, 3],
    ['murmur2_random', 'sticky', 2, 3],
    ['fnv1a', 2, 2, 4],
    ['fnv1a_random', 'sticky', 2, 4],
  ])('%s', (partitioner, ...places) => {
    test.each([null, '', 'kafka'].map((key, i) => [key, places[i]]))('%p: %p', (key, place) => {
      const withLinger = (linger) =>
        partitionsOf({ partitioner, 'sticky.partitioning.linger.ms': linger }, key, 300);
      const exported = () => k[`rd_kafka_msg_partitioner_${partitioner}`](null, key, -1, 7);
      const drawn = new Set(Array.from({ length: 300 }, exported));
      if (typeof place === 'number') {
        expect([withLinger(0), [...drawn]]).toEqual([[place], [place]]);
      } else {
        expect(withLinger(NEVER_MOVES)).toHaveLength(place === 'sticky' ? 1 : 7);
        expect([withLinger(0).length, drawn.size]).toEqual([7, 7]);
      }
    });
  });

  test.each([
    ['consistent', 0, 399],
    ['murmur2', 681, 580],
    ['fnv1a', 35, 545],
  ])('%s among 1000 partitions', (name, empty, kafka) => {
    const place = (key) => k[`rd_kafka_msg_partitioner_${name}`](null, key, -1, 1000);
    expect(['', 'kafka', Buffer.from('kafka')].map(place)).toEqual([empty, kafka, kafka]);
  });

  test("the default is consistent_random, and a topic's conf overrides it", () => {
    const p = makeProducer({}, { partitions: 7 });
    k.rd_kafka_mock_topic_create(p.cluster, 'java', 7, 1);
    p.send('a', { key: 'kafka' });
    p.send('b', { key: 'kafka', to: p.openTopic('java', { partitioner: 'murmur2' }) });
    p.flush();
    expect([p.stored(6), p.stored(3, 'java')]).toEqual([['a'], ['b']]);
  });

  test('keyless messages avoid a partition that has no leader', () => {
    const p = makeProducer({ 'sticky.partitioning.linger.ms': 0 });
    k.rd_kafka_mock_topic_create(p.cluster, 'holed', 20, 1);
    k.rd_kafka_mock_partition_set_leader(p.cluster, 'holed', 3, -1);
    const to = p.openTopic('holed');
    for (let i = 0; i < 200; i++) p.send('a', { to });
    expect(p.flush().filter((m) => m.err === 0)).toHaveLength(200);
    const drawn = Array.from({ length: 5000 }, () =>
      k.rd_kafka_msg_partitioner_random(to, null, 0, 20),
    );
    expect([new Set(drawn).size, drawn.includes(3)]).toEqual([19, false]);
    expect([2, 3, 20, -1].map((i) => k.rd_kafka_topic_partition_available(to, i))).toEqual([
      1, 0, 0, 0,
    ]);
  });
});

describe('a callback', () => {
  const topicOpaque = { topic: true };

  // The topic stays cold until `connect`.
  function cold(partitioner, properties = {}) {
    const host = makeProducer({}, { partitions: 4 });
    const configure = (conf) => {
      const topicConf = topicConfWith();
      k.rd_kafka_topic_conf_set_partitioner_cb(topicConf, partitioner);
      k.rd_kafka_topic_conf_set_opaque(topicConf, topicOpaque);
      k.rd_kafka_conf_set_default_topic_conf(conf, topicConf);
    };
    const p = makeProducer({ 'bootstrap.servers': '', ...properties }, { configure });
    const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
    return { ...p, stored: host.stored, connect: () => k.rd_kafka_brokers_add(p.rk, brokers) };
  }

  const isWarm = (p) => k.rd_kafka_topic_partition_available(p.rkt, 0) === 1;

  function warm(...setup) {
    const p = cold(...setup);
    p.connect();
    blockUntil(() => isWarm(p));
    return p;
  }

  const byKey = (_, key) => Number(key.toString());
  const BAD_CHOICES = [4, -1, 0.5, NaN, '1', undefined, Promise.resolve(1)];

  test("runs inside produce, with C's arguments", () => {
    const partitioner = jest.fn(byKey);
    const p = warm(partitioner);
    const opaque = {};
    k.rd_kafka_produce(p.rkt, -1, 0, 'a', -1, Buffer.from('2x'), 1, opaque);
    expect(partitioner.mock.calls).toEqual([[p.rkt, Buffer.from('2'), 1, 4, topicOpaque, opaque]]);
    expect(p.flush()[0].partition).toBe(2);
  });

  test('is not asked about a given partition, nor a null key unless sticky linger is 0', () => {
    const partitioner = jest.fn(() => 1);
    const p = warm(partitioner);
    p.send('a', { key: 'k', partition: 0 });
    p.send('b');
    expect(partitioner).not.toHaveBeenCalled();
    warm(partitioner, { 'sticky.partitioning.linger.ms': 0 }).send('c');
    expect(partitioner.mock.calls.map(([, key, length]) => [key, length])).toEqual([[null, 0]]);
  });

  test('is asked once about a message that waits for room', async () => {
    let calls = 0;
    const p = warm(() => calls++ % 4, { 'queue.buffering.max.messages': 1 });
    for (const text of 'abcd') p.send(text, { key: 'k', flags: k.RD_KAFKA_MSG_F_BLOCK });
    expect(p.send('refused', { key: 'k' })).toBe(-1);
    await Promise.all([...'efgh'].map((text) => p.sendAsync(text, { key: 'k' })));
    expect([calls, ...p.reports.map((m) => m.partition)]).toEqual([8, 0, 1, 2, 3, 0, 1, 2, 3]);
  });

  test.each(['purge', 'abort'])('cannot %s an awaited send that is then sent', async (how) => {
    const controller = new AbortController();
    const partitioner = () => {
      if (how === 'abort') controller.abort();
      else k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
      return 0;
    };
    const p = warm(partitioner, { 'queue.buffering.max.messages': 1 });
    p.send('a', { partition: 0 });
    const { signal } = controller;
    const sent = [...'bc'].map((text) => p.sendAsync(text, { key: 'k', signal }));
    // An abort ends the wait for a queued message, which goes on.
    sent[0] = sent[0].catch((error) => error.resume());
    const statuses = (await Promise.allSettled(sent)).map(({ status }) => status);
    expect(statuses).toEqual(['fulfilled', 'rejected']);
    expect([p.flush().length, p.stored(0)]).toEqual([2, ['a', 'b']]);
  });

  test.each(BAD_CHOICES)('that gives %p has its message refused', (choice) => {
    const p = warm(() => choice);
    expect([p.send('a', { key: 'k' }), k.errno()]).toEqual([-1, k.ESRCH]);
    expect(p.flush()).toEqual([]);
  });

  test('that throws fails that message alone, and is logged', () => {
    const p = warm((_, key) => JSON.parse(key));
    expect(['1', 'bad', '2'].map((key) => p.send(key, { key }))).toEqual([0, -1, 0]);
    expect(p.flush().map(textOf).sort()).toEqual(['1', '2']);
    expect(p.logs.at(-1)).toEqual({
      level: 3,
      fac: 'PARTITIONER',
      text: expect.stringContaining('SyntaxError'),
    });
  });

  test('may be a built-in one', () => {
    const p = warm(k.rd_kafka_msg_partitioner_murmur2);
    p.send('a', { key: 'kafka' });
    expect(p.flush()[0].partition).toBe(580 % 4);
  });

  test('may produce, without disturbing its own message', () => {
    const p = warm(() => (p.send('inner', { partition: 0, key: 'longer key', opaque: 2 }), 1));
    p.send('outer', { key: 'k', opaque: 1 });
    const seen = p.flush().map((m) => [m.partition, textOf(m), `${m.key}`, m._private]);
    expect(seen.sort()).toEqual([
      [0, 'inner', 'longer key', 2],
      [1, 'outer', 'k', 1],
    ]);
  });

  test('may destroy the producer', () => {
    const p = warm(() => (k.rd_kafka_destroy(p.rk), 0));
    expect([p.send('a', { key: 'k' }), k.errno()]).toEqual([-1, k.ECANCELED]);
  });

  test('cannot make produce read a buffer that it freed', () => {
    const buffer = k.rd_kafka_mem_malloc(null, 1000);
    const p = warm(() => (k.rd_kafka_mem_free(null, buffer), 0));
    expect([p.send(buffer, { key: 'k' }), k.errno()]).toEqual([-1, k.EINVAL]);
  });

  describe('on a cold topic', () => {
    test('runs later, in order, and nothing overtakes its messages', () => {
      const partitioner = jest.fn(byKey);
      const p = cold(partitioner);
      const opaques = [{}, 7, null];
      p.send('a', { key: '1', opaque: opaques[0] });
      p.send('b', { partition: 1 });
      p.send('c', { key: '1', opaque: opaques[1] });
      p.connect();
      blockUntil(() => isWarm(p));
      expect(partitioner).not.toHaveBeenCalled();
      p.send('d', { partition: 1 });
      p.send('e', { key: '1', opaque: opaques[2] });
      p.flush();
      expect(partitioner.mock.calls.map((call) => call[5])).toEqual(opaques);
      expect(p.stored(1)).toEqual([...'abcde']);
    });

    test('runs from the event loop, with no poll', async () => {
      const p = cold(byKey);
      p.send('a', { key: '3' });
      p.connect();
      await until(() => p.stored(3).length > 0);
      expect(p.stored(3)).toEqual(['a']);
    });

    test('fails a message alone for a bad choice', () => {
      const p = cold((...call) => BAD_CHOICES.concat(0)[call[5]]);
      for (let opaque = 0; opaque <= BAD_CHOICES.length; opaque++)
        p.send('a', { key: 'k', opaque });
      p.connect();
      expect(p.flush().map((m) => [m.err, m.partition])).toEqual([
        ...BAD_CHOICES.map(() => [UNKNOWN_PARTITION, -1]),
        [0, 0],
      ]);
    });

    test('may purge the messages that it is asked about', () => {
      const opaques = [];
      const p = cold((...call) => {
        opaques.push(call[5]);
        k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
        return 0;
      });
      for (const text of 'ab') p.send(text, { key: 'k', opaque: text });
      p.connect();
      expect(p.flush().map((m) => m._private)).toEqual(['a', 'b']);
      expect([opaques[0], p.stored(0)]).toEqual(['a', []]);
    });

    test('that destroys the producer still places the messages of the drain', () => {
      const partitioner = jest.fn(() => (k.rd_kafka_destroy(p.rk), 0));
      const p = cold(partitioner);
      for (const text of 'ab') p.send(text, { key: 'k' });
      p.connect();
      expect(k.rd_kafka_flush(p.rk, -1)).toBe(k.RD_KAFKA_RESP_ERR__DESTROY);
      // The first answer came after the destroy, so that message is asked about again.
      expect(partitioner).toHaveBeenCalledTimes(3);
      expect(p.logs.map(({ fac }) => fac)).not.toContain('TERMINATE');
    });
  });
});

const k = require('rdkafka-shim');
const { topicConfWith } = require('../support/conf');
const { makeProducer, WAIT_MS } = require('../support/producer');

test('a name that is open gives the same handle, with its first conf', () => {
  const p = makeProducer();
  expect(p.openTopic('events', { acks: 0 })).toBe(p.rkt);
  k.rd_kafka_topic_destroy(p.rkt);
  p.send('a');
  expect(p.flush().map((m) => m.offset)).toEqual([0]);
  expect(p.logs).toContainEqual(
    expect.objectContaining({ level: 4, text: expect.stringContaining('"events" is in use') }),
  );
});

describe('a message is never sent with weaker acks than its topic was given,', () => {
  const statusesOf = (reports) => reports.map(k.rd_kafka_message_status);
  const { RD_KAFKA_MSG_STATUS_PERSISTED: PERSISTED } = k;

  test.each([
    ['is open', () => {}],
    ['is closed, and still has a message', k.rd_kafka_topic_destroy],
  ])('if a topic with acks=0 %s', (_, leave) => {
    const p = makeProducer({ 'linger.ms': 100_000 });
    const weak = p.openTopic('other', { acks: 0 });
    p.send('a', { to: weak, partition: 0 });
    leave(weak);
    p.send('b', { to: p.openTopic('other', { acks: 'all' }), partition: 0 });
    expect(statusesOf(p.flush())).toEqual([PERSISTED, PERSISTED]);
    expect(p.stored(0, 'other')).toEqual(['a', 'b']);
  });

  test('if another handle holds the topic open with acks=0', () => {
    const p = makeProducer();
    const attached = k.rd_kafka_attach(k.rd_kafka_share(p.rk), null, null);
    k.rd_kafka_topic_new(attached, 'other', topicConfWith({ acks: 0 }));
    p.sendTo('other', 'a');
    expect(statusesOf(p.flush())).toEqual([PERSISTED]);
    k.rd_kafka_destroy(attached);
  });

  test('if it waits for room while its topic is opened anew with acks=0', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    p.send('fills the queue');
    const rkt = p.openTopic('other', { acks: 'all' });
    const sent = k.rd_kafka_produce_async(rkt, 0, k.RD_KAFKA_MSG_F_COPY, 'a', -1, null, 0, null);
    k.rd_kafka_topic_destroy(rkt);
    k.rd_kafka_topic_destroy(p.openTopic('other', { acks: 0 }));
    expect(statusesOf([await sent])).toEqual([PERSISTED]);

    p.send('b', { to: p.openTopic('other', { acks: 0 }) });
    expect(p.flush().at(-1).offset).toBe(k.RD_KAFKA_OFFSET_INVALID);
  });
});

test('a name that was closed takes a new conf', () => {
  const p = makeProducer();
  k.rd_kafka_topic_destroy(p.rkt);
  p.send('a', { to: p.openTopic('events', { acks: 0 }) });
  expect(p.flush().map((m) => [m.err, m.offset])).toEqual([[0, -1001]]);
});

describe('a topic that is opened for each message', () => {
  const sendOnce = (p, conf, payload, options) => {
    const to = k.rd_kafka_topic_new(p.rk, 'other', conf);
    expect(p.send(payload, { to, ...options })).toBe(0);
    k.rd_kafka_topic_destroy(to);
    return to;
  };

  test.each([
    ['no conf', () => null],
    ['a fresh conf', () => topicConfWith({ 'message.timeout.ms': 60000 })],
  ])('keeps the order of a burst with %s, and is closed after it', (_name, makeConf) => {
    const p = makeProducer();
    const payloads = Array.from({ length: 3000 }, (_, i) => `${i}`);
    sendOnce(p, makeConf(), 'first', { partition: 0 });
    p.flush();
    const handles = payloads.map((payload) => sendOnce(p, makeConf(), payload, { partition: 0 }));
    p.flush();
    expect(p.stored(0, 'other')).toEqual(['first', ...payloads]);
    expect(() => p.send('late', { to: handles[0] })).toThrow(/destroy/);
    const metadata = k.cell(null);
    expect(k.rd_kafka_metadata(p.rk, 0, null, metadata, WAIT_MS)).toBe(0);
    expect(metadata.value.topics.map(({ topic }) => topic)).toEqual(['events']);
    expect(p.logs.filter(({ fac }) => fac === 'CONFWARN')).toEqual([]);
  });

  test('follows each change of its conf, also of the same object', () => {
    const p = makeProducer();
    const conf = topicConfWith();
    const isAcknowledged = (acks) => {
      if (acks !== null) k.rd_kafka_topic_conf_set(conf, 'acks', acks, null);
      sendOnce(p, acks === null ? null : conf, 'a');
      return p.flush().at(-1).offset >= 0;
    };
    const answers = ['0', '0', null, '0', '1', '0'].map(isAcknowledged);
    expect(answers).toEqual([false, false, true, false, true, false]);
  });

  test('takes the opaque and the partitioner of each conf', () => {
    const p = makeProducer();
    for (const partition of [2, 1, 3]) {
      const conf = topicConfWith();
      k.rd_kafka_topic_conf_set_opaque(conf, partition);
      k.rd_kafka_topic_conf_set_partitioner_cb(conf, () => partition);
      expect(k.rd_kafka_topic_opaque(sendOnce(p, conf, 'a', { key: 'k' }))).toBe(partition);
      expect(p.flush().at(-1).partition).toBe(partition);
    }
  });

  test('gets its conf back after another handle has used other properties', () => {
    const p = makeProducer();
    const attached = k.rd_kafka_attach(k.rd_kafka_share(p.rk), null, null);
    sendOnce(p, null, 'a');
    p.flush();
    k.rd_kafka_topic_destroy(k.rd_kafka_topic_new(attached, 'other', topicConfWith({ acks: 0 })));
    k.rd_kafka_destroy(attached);
    sendOnce(p, null, 'b');
    expect(p.flush().map(k.rd_kafka_message_status)).toEqual(
      Array(2).fill(k.RD_KAFKA_MSG_STATUS_PERSISTED),
    );
  });

  test('warns each time that its queued messages keep other properties', () => {
    const p = makeProducer({ 'bootstrap.servers': '' });
    for (const acks of [1, 0, 0, 1]) sendOnce(p, topicConfWith({ acks }), 'a');
    k.rd_kafka_poll(p.rk, 0);
    expect(p.logs.filter(({ text }) => text.includes('"other" is in use'))).toHaveLength(2);
  });
});

test('a topic conf does not inherit from the global conf', () => {
  const p = makeProducer({ acks: 0 });
  p.send('a', { to: p.openTopic('other', {}) });
  expect(p.flush().map(k.rd_kafka_message_status)).toEqual([k.RD_KAFKA_MSG_STATUS_PERSISTED]);
});

test('names of up to 512 bytes give a handle', () => {
  const p = makeProducer({ 'bootstrap.servers': '' });
  for (const name of ['', 'a b/c', 'a'.repeat(512)])
    expect(k.rd_kafka_topic_name(p.openTopic(name))).toBe(name);
  for (const name of [null, 'a'.repeat(513), 'é'.repeat(257)])
    expect([p.openTopic(name), k.errno()]).toEqual([null, k.EINVAL]);
});

test.each(['', 'a b', 'a\0b', 'a'.repeat(250)])('an invalid name fails alone (%#)', (name) => {
  const p = makeProducer();
  const result = p.send('a', { to: p.openTopic(name) });
  p.send('b');
  const failures = p.flush().filter((m) => m.err === k.RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION);
  expect([failures.length, p.stored()]).toEqual([result === 0 ? 1 : 0, ['b']]);
});

test('acks=1 is refused on an idempotent producer, with a log line', () => {
  const p = makeProducer({ 'enable.idempotence': true });
  expect([p.openTopic('other', { acks: 1 }), k.errno()]).toEqual([null, k.EINVAL]);
  k.rd_kafka_poll(p.rk, 0);
  expect(p.logs).toContainEqual(
    expect.objectContaining({ level: 3, text: expect.stringContaining('acks') }),
  );
});

test("a destroyed topic's messages are delivered, and its handle works in their callback", () => {
  const onReport = (m) => m.offset === 0 && p.send('again', { to: m.rkt, partition: 0 });
  const p = makeProducer({}, { onReport });
  const conf = topicConfWith();
  const opaque = {};
  k.rd_kafka_topic_conf_set_opaque(conf, opaque);
  const to = k.rd_kafka_topic_new(p.rk, 'other', conf);
  p.send('a', { to, partition: 0 });
  k.rd_kafka_topic_destroy(to);
  expect(p.flush()[0].rkt).toBe(to);
  expect(k.rd_kafka_topic_opaque(to)).toBe(opaque);
  expect(p.stored(0, 'other')).toEqual(['a', 'again']);
});

test('brokers can be added after messages are queued', () => {
  const host = makeProducer();
  const p = makeProducer({ 'bootstrap.servers': '' });
  p.send('a');
  expect(k.rd_kafka_brokers_add(p.rk, k.rd_kafka_mock_cluster_bootstraps(host.cluster))).toBe(1);
  p.flush();
  expect(host.stored()).toEqual(['a']);
});

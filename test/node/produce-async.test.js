const k = require('rdkafka-shim');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');

const NO_BROKERS = { 'bootstrap.servers': '' };
const ONE_AT_A_TIME = { 'queue.buffering.max.messages': 1, 'linger.ms': 0 };
const STUCK = { ...NO_BROKERS, ...ONE_AT_A_TIME };

// "delivered", or the failure's name and status.
const outcomes = (promises) =>
  Promise.all(
    promises.map((promise) =>
      promise.then(
        () => 'delivered',
        (error) => (error.rkmessage ? `${k.rd_kafka_err2name(error.code)} ${error.status}` : error),
      ),
    ),
  );

describe('settles', () => {
  test('with the report, after its callback, with no poll', async () => {
    const p = makeProducer();
    const opaque = {};
    const message = await p.sendAsync('a', { key: 'k', opaque });
    expect(p.reports).toHaveLength(1);
    expect(message).toBe(p.reports[0]);
    expect([textOf(message), message.offset, message._private === opaque]).toEqual(['a', 0, true]);
    expect(k.rd_kafka_outq_len(p.rk)).toBe(0);
  });

  test.each([
    ['no report callback', {}, (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null)],
    ['delivery.report.only.error', { 'delivery.report.only.error': true }, undefined],
  ])('with %s, beside plain messages', async (_, properties, configure) => {
    const p = makeProducer(properties, { configure });
    p.send('plain', { opaque: {} });
    const sent = p.sendAsync('awaited');
    p.send('plain');
    expect([(await sent).offset, p.reports]).toEqual([1, []]);
    expect(await k.rd_kafka_flush_async(p.rk, -1)).toBe(0);
  });

  test('when a blocking flush serves the report', async () => {
    const p = makeProducer();
    const sent = p.sendAsync('a');
    p.flush();
    expect(textOf(await sent)).toBe('a');
  });

  test('when its callback throws or yields', async () => {
    const onReport = (m, rk) => {
      if (m.offset === 0) throw new Error('from the callback');
      k.rd_kafka_yield(rk);
    };
    const p = makeProducer({}, { onReport });
    const sent = [...'abc'].map((text) => p.sendAsync(text));
    expect(p.flush).toThrow('from the callback');
    expect((await Promise.all(sent)).map(textOf)).toEqual([...'abc']);
  });

  test.each([
    ['close together', 0],
    ['far apart', 40],
  ])('sends that are %s, each with its report and in order in its partition', async (_, gap) => {
    const p = makeProducer({ 'linger.ms': 1000 }, { partitions: 4 });
    const settled = [];
    const sent = Array.from({ length: 300 }, (_, i) => {
      for (let j = 0; j < gap; j++) p.send('plain', { partition: 3, opaque: {} });
      return p.sendAsync(`${i}`, { partition: i % 3, opaque: i }).then((message) => {
        expect([textOf(message), message._private]).toEqual([`${i}`, i]);
        settled.push(message);
      });
    });
    p.flush();
    await Promise.all(sent);
    for (const partition of [0, 1, 2]) {
      const offsets = settled.filter((m) => m.partition === partition).map((m) => m.offset);
      expect(offsets).toEqual([...Array(100).keys()]);
    }
  });

  test('a send that stays queued while thousands of others come and go', async () => {
    const p = makeProducer({ 'linger.ms': 0 }, { partitions: 2 });
    await p.sendAsync('first', { partition: 0 });
    const paused = k.rd_kafka_topic_partition_list_new(1);
    k.rd_kafka_topic_partition_list_add(paused, 'events', 1);
    k.rd_kafka_pause_partitions(p.rk, paused);
    const opaque = {};
    const stuck = p.sendAsync('stuck', { partition: 1, opaque });
    for (let count = 10; count < 200; count += 10) {
      const opaques = Array.from({ length: count }, (_, i) => `${count} ${i}`);
      const sent = opaques.map((text) => p.sendAsync('a', { partition: 0, opaque: text }));
      expect((await Promise.all(sent)).map((m) => m._private)).toEqual(opaques);
    }
    k.rd_kafka_resume_partitions(p.rk, paused);
    expect((await stuck)._private).toBe(opaque);
  });

  test('one send after another, with linger 0', async () => {
    const p = makeProducer({ 'linger.ms': 0 });
    for (let i = 0; i < 100; i++) expect((await p.sendAsync('a')).offset).toBe(i);
    expect(p.cluster.native.requestCount(1, k.RD_KAFKAP_Produce)).toBe(100);
  });

  test('with an Error for a failed delivery', async () => {
    const p = makeProducer({ retries: 0 });
    const code = k.RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT;
    k.rd_kafka_mock_push_request_errors(p.cluster, k.RD_KAFKAP_Produce, 1, code);
    const error = await p.sendAsync('a').catch((reason) => reason);
    expect(error).toBeInstanceOf(Error);
    expect([error.code, error.status, error.message]).toEqual([code, 1, k.rd_kafka_err2str(code)]);
    expect(error.rkmessage).toBe(p.reports[0]);
  });

  test('with an Error for a refusal, which no callback sees', async () => {
    const p = makeProducer({ 'message.max.bytes': 1000 });
    const flags = k.RD_KAFKA_MSG_F_FREE | k.RD_KAFKA_MSG_F_COPY;
    const refused = [p.sendAsync('a'.repeat(1000), { opaque: 5 }), p.sendAsync('a', { flags })];
    expect(await outcomes(refused)).toEqual(['MSG_SIZE_TOO_LARGE 0', '_INVALID_ARG 0']);
    const { rkmessage } = await refused[0].catch((reason) => reason);
    expect([rkmessage.len, rkmessage._private, rkmessage.offset]).toEqual([1000, 5, -1001]);
    expect(p.flush()).toEqual([]);
  });

  test('truthfully at destroy', async () => {
    const p = makeProducer({
      'batch.num.messages': 1,
      'max.in.flight': 1,
      'queue.drain.timeout.ms': 0,
    });
    const sent = [p.sendAsync('acknowledged')];
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 2);
    k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 100_000);
    sent.push(p.sendAsync('in flight'), p.sendAsync('queued'));
    blockUntil(() => p.stored().length === 2);
    k.rd_kafka_destroy(p.rk);
    expect(await outcomes(sent)).toEqual(['delivered', '_DESTROY 1', '_DESTROY 0']);
  });
});

describe('on a full queue', () => {
  test('sends wait in call order, with the bytes of their call', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 7, 'linger.ms': 100_000 });
    const buffer = Buffer.alloc(3);
    const texts = Array.from({ length: 100 }, (_, i) => `${100 + i}`);
    const sent = texts.map((text) => p.sendAsync(buffer.fill(text), { key: buffer }));
    expect(k.rd_kafka_outq_len(p.rk)).toBeGreaterThanOrEqual(100);
    expect(await k.rd_kafka_flush_async(p.rk, -1)).toBe(0);
    expect((await Promise.all(sent)).map(textOf)).toEqual(texts);
    expect(p.records().map(({ key }) => `${key}`)).toEqual(texts);
  });

  test('a send gets the room of reports that nobody polled for', async () => {
    const p = makeProducer(ONE_AT_A_TIME);
    p.send('plain');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    await new Promise((resolve) => setTimeout(resolve, 5));
    expect((await p.sendAsync('awaited')).offset).toBe(1);
  });

  test('a send outlives its topic handle, though the topic is not ready yet', async () => {
    const p = makeProducer({ ...ONE_AT_A_TIME, 'message.timeout.ms': 30_000 });
    const notReady = k.RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    k.rd_kafka_mock_topic_set_error(p.cluster, 'new', notReady);
    p.send('first');
    const to = p.openTopic('new');
    const sent = p.sendAsync('waiting', { to });
    k.rd_kafka_topic_destroy(to);
    // Metadata about the closed topic comes back before this acknowledgement does.
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 3);
    k.rd_kafka_mock_topic_set_error(p.cluster, 'new', 0);
    expect((await sent).offset).toBe(0);
  });

  test('a send can start in a callback', async () => {
    let inner;
    const p = makeProducer(ONE_AT_A_TIME, { onReport: () => (inner ??= p.sendAsync('inner')) });
    await p.sendAsync('outer');
    expect((await inner).offset).toBe(1);
  });

  test('nothing overtakes a waiting send, and F_BLOCK takes its turn', async () => {
    const p = makeProducer({ 'queue.buffering.max.kbytes': 1 });
    const sent = [1000, 100, 1].map((size) => p.sendAsync(Buffer.alloc(size)));
    expect([p.send('ab'), k.errno()]).toEqual([-1, k.ENOBUFS]);
    expect([p.send(Buffer.alloc(2000)), k.errno()]).toEqual([-1, k.EMSGSIZE]);
    expect(await outcomes([p.sendAsync(Buffer.alloc(2000))])).toEqual(['MSG_SIZE_TOO_LARGE 0']);
    expect(p.send('abc', { flags: k.RD_KAFKA_MSG_F_BLOCK })).toBe(0);
    expect(p.flush().map((m) => m.len)).toEqual([1000, 100, 1, 3]);
    await Promise.all(sent);
  });

  test('a send that waited keeps the meaning of its flags', async () => {
    const p = makeProducer(ONE_AT_A_TIME);
    const [held, freed] = [Buffer.from('held'), k.rd_kafka_mem_malloc(null, 2).fill('f')];
    const [, message] = await Promise.all([
      p.sendAsync('first'),
      p.sendAsync(held, { flags: 0 }),
      p.sendAsync(freed, { flags: k.RD_KAFKA_MSG_F_FREE }),
    ]);
    expect(message.payload).toBe(held);
    expect([freed.length, p.stored()]).toEqual([0, ['first', 'held', 'ff']]);
  });

  test.each([
    ['_PURGE_QUEUE', '_PURGE_QUEUE', (rk) => k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE)],
    ['_FATAL', '_PURGE_QUEUE', (rk) => k.rd_kafka_test_fatal_error(rk, 45, 'a test')],
    ['_DESTROY', '_DESTROY', k.rd_kafka_destroy],
  ])('waiting sends are rejected with %s', async (waiting, queued, action) => {
    const p = makeProducer(STUCK);
    const sent = [...'abc'].map((text) => p.sendAsync(text));
    expect(k.rd_kafka_flush(p.rk, 0)).toBe(k.RD_KAFKA_RESP_ERR__TIMED_OUT);
    action(p.rk);
    expect(await outcomes(sent)).toEqual([`${queued} 0`, `${waiting} 0`, `${waiting} 0`]);
  });

  test('every send times out when no broker answers', async () => {
    const p = makeProducer({ ...STUCK, 'message.timeout.ms': 10 });
    const sent = [...'abc'].map((text) => p.sendAsync(text));
    expect(await outcomes(sent)).toEqual(Array(3).fill('_MSG_TIMED_OUT 0'));
  });
});

describe('a signal', () => {
  test('withdraws only the sends that still wait', async () => {
    const p = makeProducer(ONE_AT_A_TIME);
    const controller = new AbortController();
    const { signal } = controller;
    const sent = [
      p.sendAsync('queued', { signal }).catch((error) => error.resume()),
      p.sendAsync('first to wait', { signal }),
      p.sendAsync('no signal'),
      p.sendAsync('last to wait', { signal }),
    ];
    controller.abort('the reason');
    sent.push(p.sendAsync('too late', { signal }));
    expect(await outcomes(sent)).toEqual([
      'delivered',
      'the reason',
      'delivered',
      'the reason',
      'the reason',
    ]);
    expect(p.stored()).toEqual(['queued', 'no signal']);
  });

  test('ends the wait for a message that is queued, which is still delivered', async () => {
    const p = makeProducer(ONE_AT_A_TIME);
    const controller = new AbortController();
    const sent = [p.sendAsync('a'), p.sendAsync('b', { signal: controller.signal })];
    await sent[0];
    controller.abort('the reason');
    const error = await sent[1].catch((rejection) => rejection);
    expect(error).toMatchObject({
      name: 'AbortError',
      code: k.RD_KAFKA_RESP_ERR__INTR,
      status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
      cause: 'the reason',
    });
    expect(await error.resume()).toMatchObject({ err: 0, offset: 1 });
    expect(p.stored()).toEqual(['a', 'b']);
  });

  test.each([
    ['is returned by the next flush', false],
    ['goes only to the caller who resumes the wait', true],
  ])('a failure after it %s', async (_, resumes) => {
    const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    const errors = [];
    const conf = k.rd_kafka_conf_new();
    k.rd_kafka_conf_set(conf, 'test.mock.num.brokers', '1', {});
    k.rd_kafka_conf_set(conf, 'log_level', '0', {});
    k.rd_kafka_conf_set_error_cb(conf, (_rk, _code, text) => errors.push(text));
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, {});
    k.rd_kafka_mock_push_request_errors(
      k.rd_kafka_handle_mock_cluster(rk),
      k.RD_KAFKAP_Produce,
      1,
      denied,
    );
    const controller = new AbortController();
    const sent = k.rd_kafka_produceva_async(rk, [k.RD_KAFKA_V_TOPIC('t')], 1, controller.signal);
    controller.abort();
    const error = await sent.catch((rejection) => rejection);
    const resumed = resumes ? error.resume().catch(({ code }) => code) : undefined;

    expect(await k.rd_kafka_flush_async(rk, -1)).toBe(resumes ? 0 : denied);
    expect(await resumed).toBe(resumes ? denied : undefined);
    expect(errors).toEqual(resumes ? [] : [expect.stringMatching(/^1 message.*"t"/)]);
    k.rd_kafka_destroy(rk);
  });

  test('lets a smaller send behind it through', async () => {
    const p = makeProducer({ 'queue.buffering.max.kbytes': 1 }, { partitions: 2 });
    k.rd_kafka_mock_partition_set_leader(p.cluster, 'leaderless', 0, -1);
    p.send(Buffer.alloc(1000), { to: p.openTopic('leaderless') });
    const controller = new AbortController();
    const sent = [p.sendAsync(Buffer.alloc(100), { signal: controller.signal }), p.sendAsync('a')];
    controller.abort('the reason');
    expect(await outcomes(sent)).toEqual(['the reason', 'delivered']);
  });

  test('must be an AbortSignal', () => {
    expect(() => makeProducer(NO_BROKERS).sendAsync('a', { signal: {} })).toThrow(TypeError);
  });
});

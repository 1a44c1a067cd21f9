const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer, until } = require('../support/producer');
const { makeIntercepted, record } = require('./fixture');

const NO_BROKERS = { 'bootstrap.servers': '' };
const ROOM_FOR_ONE = { 'queue.buffering.max.messages': 1 };
const headersOf = ({ headers }) => headers.map(({ name, value }) => `${name}=${value}`);

function addHeader(_rk, message) {
  const found = k.cell();
  const hasNone = k.rd_kafka_message_headers(message, found) !== 0;
  const list = hasNone ? k.rd_kafka_headers_new(1) : found.value;
  k.rd_kafka_header_add(list, 'added', -1, 'yes', -1);
  if (hasNone) k.rd_kafka_message_set_headers(message, list);
}

describe('on_send', () => {
  test('runs inside each kind of produce call, and its headers are sent', async () => {
    const p = makeIntercepted({}, { methods: { on_send: addHeader } });
    const own = k.rd_kafka_headers_new(1);
    k.rd_kafka_header_add(own, 'listed', -1, '1', -1);
    p.send('plain');
    p.sendTo('events', 'fields', { headers: [{ name: 'single', value: '1' }] });
    k.rd_kafka_producev(
      p.rk,
      k.RD_KAFKA_V_RKT(p.rkt),
      k.RD_KAFKA_V_VALUE('list', -1),
      k.RD_KAFKA_V_HEADERS(own),
    );
    k.rd_kafka_produce_batch(p.rkt, 0, 0, [{ payload: 'batch' }], 1);
    const awaited = p.sendAsync('awaited');
    expect(p.calls).toEqual(
      ['plain', 'fields', 'list', 'batch', 'awaited'].map((v) => `send ${v}`),
    );
    await awaited;
    p.flush();
    expect(Object.fromEntries(p.records().map((one) => [one.payload, headersOf(one)]))).toEqual({
      plain: ['added=yes'],
      fields: ['single=1', 'added=yes'],
      list: ['listed=1', 'added=yes'],
      batch: ['added=yes'],
      awaited: ['added=yes'],
    });
    expect(k.rd_kafka_header_cnt(own)).toBe(1);
  });

  test('cannot change the payload or key', () => {
    const on_send = (_rk, { payload, key }) => void [payload.fill(0), key.fill(0)];
    const p = makeIntercepted({}, { methods: { on_send } });
    p.send(Buffer.from('value'), { key: Buffer.from('key'), flags: 0 });
    p.flush();
    expect(p.records().map(({ key, payload }) => `${key} ${payload}`)).toEqual(['key value']);
  });

  test('may destroy the producer, which refuses the message', () => {
    const p = makeIntercepted({}, { methods: { on_send: (rk) => k.rd_kafka_destroy(rk) } });
    expect([p.send('a'), k.errno()]).toEqual([-1, k.ECANCELED]);
    expect(p.calls).toEqual(['send a', 'ack a _DESTROY', 'destroy']);
  });
});

describe('on_acknowledgement', () => {
  test.each([0, k.RD_KAFKA_MSG_F_COPY])("gets on_send's object, with the outcome (%d)", (flags) => {
    const seen = [];
    const note = (rk, message, name) =>
      void seen.push({ message, rk, name, reports: p.reports.length, ...message.toJSON() });
    const methods = { on_send: note, on_acknowledgement: note };
    const p = makeIntercepted({}, { methods });
    const opaque = {};
    p.send(Buffer.from('value!').subarray(0, 5), { key: 'é', opaque, flags });
    const [report] = p.flush();
    const common = { rk: p.rk, name: 'test', reports: 0, err: 0, len: 5, key_len: 2 };
    expect(seen).toMatchObject([
      { ...common, partition: -1, offset: -1001 },
      { ...common, partition: 0, offset: 0, payload: Buffer.from('value') },
    ]);
    const [{ message }, acknowledged] = seen;
    expect(acknowledged.message).toBe(message);
    expect([message._private === opaque, report._private === opaque]).toEqual([true, true]);
    for (const part of ['status', 'broker_id', 'latency', 'timestamp'])
      expect(k[`rd_kafka_message_${part}`](message)).toBe(k[`rd_kafka_message_${part}`](report));
  });

  test('comes inside the call for a refused message', async () => {
    const p = makeIntercepted({ ...NO_BROKERS, ...ROOM_FOR_ONE });
    const flags = k.RD_KAFKA_MSG_F_COPY | k.RD_KAFKA_MSG_F_FREE;
    expect([p.send('a'), p.send('b'), p.send('c', { flags })]).toEqual([0, -1, -1]);
    const refused = p.sendAsync('d', { flags });
    expect(p.calls).toEqual([
      ...['send a', 'send b', 'ack b _QUEUE_FULL', 'send c', 'ack c _INVALID_ARG'],
      ...['send d', 'ack d _INVALID_ARG'],
    ]);
    await expect(refused).rejects.toMatchObject({ code: k.RD_KAFKA_RESP_ERR__INVALID_ARG });
    expect(p.calls).toHaveLength(7);
  });

  test('comes once for sends that are withdrawn, purged, or left at destroy', async () => {
    const p = makeIntercepted({ ...NO_BROKERS, ...ROOM_FOR_ONE });
    const withdrawal = new AbortController();
    const sends = [
      p.sendAsync('a'),
      p.sendAsync('b', { signal: withdrawal.signal }),
      p.sendAsync('c'),
    ];
    withdrawal.abort('enough');
    k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
    const outcomes = Promise.allSettled(sends);
    p.flush();
    p.send('d');
    const last = p.sendAsync('e').catch(({ code }) => code);
    k.rd_kafka_destroy(p.rk);
    expect(p.calls.filter((call) => !call.startsWith('send'))).toEqual([
      ...['ack b _PURGE_QUEUE', 'ack c _PURGE_QUEUE', 'ack a _PURGE_QUEUE'],
      ...['ack d _DESTROY', 'ack e _DESTROY', 'destroy'],
    ]);
    const purged = k.RD_KAFKA_RESP_ERR__PURGE_QUEUE;
    expect((await outcomes).map(({ reason }) => reason.code ?? reason)).toEqual([
      purged,
      'enough',
      purged,
    ]);
    expect([await last, p.reports.length]).toEqual([k.RD_KAFKA_RESP_ERR__DESTROY, 1]);
  });

  test('may destroy the producer when a send is withdrawn', async () => {
    const methods = { on_acknowledgement: (rk) => k.rd_kafka_destroy(rk) };
    const p = makeIntercepted({ ...NO_BROKERS, ...ROOM_FOR_ONE }, { methods });
    const withdrawal = new AbortController();
    p.send('a');
    const waiting = p.sendAsync('b', { signal: withdrawal.signal });
    withdrawal.abort('enough');
    await expect(waiting).rejects.toBe('enough');
    expect(p.calls.slice(2)).toEqual(['ack b _PURGE_QUEUE', 'ack a _DESTROY', 'destroy']);
  });

  test('comes once when a report callback throws into a blocked produce', () => {
    const onReport = () => {
      throw new Error('from the callback');
    };
    const p = makeIntercepted(ROOM_FOR_ONE, { onReport });
    p.send('a');
    expect(() => p.send('b', { flags: k.RD_KAFKA_MSG_F_BLOCK })).toThrow('from the callback');
    p.flush();
    expect(p.calls).toEqual(['send a', 'send b', 'ack a NO_ERROR', 'ack b _FAIL']);
  });

  test('comes once for each message of a batch whose callbacks yield', () => {
    const p = makeIntercepted({}, { onReport: (_message, rk) => k.rd_kafka_yield(rk) });
    for (const value of 'abc') p.send(value);
    p.pollUntil(() => p.reports.length === 3);
    expect(p.calls.slice(3)).toEqual([...'abc'].map((value) => `ack ${value} NO_ERROR`));
  });

  test('comes for successes that delivery.report.only.error hides', () => {
    const p = makeIntercepted({ 'delivery.report.only.error': true });
    p.send('a');
    expect([p.flush(), p.calls]).toEqual([[], ['send a', 'ack a NO_ERROR']]);
  });

  test('waits for a poll when the conf has a report callback', async () => {
    const p = makeIntercepted();
    p.send('a');
    // The message, and its report.
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    await k.rd_kafka_ping_async(p.rk, 30_000);
    expect([p.calls, p.reports]).toEqual([['send a'], []]);
  });

  test('with no report callback, needs no poll, and keeps the process alive', async () => {
    const main = (fixture) => {
      const p = require(fixture).makeIntercepted({}, { hasReports: false });
      p.send('a');
      process.on('exit', () => console.log(p.calls.join()));
    };
    const outcome = await runProcess(main, require.resolve('./fixture'));
    expect(outcome).toMatchObject({ status: 0, stdout: 'send a,ack a NO_ERROR\n' });
  });

  test('with no report callback, holds no room from a program that never polls', () => {
    const p = makeIntercepted(ROOM_FOR_ONE, { hasReports: false });
    for (const value of 'abc') blockUntil(() => p.send(value) === 0);
    p.flush();
    expect(p.stored()).toEqual([...'abc']);
    const count = (word) => p.calls.filter((call) => call.startsWith(word)).length;
    expect(count('ack')).toBe(count('send'));
  });
});

describe('an interceptor that fails', () => {
  const FAILURES = {
    'Error: thrown': () => {
      throw new Error('thrown');
    },
    'Error: rejected': () => Promise.reject(new Error('rejected')),
    _BAD_MSG: () => k.RD_KAFKA_RESP_ERR__BAD_MSG,
  };

  test.each(Object.entries(FAILURES))(
    'with %s is logged, and costs nothing',
    async (text, fail) => {
      const methods = { on_send: fail, on_acknowledgement: fail, on_destroy: fail };
      const p = makeIntercepted({}, { methods });
      expect(await p.sendAsync('a')).toMatchObject({ err: 0, offset: 0 });
      k.rd_kafka_destroy(p.rk);
      const lines = () => p.logs.filter(({ fac }) => fac === 'ICFAIL');
      await until(() => lines().length === 3);
      expect(lines().map((line) => line.text.split('\n')[0])).toEqual(
        Object.keys(methods).map((method) => `Interceptor "test" failed in ${method}: ${text}`),
      );
      expect(p.calls).toEqual(['send a', 'ack a NO_ERROR', 'destroy']);
    },
  );

  test("by destroying the message's header list leaves its headers as they were", () => {
    const on_send = (_rk, message) => {
      const list = k.cell();
      k.rd_kafka_message_headers(message, list);
      k.rd_kafka_headers_destroy(list.value);
    };
    const p = makeIntercepted({}, { methods: { on_send } });
    p.sendTo('events', 'a', { headers: [{ name: 'own', value: '1' }] });
    p.flush();
    expect(p.records().map(headersOf)).toEqual([['own=1']]);
    expect(p.logs.map(({ fac }) => fac)).toContain('ICFAIL');
  });
});

describe('an attached handle', () => {
  test('has its own interceptors, which hear of what is unsettled when it ends', () => {
    const owner = makeIntercepted(NO_BROKERS, { hasReports: false });
    const [conf, calls] = [confWith(), []];
    record(conf, calls);
    const rk = k.rd_kafka_attach(k.rd_kafka_share(owner.rk), conf);
    owner.send('a', { to: k.rd_kafka_topic_new(rk, 'events', null) });
    k.rd_kafka_destroy(rk);
    expect([calls, owner.calls]).toEqual([['send a', 'ack a _DESTROY', 'destroy'], []]);
  });

  test('cannot take acknowledgements that the owner expects as reports', () => {
    const owner = makeProducer();
    const conf = confWith();
    let code;
    const onNew = (rk) => {
      code = k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'test', () => 0, null);
      return 0;
    };
    k.rd_kafka_conf_interceptor_add_on_new(conf, 'test', onNew, null);
    const rk = k.rd_kafka_attach(k.rd_kafka_share(owner.rk), conf);
    owner.send('a', { to: k.rd_kafka_topic_new(rk, 'events', null), opaque: 7 });
    owner.pollUntil(() => owner.reports.length === 1);
    k.rd_kafka_destroy(rk);
    expect([code, owner.reports[0]._private]).toEqual([k.RD_KAFKA_RESP_ERR__STATE, 7]);
  });
});

// delivery.report.contents=false
const { once } = require('node:events');
const { inspect } = require('node:util');
const k = require('rdkafka-shim');
const { makeIntercepted } = require('../interceptors/fixture');
const { startWorker } = require('../support/elsewhere');
const { makeProducer, textOf } = require('../support/producer');

const WITHOUT = { 'delivery.report.contents': false };
const NAMES_PROPERTY = /delivery\.report\.contents/;
const HEADERS = [{ name: 'h', value: 'v' }];

function headersOf(report) {
  const list = k.cell(null);
  k.rd_kafka_message_headers(report, list);
  return k.rd_kafka_header_cnt(list.value);
}

function failNextRequest({ cluster }) {
  const denied = k.RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS;
  k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_Produce, 1, denied);
}

describe("a delivered message's report", () => {
  test('throws for its key, payload and headers, and names the property', () => {
    const p = makeProducer(WITHOUT);
    p.sendTo('events', 'value', { key: 'key', headers: HEADERS });
    const [report] = p.flush();
    expect(() => report.payload).toThrow(NAMES_PROPERTY);
    expect(() => report.key).toThrow(NAMES_PROPERTY);
    expect(() => headersOf(report)).toThrow(NAMES_PROPERTY);
    expect(p.stored()).toEqual(['value']);
  });

  // The last is too far from the others for a summary, so its batch is copied after all.
  test.each([[[5000, 4000, 6000]], [[5000, 4000, 2 ** 40]]])(
    'keeps all else, with the timestamps %j',
    (timestamps) => {
      const p = makeProducer({ ...WITHOUT, 'linger.ms': 100_000 });
      const values = ['é€', null, 'x'.repeat(9000)];
      for (const [i, timestamp] of timestamps.entries())
        p.sendTo('events', values[i], { key: i === 0 ? null : 'k'.repeat(i), timestamp });
      const reports = p.flush();
      expect(reports.map((m) => [m.offset, m.len, m.key_len])).toEqual([
        [0, 5, 0],
        [1, 0, 1],
        [2, 9000, 2],
      ]);
      expect(reports.map((m) => k.rd_kafka_message_timestamp(m))).toEqual(timestamps);
      expect(reports.map((m) => m._private)).toEqual(p.messages);
      expect(() => reports[0].payload).toThrow(NAMES_PROPERTY);
    },
  );

  test('can be logged and compared', () => {
    const p = makeProducer(WITHOUT);
    p.send('value', { opaque: 7 });
    const [report] = p.flush();
    expect(JSON.parse(JSON.stringify(report))).toMatchObject({ offset: 0, len: 5, _private: 7 });
    expect(inspect(report)).not.toMatch(/payload/);
    expect(report).toEqual(report);
  });

  test('stays the same while later reports come', () => {
    const p = makeProducer({ ...WITHOUT, 'batch.num.messages': 7 }, { partitions: 3 });
    for (let size = 0; size < 3000; size++) {
      p.send('x'.repeat(size % 500), { opaque: size });
      k.rd_kafka_poll(p.rk, 0);
    }
    expect(p.flush().filter((m) => m.len === m._private % 500)).toHaveLength(3000);
  });

  test('gives dr_cb a payload that throws at any use, and its length', () => {
    const seen = [];
    const configure = (conf) => {
      k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      k.rd_kafka_conf_set_dr_cb(conf, (_rk, payload, len) => seen.push(payload, len));
    };
    const p = makeProducer(WITHOUT, { configure });
    p.send(Buffer.from('value'), { flags: 0 });
    p.flush();
    const [payload, len] = seen;
    for (const use of [() => payload[0], () => `${payload}`, () => Buffer.from(payload)])
      expect(use).toThrow(NAMES_PROPERTY);
    expect(() => p.send(payload)).toThrow(NAMES_PROPERTY);
    expect([inspect(payload), len]).toEqual(['<no payload>', 5]);
  });

  test('has none for an awaited send either', async () => {
    const report = await makeProducer(WITHOUT).sendAsync('value');
    expect(() => report.payload).toThrow(NAMES_PROPERTY);
  });

  test('gives back its room, also when a callback produces in the middle of a batch', () => {
    const codes = [];
    const onReport = (m) => m._private === 1 && codes.push(p.send(Buffer.alloc(500)));
    const limits = { 'queue.buffering.max.kbytes': 1, 'linger.ms': 100_000 };
    const p = makeProducer({ ...WITHOUT, ...limits }, { onReport });
    for (const opaque of [0, 1]) p.send(Buffer.alloc(500), { opaque });
    expect([p.flush().length, codes]).toEqual([3, [0]]);
    expect(p.send(Buffer.alloc(1024))).toBe(0);
  });
});

describe("a failed message's report", () => {
  test('has its key, payload and headers', () => {
    const p = makeProducer(WITHOUT);
    failNextRequest(p);
    p.sendTo('events', 'value', { key: 'key', headers: HEADERS });
    const [report] = p.flush();
    expect(report.err).not.toBe(0);
    expect([textOf(report), `${report.key}`, headersOf(report)]).toEqual(['value', 'key', 1]);
  });

  test.each([
    ['false', 0],
    ['false', k.RD_KAFKA_MSG_F_FREE],
    ['true', k.RD_KAFKA_MSG_F_FREE],
    ['borrow', 0],
  ])('has its payload with enable.zero.copy=%s and flags %d', (zeroCopy, flags) => {
    const seen = [];
    const onReport = (m) => m.err && seen.push(textOf(m));
    const p = makeProducer({ ...WITHOUT, 'enable.zero.copy': zeroCopy }, { onReport });
    p.send('warm');
    p.flush();
    failNextRequest(p);
    p.send(k.rd_kafka_mem_malloc(null, 9000).fill('x'), { flags });
    p.flush();
    expect(seen).toEqual(['x'.repeat(9000)]);
  });
});

test('an interceptor gets the contents, and the callback beside it does not', () => {
  const p = makeIntercepted(WITHOUT);
  p.send('copied');
  p.send(Buffer.from('held'), { flags: 0 });
  const [report] = p.flush();
  expect(p.calls.slice(2)).toEqual(['ack copied NO_ERROR', 'ack held NO_ERROR']);
  expect(() => report.payload).toThrow(NAMES_PROPERTY);
});

test('each handle of a shared producer has its own setting', async () => {
  const p = makeProducer({ ...WITHOUT, 'linger.ms': 100_000 });
  p.send('owner');
  const work = (token, post) => {
    const conf = k.rd_kafka_conf_new();
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => post(`${report.payload}`));
    const rk = k.rd_kafka_attach(token, conf);
    k.rd_kafka_produce(k.rd_kafka_topic_new(rk, 'events', null), 0, 0, 'worker', -1, null, 0, 0);
    k.rd_kafka_flush(rk, -1);
  };
  expect(await once(startWorker(work, k.rd_kafka_share(p.rk)), 'message')).toEqual(['worker']);
  expect(() => p.flush()[0].payload).toThrow(NAMES_PROPERTY);
});

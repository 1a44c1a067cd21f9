const { once } = require('node:events');
const { markAsUntransferable } = require('node:worker_threads');
const k = require('rdkafka-shim');
const { makeIntercepted } = require('../interceptors/fixture');
const { makeCertificates } = require('../support/certificates');
const { testWithCodec } = require('../support/codecs');
const { runProcess, startWorker } = require('../support/elsewhere');
const { startGateway } = require('../support/gateway');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');

const { RD_KAFKA_MSG_F_FREE: FREE } = k;
const ZERO_COPY = { 'enable.zero.copy': true, 'retry.backoff.ms': 1, 'reconnect.backoff.ms': 1 };
const HELD_BACK = { 'linger.ms': 100_000 };

const textFor = (name, size = 9000) => ''.padEnd(size, `${name},`);
const TEXTS = Array.from({ length: 12 }, (_, i) => textFor(i, 9000 + 1001 * i));
const allocated = (text) => k.rd_kafka_mem_malloc(null, text.length).fill(text);
const moveAway = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

// Its topic is known, as values are lent only then. `seen` has what each callback saw.
function warm(properties, { onReport, ...options } = {}) {
  const seen = [];
  const note = (m, rk) => {
    if (m._private === 'warm') return;
    seen.push([k.rd_kafka_err2name(m.err), textOf(m)]);
    onReport?.(m, rk);
  };
  const p = makeProducer({ ...ZERO_COPY, ...properties }, { onReport: note, ...options });
  p.send('warm', { opaque: 'warm' });
  if (p.cluster) p.flush().pop();
  return { ...p, seen, lend: (text, more) => p.send(allocated(text), { flags: FREE, ...more }) };
}

function expectDelivery(p) {
  for (const text of TEXTS) expect(p.lend(text)).toBe(0);
  p.flush();
  expect(p.seen).toEqual(TEXTS.map((text) => ['NO_ERROR', text]));
  expect(p.stored()).toEqual(['warm', ...TEXTS]);
}

describe('the buffer', () => {
  test('is detached by the call, and its report has the bytes until the callback returns', () => {
    const p = warm();
    const buffer = allocated(TEXTS[0]);
    p.send(buffer, { flags: FREE });
    expect(buffer.length).toBe(0);
    const [report] = p.flush();
    expect(p.seen).toEqual([['NO_ERROR', TEXTS[0]]]);
    expect([report.len, report.payload.length]).toEqual([9000, 0]);
  });

  test.each([
    ['without the property', { 'enable.zero.copy': false }, allocated(TEXTS[0]), FREE],
    ['without F_FREE', {}, allocated(TEXTS[0]), 0],
    ['of 8 KiB', {}, allocated(textFor('small', 8192)), FREE],
    ['from elsewhere', {}, Buffer.from(TEXTS[0]), FREE],
  ])('%s is left attached by the call', (_, properties, buffer, flags) => {
    const p = warm(properties);
    const text = buffer.toString();
    p.send(buffer, { flags });
    expect(buffer.toString()).toBe(text);
    buffer.fill('x');
    p.flush();
    expect(p.stored()).toEqual(['warm', text]);
  });

  test("stays the caller's if it is refused", () => {
    const p = warm({ ...HELD_BACK, 'queue.buffering.max.messages': 1 });
    const buffer = allocated(TEXTS[1]);
    expect(p.send(buffer, { flags: FREE, partition: 7 })).toBe(-1);
    p.lend(TEXTS[0]);
    expect([p.send(buffer, { flags: FREE }), k.errno()]).toEqual([-1, k.ENOBUFS]);
    p.flush();
    expect(p.send(buffer, { flags: FREE })).toBe(0);
    p.flush();
    expect(p.stored()).toEqual(['warm', TEXTS[0], TEXTS[1]]);
  });

  test('may be freed after the call, and cannot be sent twice', () => {
    const p = warm(HELD_BACK);
    const buffer = allocated(TEXTS[0]);
    p.send(buffer, { flags: FREE });
    expect(() => p.send(buffer, { flags: FREE })).toThrow(/freed|detached/);
    k.rd_kafka_mem_free(null, buffer);
    allocated(textFor('reuse'));
    p.flush();
    expect(p.stored()).toEqual(['warm', TEXTS[0]]);
  });

  test('is copied if it cannot be transferred', () => {
    const p = warm(HELD_BACK, { configure: (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null) });
    const buffer = allocated(TEXTS[0]);
    markAsUntransferable(buffer.buffer);
    expect(p.send(buffer, { flags: FREE })).toBe(0);
    buffer.fill('x');
    p.flush();
    expect(p.stored()).toEqual(['warm', TEXTS[0]]);
  });

  test('may be sent in part, and hold its own key and header', () => {
    const p = warm();
    const buffer = allocated(TEXTS[5]);
    const fields = [k.RD_KAFKA_V_RKT(p.rkt), k.RD_KAFKA_V_MSGFLAGS(FREE)];
    fields.push(k.RD_KAFKA_V_VALUE(buffer, 10_000), k.RD_KAFKA_V_KEY(buffer, 3));
    fields.push(k.RD_KAFKA_V_HEADER('h', buffer, 2), k.RD_KAFKA_V_END);
    expect(k.rd_kafka_producev(p.rk, ...fields)).toBe(0);
    expect(`${p.flush()[0].key}`).toBe('5,5');
    const { payload, key, headers } = p.records()[1];
    const sent = TEXTS[5].slice(0, 10_000);
    expect([payload, key, headers[0].value].map(String)).toEqual([sent, '5,5', '5,']);
    expect(p.seen).toEqual([['NO_ERROR', sent]]);
  });

  test('is freed by its report in a loop that only polls', async () => {
    const { status, stdout } = await runProcess(() => {
      const p = makeProducer({ 'enable.zero.copy': true });
      const before = process.memoryUsage().arrayBuffers;
      for (let round = 0; round < 10; round++) {
        for (let i = 0; i < 4; i++)
          p.send(k.rd_kafka_mem_malloc(null, 500_000), { flags: k.RD_KAFKA_MSG_F_FREE });
        p.flush();
      }
      console.log(p.reports.length, process.memoryUsage().arrayBuffers - before < 500_000);
    });
    expect([status, stdout]).toEqual([0, '40 true\n']);
  });
});

describe('the bytes arrive', () => {
  test('in a batch with copied and held values', () => {
    const p = warm(HELD_BACK);
    for (const [i, text] of TEXTS.entries()) {
      const key = `key${i}`;
      if (i % 4 < 2) p.lend(text, { key });
      else p.send(Buffer.from(text), { key, flags: i % 2 ? 0 : k.RD_KAFKA_MSG_F_COPY });
    }
    expect(p.flush().map((m) => `${m.key}`)).toEqual(TEXTS.map((_, i) => `key${i}`));
    expect(p.seen.map(([, text]) => text)).toEqual(TEXTS);
    expect(p.stored()).toEqual(['warm', ...TEXTS]);
  });

  test('before the topic is known', () => {
    const p = makeProducer(ZERO_COPY, { onReport: (m) => expect(textOf(m)).toBe(TEXTS[0]) });
    p.send(allocated(TEXTS[0]), { flags: FREE });
    expect([p.flush().length, p.stored()]).toEqual([1, [TEXTS[0]]]);
  });

  test('after retries and a lost connection', () => {
    const p = warm({ 'enable.idempotence': true, 'batch.num.messages': 3 });
    const errors = [k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, k.RD_KAFKA_RESP_ERR__TRANSPORT];
    k.rd_kafka_mock_push_request_errors_array(p.cluster, k.RD_KAFKAP_Produce, 2, errors);
    expectDelivery(p);
  });

  test('after their batch is halved', () => {
    const p = warm({ ...HELD_BACK, 'enable.idempotence': true });
    p.cluster.native.setBatchBytesMax(30_000);
    expectDelivery(p);
  });

  for (const codec of ['gzip', 'snappy', 'lz4', 'zstd'])
    testWithCodec(codec)(`with ${codec}`, () =>
      expectDelivery(warm({ 'compression.codec': codec })),
    );

  test('at dr_cb', () => {
    const texts = [];
    const configure = (conf) => {
      k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      k.rd_kafka_conf_set_dr_cb(conf, (_rk, payload) => texts.push(`${payload}`));
    };
    const p = warm({}, { configure });
    p.lend(TEXTS[0]);
    p.flush();
    expect(texts).toEqual(['warm', TEXTS[0]]);
  });

  test('at an interceptor', () => {
    const p = makeIntercepted(ZERO_COPY);
    for (const text of TEXTS.slice(0, 2)) {
      p.send(allocated(text), { flags: FREE });
      p.flush();
      expect(p.calls.splice(0)).toEqual([`send ${text}`, `ack ${text} NO_ERROR`]);
    }
  });

  test('without a report, beside an awaited message', async () => {
    const p = warm(HELD_BACK, { configure: (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null) });
    p.lend(TEXTS[0]);
    const awaited = p.sendAsync('after', { key: 'key' });
    p.flush();
    expect([textOf(await awaited), `${(await awaited).key}`]).toEqual(['after', 'key']);
    expect(p.stored()).toEqual(['warm', TEXTS[0], 'after']);
  });

  test("when a callback sends a failed report's payload again", () => {
    const p = warm({}, { onReport: (m) => m.err && p.send(m.payload, { flags: FREE }) });
    const errors = [k.RD_KAFKA_RESP_ERR_INVALID_RECORD];
    k.rd_kafka_mock_push_request_errors_array(p.cluster, k.RD_KAFKAP_Produce, 1, errors);
    p.lend(TEXTS[0]);
    p.pollUntil(() => p.reports.length === 2);
    expect(p.stored()).toEqual(['warm', TEXTS[0]]);
  });
});

describe('through a gateway', () => {
  // More than the sockets' buffers hold.
  const HUGE = textFor('huge', 8_000_000);
  const gateways = [];
  afterEach(() => gateways.splice(0).forEach((gateway) => gateway.close()));

  async function connect(properties, { tls, ...options } = {}) {
    const host = makeProducer();
    const gateway = await startGateway(k.rd_kafka_mock_cluster_bootstraps(host.cluster), { tls });
    gateways.push(gateway);
    host.cluster.native.setBatchBytesMax(2 * HUGE.length);
    const limits = { 'message.max.bytes': 2 * HUGE.length, 'socket.send.buffer.bytes': 65_536 };
    const p = warm({ 'bootstrap.servers': gateway.address, ...limits, ...properties }, options);
    await p.flushAsync();
    return { ...p, stored: host.stored };
  }

  test('with TLS, the bytes arrive', async () => {
    const pki = makeCertificates();
    const trust = { 'security.protocol': 'ssl', 'ssl.ca.pem': `${pki.ca.cert}` };
    const tls = { cert: pki.broker.cert, key: pki.broker.key };
    pki.remove();
    const p = await connect(trust, { tls });
    for (const text of TEXTS) p.lend(text);
    await p.flushAsync();
    expect(p.stored()).toEqual(['warm', ...TEXTS]);
  });

  // The gateway runs on this thread, so it reads nothing while that blocks.
  async function halfWritten(onReport) {
    const p = await connect({ debug: 'msg' }, { onReport });
    p.lend(HUGE);
    p.pollUntil(() => p.logs.filter(({ fac }) => fac === 'PRODUCE').length === 2);
    return p;
  }

  test.each([
    ['writes to', (payload) => payload.fill('x')],
    ['frees', (payload) => k.rd_kafka_mem_free(null, payload)],
    ['transfers', (payload) => new Uint8Array(moveAway(payload)).fill(0)],
  ])(
    'a request is finished unchanged though a purge reports it, and the callback %s it',
    async (_, spoil) => {
      const p = await halfWritten((m) => spoil(m.payload));
      k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
      p.flush();
      expect(p.seen.map(([name, text]) => [name, text === HUGE])).toEqual([
        ['_PURGE_INFLIGHT', true],
      ]);
      await until(() => p.stored().length === 2);
      expect(p.stored()[1] === HUGE).toBe(true);
    },
  );

  test('a message may time out while it is being written', async () => {
    const p = await connect({}, { onReport: (m) => m.payload.fill('x') });
    const to = p.openTopic('hasty', { 'message.timeout.ms': 300 });
    await until(() => k.rd_kafka_topic_partition_available(to, 0));
    p.lend(HUGE, { to, partition: 0 });
    p.flush();
    expect(p.seen.map(([name, text]) => [name, text === HUGE])).toEqual([['_MSG_TIMED_OUT', true]]);
  });

  test('the producer may be destroyed while a request is being written', async () => {
    const p = await halfWritten();
    const awaited = p.sendAsync(allocated(TEXTS[0]), { flags: FREE });
    expect(k.rd_kafka_flush(p.rk, 1)).toBe(k.RD_KAFKA_RESP_ERR__TIMED_OUT);
    k.rd_kafka_destroy(p.rk);
    await expect(awaited).rejects.toMatchObject({ code: k.RD_KAFKA_RESP_ERR__DESTROY });
    expect(p.stored()).toEqual(['warm']);
  });
});

describe('a worker', () => {
  test('that is attached may end before its messages are sent', async () => {
    const p = warm(HELD_BACK);
    const work = ({ token, text }, post) => {
      const rkt = k.rd_kafka_topic_new(k.rd_kafka_attach(token, null), 'events', null);
      const buffer = k.rd_kafka_mem_malloc(null, text.length).fill(text);
      k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_FREE, buffer, -1, null, 0, null);
      post(buffer.length);
    };
    p.lend(TEXTS[0]);
    const worker = startWorker(work, { token: k.rd_kafka_share(p.rk), text: TEXTS[1] });
    expect(await once(worker, 'message')).toEqual([0]);
    await worker.terminate();
    p.flush();
    expect(p.seen.map(([, text]) => text)).toEqual(TEXTS.slice(0, 2));
    expect(p.stored()).toEqual(['warm', ...TEXTS.slice(0, 2)]);
  });

  test('that owns the producer may be ended in the middle of a burst', async () => {
    const work = ({ brokers, topic, text }) => {
      const p = makeProducer({ 'bootstrap.servers': brokers, 'enable.zero.copy': true }, { topic });
      for (let i = 1; i <= 2000; i++) {
        p.send(k.rd_kafka_mem_malloc(null, text.length).fill(text), {
          flags: k.RD_KAFKA_MSG_F_FREE,
        });
        if (i === 1) p.flush();
        if (i % 10 === 0) k.rd_kafka_poll(p.rk, 1);
      }
    };
    const host = makeProducer();
    const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
    for (const topic of ['a', 'b', 'c']) {
      k.rd_kafka_mock_topic_create(host.cluster, topic, 1, 1);
      const worker = startWorker(work, { brokers, topic, text: TEXTS[0] });
      blockUntil(() => host.records(0, topic).length > 1);
      await worker.terminate();
      expect(new Set(host.stored(0, topic))).toEqual(new Set([TEXTS[0]]));
    }
  });
});

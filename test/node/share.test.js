const { once } = require('node:events');
const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { runProcess, startWorker } = require('../support/elsewhere');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');

const DESTROY = k.RD_KAFKA_RESP_ERR__DESTROY;
const nextMessage = async (worker) => (await once(worker, 'message'))[0];

describe('workers', () => {
  test('share batches and limits, and each polls its own reports', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 50, 'enable.idempotence': true });
    const work = ({ token, name }, post) => {
      const reports = [];
      const conf = confWith();
      k.rd_kafka_conf_set_dr_msg_cb(conf, (_, m) => reports.push([m._private.text, m.offset]));
      const rk = k.rd_kafka_attach(token, conf);
      const rkt = k.rd_kafka_topic_new(rk, 'events', null);
      for (let i = 0; i < 500; i++) {
        const text = `${name} ${i}`;
        k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_BLOCK, Buffer.from(text), -1, null, 0, {
          text,
        });
      }
      k.rd_kafka_flush(rk, -1);
      post(reports);
    };
    const names = ['one', 'two'];
    const token = k.rd_kafka_share(p.rk);
    const results = await Promise.all(
      names.map((name) => nextMessage(startWorker(work, { token, name }))),
    );
    const stored = p.stored();
    expect([stored.length, p.flush()]).toEqual([1000, []]);
    for (const [index, name] of names.entries()) {
      const own = stored.map((text, offset) => [text, offset]).filter(([t]) => t.startsWith(name));
      expect(own.map(([text]) => text)).toEqual(own.map((_, i) => `${name} ${i}`));
      expect(results[index]).toEqual(own);
    }
  });

  test('with no conf, can block while the owner polls their reports', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 5 });
    startWorker((token) => {
      const rkt = k.rd_kafka_topic_new(k.rd_kafka_attach(token, null), 'theirs', null);
      for (let i = 0; i < 100; i++)
        k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_BLOCK, Buffer.from(`${i}`), -1, null, 0, i);
    }, k.rd_kafka_share(p.rk));
    while (p.reports.length < 100) await k.rd_kafka_poll_async(p.rk, -1);
    expect(p.reports.map((m) => [m._private, textOf(m), k.rd_kafka_topic_name(m.rkt)])).toEqual(
      p.reports.map((_, i) => [i, `${i}`, 'theirs']),
    );
  });

  test('that die hold no room, and what they queued is sent', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 4, 'linger.ms': 100_000 });
    const worker = startWorker((token, post) => {
      const conf = confWith();
      k.rd_kafka_conf_set_dr_msg_cb(conf, () => {});
      const rk = k.rd_kafka_attach(token, conf);
      const rkt = k.rd_kafka_topic_new(rk, 'events', null);
      k.rd_kafka_produce(rkt, 0, 0, 'unserved', -1, null, 0, {});
      post('queued');
      blockUntil(() => k.rd_kafka_outq_len(rk) === 2);
      k.rd_kafka_produce(rkt, 0, 0, 'lingering', -1, null, 0, {});
      k.rd_kafka_produce(rkt, 0, 0, Buffer.alloc(2e6), -1, null, 0, null);
      post(k.errno());
      blockUntil(() => false);
    }, k.rd_kafka_share(p.rk));
    await nextMessage(worker);
    k.rd_kafka_topic_new(p.rk, null, null);
    const workerErrno = nextMessage(worker);
    p.flush();
    expect([await workerErrno, k.errno()]).toEqual([k.EMSGSIZE, k.EINVAL]);
    await worker.terminate();
    expect([p.flush(), p.stored()]).toEqual([[], ['unserved', 'lingering']]);
    expect([...'abcde'].map((text) => p.send(text))).toEqual([0, 0, 0, 0, -1]);
  });

  test.each(['poll', 'flush', 'produce'])("in %s see the owner's destroy", async (call) => {
    const p = makeProducer({ 'bootstrap.servers': '', 'queue.buffering.max.messages': 1 });
    const worker = startWorker(
      ({ token, call }, post) => {
        const rk = k.rd_kafka_attach(token, null);
        const produce = (flags) =>
          k.rd_kafka_producev(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_MSGFLAGS(flags));
        post(produce(0));
        post(call === 'produce' ? produce(k.RD_KAFKA_MSG_F_BLOCK) : k[`rd_kafka_${call}`](rk, -1));
      },
      { token: k.rd_kafka_share(p.rk), call },
    );
    expect(await nextMessage(worker)).toBe(0);
    k.rd_kafka_destroy(p.rk);
    expect(await nextMessage(worker)).toBe(DESTROY);
  });

  test('can own the producer, which ends with them', async () => {
    const worker = startWorker((_, post) => {
      const p = makeProducer();
      post(k.rd_kafka_share(p.rk));
      k.rd_kafka_poll(p.rk, -1);
    });
    const rk = k.rd_kafka_attach(await nextMessage(worker), null);
    const polled = k.rd_kafka_poll_async(rk, -1);
    const threads = k.rd_kafka_thread_cnt();
    await worker.terminate();
    expect([await polled, k.rd_kafka_thread_cnt()]).toEqual([DESTROY, threads - 1]);
    k.rd_kafka_destroy(rk);
  });

  test("leave the process alive for a dead one's messages", async () => {
    const host = makeProducer();
    const { status, stderr } = await runProcess((brokers) => {
      const p = makeProducer({ 'bootstrap.servers': brokers, 'linger.ms': 300 });
      startWorker((token) => {
        const rk = k.rd_kafka_attach(token, null);
        k.rd_kafka_producev(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_VALUE('a', -1));
        process.exit();
      }, k.rd_kafka_share(p.rk));
    }, k.rd_kafka_mock_cluster_bootstraps(host.cluster));
    expect([status, stderr, host.stored()]).toEqual([0, '', ['a']]);
  });

  test('do so even if the event loop hears of their end before it hears of the message', async () => {
    const host = makeProducer();
    const { status, stderr } = await runProcess((brokers) => {
      const p = makeProducer({ 'bootstrap.servers': brokers, 'linger.ms': 1000 });
      const gate = new Int32Array(new SharedArrayBuffer(4));
      const worker = startWorker(
        ({ token, gate }, post) => {
          const rk = k.rd_kafka_attach(token, null);
          post('ready');
          Atomics.wait(gate, 0, 0);
          k.rd_kafka_producev(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_VALUE('a', -1));
          process.exit();
        },
        { token: k.rd_kafka_share(p.rk), gate },
      );
      worker.once('message', () => {
        Atomics.store(gate, 0, 1);
        Atomics.notify(gate, 0);
        // The worker ends while this thread is past its look for wakes.
        Atomics.wait(gate, 0, 1, 400);
      });
    }, k.rd_kafka_mock_cluster_bootstraps(host.cluster));
    expect([status, stderr, host.stored()]).toEqual([0, '', ['a']]);
  });
});

describe('an attached handle', () => {
  const attached = [];
  afterEach(() => attached.splice(0).forEach(k.rd_kafka_destroy));

  function attach(owner, { properties, hasReports = true } = {}) {
    const [reports, logs] = [[], []];
    const conf = confWith(properties);
    if (hasReports) k.rd_kafka_conf_set_dr_msg_cb(conf, (_, m) => reports.push(m));
    k.rd_kafka_conf_set_log_cb(conf, (...line) => logs.push(line[3]));
    const rk = k.rd_kafka_attach(k.rd_kafka_share(owner.rk), conf);
    attached.push(rk);
    const to = k.rd_kafka_topic_new(rk, 'events', null);
    return {
      rk,
      reports,
      logs,
      send: (payload, options) => owner.send(payload, { ...options, to }),
      sendAsync: (payload, options) => owner.sendAsync(payload, { ...options, to }),
    };
  }

  test("shares a batch, and no flush waits for another handle's callbacks", () => {
    const p = makeProducer({ 'linger.ms': 100_000 });
    const other = attach(p);
    for (const [i, text] of [...'abcd'].entries())
      (i % 2 ? other : p).send(Buffer.from(text), { flags: 0, opaque: [text] });
    const seen = (reports) => reports.map((m) => `${textOf(m)}${m._private}${m.offset}`);
    expect([seen(p.flush()), other.reports]).toEqual([['aa0', 'cc2'], []]);
    p.send('e');
    expect([k.rd_kafka_flush(other.rk, -1), seen(other.reports)]).toEqual([0, ['bb1', 'dd3']]);
  });

  test('needs numbers as opaques when its reports go to the owner', async () => {
    const p = makeProducer();
    const other = attach(p, { hasReports: false });
    expect(() => other.send('a', { opaque: {} })).toThrow('msg_opaque must be a number');
    other.send('b', { opaque: 2 });
    expect((await other.sendAsync('c', { opaque: {} })).offset).toBe(1);
    expect(p.flush().map((m) => m._private)).toEqual([2]);
  });

  test("has its owner's properties, and warns of its own", () => {
    const p = makeProducer({ acks: 0, 'message.max.bytes': 1000 });
    const other = attach(p, { properties: { 'message.max.bytes': 5000 } });
    expect([other.send('a'.repeat(2000)), other.send('a')]).toEqual([-1, 0]);
    k.rd_kafka_flush(other.rk, -1);
    expect(other.reports.map((m) => m.offset)).toEqual([-1001]);
    expect(other.logs).toEqual([expect.stringContaining('"message.max.bytes" has no effect')]);
  });

  test('gets the room that another handle gives back', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    const other = attach(p);
    p.send('a');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    const sent = other.sendAsync('b');
    k.rd_kafka_poll(p.rk, 0);
    expect((await sent).offset).toBe(1);
  });

  test('ends its flush when its waiting sends are purged', async () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    const other = attach(p);
    p.send('a');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    const sent = other.sendAsync('b').catch(({ code }) => code);
    const flushed = k.rd_kafka_flush_async(other.rk, -1);
    await k.rd_kafka_poll_async(other.rk, 2);
    k.rd_kafka_purge(other.rk, k.RD_KAFKA_PURGE_F_QUEUE);
    expect([await sent, await flushed]).toEqual([k.RD_KAFKA_RESP_ERR__PURGE_QUEUE, 0]);
  });

  test('can be destroyed alone, and its messages are still sent', async () => {
    const p = makeProducer({ 'linger.ms': 100_000 });
    const other = attach(p);
    const sent = other.sendAsync('a');
    k.rd_kafka_destroy(other.rk);
    await expect(sent).rejects.toMatchObject({ code: DESTROY, status: 1 });
    expect([p.flush(), p.stored()]).toEqual([[], ['a']]);
  });

  test("gives _DESTROY after its owner's destroy", async () => {
    const p = makeProducer({ 'bootstrap.servers': '' });
    const other = attach(p);
    const token = k.rd_kafka_share(other.rk);
    const pending = other.sendAsync('a');
    k.rd_kafka_destroy(p.rk);
    await expect(pending).rejects.toMatchObject({ code: DESTROY, status: 0 });
    await expect(other.sendAsync('b')).rejects.toMatchObject({ code: DESTROY });
    expect([other.send('c'), k.rd_kafka_last_error()]).toEqual([-1, DESTROY]);
    for (const call of [k.rd_kafka_poll, k.rd_kafka_flush, k.rd_kafka_purge])
      expect(call(other.rk, 1)).toBe(DESTROY);
    const errstr = k.cell('');
    expect([k.rd_kafka_attach(token, null, errstr), k.errno()]).toEqual([null, k.ECANCELED]);
    expect(errstr.value).toContain('destroyed');
  });
});

test('a token holds no secret, and nothing else passes for one', () => {
  const p = makeProducer({
    'bootstrap.servers': '',
    'security.protocol': 'plaintext',
    'sasl.password': 'open sesame',
  });
  const token = k.rd_kafka_share(p.rk);
  expect(JSON.stringify(token)).not.toContain('sesame');
  for (const wrong of [null, {}, p.rk, { ...token, pid: -1 }])
    expect(() => k.rd_kafka_attach(wrong, null)).toThrow('rd_kafka_attach: token');
});

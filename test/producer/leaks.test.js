const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer } = require('../support/producer');
const { unlessSanitized } = require('../support/sanitizer');

const RUN_MS = 240_000;
jest.setTimeout(RUN_MS + 10_000);

async function resultOf(main) {
  const { status, stdout, stderr } = await runProcess(main, null, RUN_MS);
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

const boundsMemory = unlessSanitized('ASan keeps freed memory resident');
const onLinux = process.platform === 'linux' ? boundsMemory : test.skip;

onLinux('2,000 producers leave no descriptor, thread or memory behind', async () => {
  const [before, after] = await resultOf(async () => {
    const { readdirSync } = require('node:fs');
    const turn = () => new Promise((resolve) => setImmediate(resolve));
    const count = (name) => readdirSync(`/proc/self/${name}`).length;

    // Most end while they connect. Some have their own cluster, and deliver to it.
    const brokers = k.rd_kafka_mock_cluster_bootstraps(makeProducer().cluster);
    const payload = Buffer.alloc(100_000, 1);
    async function cycle(count) {
      for (let i = 0; i < count; i++) {
        const delivers = i % 20 === 0;
        const p = makeProducer(
          delivers
            ? { 'compression.codec': 'gzip' }
            : { 'bootstrap.servers': brokers, 'queue.drain.timeout.ms': 0 },
        );
        p.send(payload, { opaque: {} });
        if (delivers) p.flush();
        k.rd_kafka_destroy(p.rk);
        if (delivers) await turn();
      }
    }
    async function measure() {
      for (let round = 0; round < 3; round++) await turn().then(globalThis.gc);
      // From Node 22 on, an ordinary collection can leave megabytes that nothing refers to.
      globalThis.gc({ type: 'major', execution: 'sync', flavor: 'last-resort' });
      const { rss, heapUsed } = process.memoryUsage();
      return { descriptors: count('fd'), threads: count('task'), rss, heapUsed };
    }

    await cycle(200);
    const before = await measure();
    await cycle(2000);
    // Name lookups and the cluster's ends of the connections finish in their own time.
    blockUntil(() => count('task') <= before.threads && count('fd') <= before.descriptors);
    console.log(JSON.stringify([before, await measure()]));
  });
  expect(after.descriptors).toBeLessThanOrEqual(before.descriptors);
  expect(after.threads).toBeLessThanOrEqual(before.threads);
  expect(after.heapUsed - before.heapUsed).toBeLessThan(1e6);
  // A message kept from each would be 200 MB.
  expect(after.rss - before.rss).toBeLessThan(50e6);
});

test('opaques and payloads are collected however their message ends', async () => {
  const kept = await resultOf(async () => {
    const STUCK = { 'bootstrap.servers': '', 'queue.buffering.max.messages': 1 };
    const endings = {
      delivery: [{}, (p, send) => (send(), p.flush())],
      refusal: [STUCK, (p, send) => (p.send('full'), send())],
      timeout: [
        { ...STUCK, 'message.timeout.ms': 10 },
        (p, send) => (send(), k.rd_kafka_flush(p.rk, -1)),
      ],
      purge: [STUCK, (p, send) => (send(), k.rd_kafka_purge(p.rk, 1), p.flush())],
      destroy: [STUCK, (p, send) => (send(), k.rd_kafka_destroy(p.rk))],
      await: [{}, (p, send) => send(p.sendAsync)],
      withdrawal: [
        STUCK,
        async (p, send) => {
          const controller = new AbortController();
          p.send('full');
          const sent = send(p.sendAsync, controller.signal);
          k.rd_kafka_poll(p.rk, 0);
          controller.abort('withdrawn');
          await sent.catch(() => {});
        },
      ],
    };
    const callbacks = { callback: () => {}, 'no callback': null };
    const [watched, producers] = [[], []];
    for (const [ending, [properties, end]] of Object.entries(endings)) {
      for (const [name, callback] of Object.entries(callbacks)) {
        for (const onlyErrors of [false, true]) {
          const p = makeProducer(
            { ...properties, 'delivery.report.only.error': onlyErrors },
            { configure: (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, callback) },
          );
          producers.push(p);
          await end(p, (send = p.send, signal) => {
            const [opaque, payload] = [{}, new Uint8Array(10)];
            for (const value of [opaque, payload])
              watched.push([`${ending}, ${name}`, new WeakRef(value)]);
            return send(payload, { flags: 0, opaque, signal });
          });
        }
      }
    }
    await new Promise((resolve) => setImmediate(resolve));
    globalThis.gc();
    const kept = watched.filter(([, reference]) => reference.deref()).map(([name]) => name);
    console.log(JSON.stringify({ watched: watched.length, kept }));
    for (const { rk } of producers) k.rd_kafka_destroy(rk);
  });
  expect(kept).toEqual({ watched: 56, kept: [] });
});

boundsMemory('a blocking loop that never lets the event loop run stays flat', async () => {
  const growth = await resultOf(() => {
    const configure = (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, (_, m) => m.payload);
    const p = makeProducer({ 'queue.buffering.max.messages': 500 }, { configure });
    const payload = Buffer.alloc(10_000);
    const flags = k.RD_KAFKA_MSG_F_COPY | k.RD_KAFKA_MSG_F_BLOCK;
    const rssAfter = (count) => {
      for (let i = 0; i < count; i++) p.send(payload, { flags, opaque: {} });
      p.flush();
      globalThis.gc();
      return process.memoryUsage.rss();
    };
    const before = rssAfter(15_000);
    console.log(rssAfter(40_000) - before);
  });
  // 400 MB has passed through.
  expect(growth).toBeLessThan(150e6);
});

test('sends that are withdrawn behind a waiting send are not kept', async () => {
  const alive = await resultOf(async () => {
    const properties = { 'bootstrap.servers': '', 'queue.buffering.max.messages': 1 };
    const { rk, sendAsync } = makeProducer(properties);
    const send = (options) => sendAsync('value', options).catch(() => undefined);
    const opaques = [];
    send();
    send();
    for (let round = 0; round < 100; round++) {
      const stop = new AbortController();
      const sends = Array.from({ length: 10 }, () => {
        const opaque = {};
        opaques.push(new WeakRef(opaque));
        return send({ opaque, signal: stop.signal });
      });
      stop.abort();
      await Promise.all(sends);
    }
    await new Promise(setImmediate);
    globalThis.gc();
    console.log(opaques.filter((opaque) => opaque.deref()).length);
    k.rd_kafka_destroy(rk);
  });
  expect(alive).toBeLessThanOrEqual(10);
});

test('events that have passed through a forwarded queue are not kept', async () => {
  const alive = await resultOf(async () => {
    const configure = (conf) => {
      k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_DR);
    };
    const { rk, send } = makeProducer({ 'linger.ms': 0 }, { configure });
    const [main, own] = [k.rd_kafka_queue_get_main(rk), k.rd_kafka_queue_new(rk)];
    const opaques = [];
    const passOne = () => {
      const opaque = {};
      opaques.push(new WeakRef(opaque));
      send('value', { opaque });
      blockUntil(() => k.rd_kafka_queue_length(main) > 0 && k.rd_kafka_poll(rk, 0) >= 0);
      k.rd_kafka_queue_forward(main, own);
      k.rd_kafka_event_destroy(k.rd_kafka_queue_poll(own, -1));
      k.rd_kafka_queue_forward(main, null);
    };
    for (let round = 0; round < 100; round++) passOne();
    await new Promise(setImmediate);
    globalThis.gc();
    console.log(opaques.filter((opaque) => opaque.deref()).length);
    k.rd_kafka_destroy(rk);
  });
  expect(alive).toBeLessThanOrEqual(10);
});

const { spawnSync } = require('node:child_process');
const k = require('rdkafka-shim');
const { runProcess, startWorker } = require('../support/elsewhere');
const { RUN_MS } = require('../support/patience');
const { blockUntil, makeProducer } = require('../support/producer');

// Runs `main(properties)` in a process of its own, and also gives what reached the log.
async function run(main, properties = {}) {
  const host = makeProducer();
  const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
  const result = await runProcess(main, { 'bootstrap.servers': brokers, ...properties });
  return { ...result, stored: host.stored() };
}

const CLEAN = { status: 0, stdout: '', stderr: '', stored: [] };

describe('the process', () => {
  test('ends by itself with an idle handle, whatever it is set to do', async () => {
    const result = await run(
      (properties) => {
        k.rd_kafka_auto_poll(makeProducer(properties).rk, true);
        makeProducer({ 'bootstrap.servers': '' });
        makeProducer();
      },
      { 'statistics.interval.ms': 1 },
    );
    expect(result).toEqual(CLEAN);
  });

  test('lives until a message is acknowledged, though its handle is unreachable', async () => {
    const result = await run(
      (properties) => {
        makeProducer(properties).send('a');
        setImmediate(globalThis.gc);
      },
      { 'linger.ms': 200 },
    );
    expect(result).toEqual({ ...CLEAN, stored: ['a'] });
  });

  test('lives until a message fails, and auto_poll reports it', async () => {
    const result = await run(() => {
      const onReport = (m) => console.log(k.rd_kafka_err2name(m.err));
      const p = makeProducer({ 'bootstrap.servers': '', 'message.timeout.ms': 100 }, { onReport });
      k.rd_kafka_auto_poll(p.rk, true);
      p.send('a');
    });
    expect(result).toEqual({ ...CLEAN, stdout: '_MSG_TIMED_OUT\n' });
  });

  test('warns at its end of failures that nobody polled for', async () => {
    const { status, stderr } = await runProcess(() => {
      const p = makeProducer({ 'bootstrap.servers': '', 'message.timeout.ms': 10 });
      for (const text of 'ab') p.send(text);
    });
    expect([status, stderr.match(/\d+ message/g)]).toEqual([0, ['2 message']]);
  });

  test('lives while a call is awaited, and no longer', async () => {
    const result = await run(async (properties) => {
      const p = makeProducer(properties);
      console.log(await k.rd_kafka_poll_async(p.rk, 50));
      for (const text of 'ab') await p.sendAsync(text);
      const controller = new AbortController();
      k.rd_kafka_poll_async(p.rk, -1, controller.signal).catch(console.log);
      controller.abort('aborted');
    });
    expect(result).toEqual({ ...CLEAN, stdout: '0\naborted\n', stored: ['a', 'b'] });
  });

  test('settles an awaited send though a queue callback throws and is forgiven', async () => {
    const result = await run(async (properties) => {
      process.on('uncaughtException', () => undefined);
      const p = makeProducer(properties);
      const queue = k.rd_kafka_queue_get_main(p.rk);
      k.rd_kafka_queue_cb_event_enable(queue, () => JSON.parse('{'), null);
      console.log((await p.sendAsync('a')).offset);
    });
    expect(result).toEqual({ ...CLEAN, stdout: '0\n', stored: ['a'] });
  });

  test('ends after destroy, which warns on standard error', async () => {
    const { status, stderr } = await runProcess(() => {
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, null, null);
      for (let i = 0; i < 3; i++) k.rd_kafka_producev(rk, k.RD_KAFKA_V_TOPIC('events'));
      k.rd_kafka_destroy(rk);
    });
    expect([status, stderr.match(/\d+ message/g)]).toEqual([0, ['3 message']]);
  });

  test('can flush in an exit handler', async () => {
    const result = await run(
      (properties) => {
        const p = makeProducer(properties);
        process.on('exit', () => {
          p.send('b');
          console.log(p.flush().length);
        });
        p.send('a');
        process.exit(3);
      },
      { 'linger.ms': 100_000 },
    );
    expect(result).toEqual({ ...CLEAN, status: 3, stdout: '2\n', stored: ['a', 'b'] });
  });

  test('counts queued and waiting messages in its warning at a forced exit', async () => {
    const { status, stderr } = await runProcess(() => {
      const p = makeProducer({ 'bootstrap.servers': '', 'queue.buffering.max.messages': 2 });
      for (const text of 'abc') p.sendAsync(text);
      process.exit(0);
    });
    expect([status, stderr.match(/\d+ message/g)]).toEqual([0, ['3 message']]);
  });
});

describe('under load', () => {
  const BUSY = { 'compression.codec': 'gzip', 'linger.ms': 0, 'enable.idempotence': true };

  test.each([
    ['process.exit()', 7],
    ['an uncaught exception', 1],
    ['process.exit() in a callback', 7],
  ])('%s ends the process with its own code', async (how, code) => {
    const { status } = await runProcess(
      ({ how, properties }) => {
        const onReport = () => how.endsWith('callback') && process.exit(7);
        const p = makeProducer(properties, { partitions: 8, onReport });
        startWorker((token) => {
          const rkt = k.rd_kafka_topic_new(k.rd_kafka_attach(token, null), 'events', null);
          for (;;) k.rd_kafka_produce(rkt, -1, k.RD_KAFKA_MSG_F_BLOCK, 'a', -1, null, 0, null);
        }, k.rd_kafka_share(p.rk));
        blockUntil(() => k.rd_kafka_outq_len(p.rk) > 0);
        while (p.reports.length === 0) {
          p.send(Buffer.alloc(10_000));
          k.rd_kafka_poll(p.rk, 0);
        }
        if (how === 'process.exit()') process.exit(7);
        throw new Error('uncaught');
      },
      { how, properties: BUSY },
    );
    expect(status).toBe(code);
  });

  test('the addon survives the workers that alone loaded it', () => {
    const work = `
      const { makeProducer } = require(${JSON.stringify(require.resolve('../support/producer'))});
      const p = makeProducer(${JSON.stringify(BUSY)});
      p.send('a');
      p.flush();
      for (let i = 0; i < 100; i++) p.send(Buffer.alloc(100_000));
      process.exit();`;
    const main = `
      const start = () => new (require('node:worker_threads').Worker)(process.argv[1], { eval: true });
      start().on('exit', start);`;
    expect(spawnSync(process.execPath, ['-e', main, work], { timeout: RUN_MS }).status).toBe(0);
  });

  test('workers that own producers can be terminated in any call', async () => {
    const result = await runProcess(async (properties) => {
      const { once } = require('node:events');
      const work = async ({ properties, how }, post) => {
        const onReport = () => how === 'callback' && (post(), blockUntil(() => false));
        const p = makeProducer({ ...properties, 'queue.buffering.max.messages': 50 }, { onReport });
        for (let i = 0; ; i++) {
          if (how === 'async') await p.sendAsync('a');
          else p.send('a', { flags: k.RD_KAFKA_MSG_F_BLOCK });
          if (i !== 60) continue;
          post();
          if (how === 'poll') for (;;) k.rd_kafka_poll(p.rk, -1);
        }
      };
      await Promise.all(
        ['produce', 'poll', 'async', 'callback'].map(async (how) => {
          const worker = startWorker(work, { properties, how });
          await once(worker, 'message');
          await worker.terminate();
        }),
      );
      console.log(k.rd_kafka_thread_cnt(), k.rd_kafka_wait_destroyed(0));
    }, BUSY);
    expect([result.status, result.stdout]).toEqual([0, '0 0\n']);
  });
});

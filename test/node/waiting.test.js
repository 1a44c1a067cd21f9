const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');

const DESTROY = k.RD_KAFKA_RESP_ERR__DESTROY;
const TIMED_OUT = k.RD_KAFKA_RESP_ERR__TIMED_OUT;
const NO_BROKERS = { 'bootstrap.servers': '' };
const turnOfTheLoop = () => new Promise((resolve) => setImmediate(resolve));

function stuck() {
  const p = makeProducer(NO_BROKERS);
  p.send('a');
  return p;
}

describe.each([
  ['rd_kafka_poll_async', 1, 0],
  ['rd_kafka_flush_async', 0, TIMED_OUT],
])('%s', (name, served, timedOut) => {
  const call = k[name];

  test('serves reports while the event loop runs', async () => {
    const p = makeProducer();
    k.rd_kafka_mock_broker_set_down(p.cluster, 1);
    p.send('a');
    const reported = (async () => {
      while (p.reports.length === 0) await call(p.rk, -1);
    })();
    await turnOfTheLoop();
    k.rd_kafka_mock_broker_set_up(p.cluster, 1);
    await reported;
    expect(p.reports.map(textOf)).toEqual(['a']);
  });

  test('keeps each of several timeouts', async () => {
    const { rk } = stuck();
    const started = performance.now();
    const endless = call(rk, 1_000_000);
    const results = await Promise.all([40, 0, 10].map((timeout) => call(rk, timeout)));
    expect(performance.now() - started).toBeGreaterThanOrEqual(39);
    expect(results).toEqual([timedOut, timedOut, timedOut]);
    k.rd_kafka_destroy(rk);
    expect(await endless).toBe(DESTROY);
  });

  test("rejects with a signal's reason, and leaves the messages queued", async () => {
    const { rk } = stuck();
    const controller = new AbortController();
    const pending = call(rk, -1, controller.signal);
    controller.abort('the reason');
    await expect(pending).rejects.toBe('the reason');
    await expect(call(rk, -1, controller.signal)).rejects.toBe('the reason');
    expect(k.rd_kafka_outq_len(rk)).toBe(1);
    expect(() => call(rk, -1, controller)).toThrow(`${name}: signal`);
  });

  test("rejects with a callback's exception, and the next call goes on", async () => {
    const onReport = jest.fn().mockImplementationOnce(() => {
      throw new Error('from the callback');
    });
    const p = makeProducer({ 'batch.num.messages': 2, 'linger.ms': 100_000 }, { onReport });
    for (const text of 'ab') p.send(text);
    await expect(call(p.rk, -1)).rejects.toThrow('from the callback');
    expect([await call(p.rk, -1), p.reports.map(textOf)]).toEqual([served, ['a', 'b']]);
  });

  test('can be started in a callback', async () => {
    let inner;
    const onReport = (_, rk) => {
      inner ??= call(rk, -1);
      k.rd_kafka_yield(rk);
    };
    const p = makeProducer({ 'batch.num.messages': 2, 'linger.ms': 100_000 }, { onReport });
    for (const text of 'ab') p.send(text);
    k.rd_kafka_poll(p.rk, -1);
    expect([await inner, p.reports.length]).toEqual([served, 2]);
  });

  test('works under fake timers', async () => {
    jest.useFakeTimers();
    try {
      const p = makeProducer();
      p.send('a');
      expect([await call(p.rk, -1), await call(stuck().rk, 5)]).toEqual([served, timedOut]);
      expect([(await p.sendAsync('b')).offset, jest.getTimerCount()]).toEqual([1, 0]);
    } finally {
      jest.useRealTimers();
    }
  });

  test('in a loop, lets timers run', async () => {
    const { rk } = stuck();
    let hasFired = false;
    setTimeout(() => (hasFired = true), 1);
    let rounds = 0;
    while (!hasFired && rounds++ < 100_000) await call(rk, 0);
    expect(hasFired).toBe(true);
  });
});

test('flush_async ends when a blocking call has served the reports', async () => {
  const p = makeProducer();
  p.send('a');
  const pending = [k.rd_kafka_flush_async(p.rk, -1), k.rd_kafka_flush_async(p.rk, -1)];
  p.flush();
  expect(await Promise.all(pending)).toEqual([0, 0]);
});

test('flush_async does not let a later message linger', async () => {
  const p = makeProducer({ 'linger.ms': 100_000 });
  // Or the flush could be over before the second message.
  k.rd_kafka_mock_broker_set_down(p.cluster, 1);
  p.send('a');
  const pending = k.rd_kafka_flush_async(p.rk, -1);
  p.send('b');
  k.rd_kafka_mock_broker_set_up(p.cluster, 1);
  expect([await pending, p.stored()]).toEqual([0, ['a', 'b']]);
});

test('the async calls do not need the shared thread pool', async () => {
  const { status, stdout } = await runProcess(async () => {
    const { execFileSync } = require('node:child_process');
    const fs = require('node:fs');
    const folder = fs.mkdtempSync(`${require('node:os').tmpdir()}/pool-`);
    // Opening a pipe that has no writer holds a thread of the pool.
    const pipe = `${folder}/pipe`;
    execFileSync('mkfifo', [pipe]);
    const size = Number(process.env.UV_THREADPOOL_SIZE ?? 4);
    const opened = Array.from({ length: size }, () => fs.promises.open(pipe, 'r'));
    const host = makeProducer();
    const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
    const p = makeProducer({ 'bootstrap.servers': brokers.replace('127.0.0.1', 'localhost') });
    console.log((await p.sendAsync('a')).offset, await k.rd_kafka_flush_async(p.rk, -1));
    fs.openSync(pipe, 'w');
    for (const file of await Promise.all(opened)) await file.close();
    fs.rmSync(folder, { recursive: true });
  });
  expect([status, stdout]).toEqual([0, '0 0\n']);
});

describe('auto_poll', () => {
  test('serves earlier and later events from the event loop, until it is turned off', async () => {
    const p = makeProducer();
    p.send('earlier');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    k.rd_kafka_auto_poll(p.rk, true);
    expect(p.reports).toEqual([]);
    await until(() => p.reports.length === 1);
    p.send('later');
    await until(() => p.reports.length === 2);
    k.rd_kafka_auto_poll(p.rk, 0);
    p.send('unserved');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    await turnOfTheLoop();
    expect(p.reports.map(textOf)).toEqual(['earlier', 'later']);
  });

  test('goes on after a yield', async () => {
    const p = makeProducer({}, { onReport: (_, rk) => k.rd_kafka_yield(rk) });
    k.rd_kafka_auto_poll(p.rk, true);
    for (const text of 'abc') p.send(text);
    await until(() => p.reports.length === 3);
    expect(p.reports.map(textOf)).toEqual([...'abc']);
  });

  test("makes a callback's exception uncaught, and goes on with the next report", async () => {
    const { status, stdout } = await runProcess(() => {
      process.on('uncaughtException', (error) => console.log(error.message));
      const onReport = (m) => {
        throw new Error(m.payload);
      };
      const p = makeProducer({}, { onReport });
      k.rd_kafka_auto_poll(p.rk, true);
      for (const text of 'abc') p.send(text);
    });
    expect([status, stdout]).toEqual([0, 'a\nb\nc\n']);
  });
});

describe('disposal', () => {
  const isDestroyed = ({ rk }) => expect(() => k.rd_kafka_poll(rk, 0)).toThrow('destroyed');

  test('`using` destroys, with a warning for what is left', () => {
    const p = makeProducer({ 'linger.ms': 100_000, 'queue.drain.timeout.ms': 0 });
    p.send('a');
    p.rkt[Symbol.dispose]();
    expect(() => p.send('b')).toThrow('destroyed');
    p.rk[Symbol.dispose]();
    isDestroyed(p);
    expect([p.reports, p.logs.map(({ fac }) => fac)]).toEqual([[], ['TERMINATE']]);
  });

  test('`await using` flushes first, also past a yield, and can be repeated', async () => {
    const onReport = (_, rk) => k.rd_kafka_yield(rk);
    const p = makeProducer({ 'linger.ms': 100_000 }, { onReport });
    for (const text of 'abc') p.send(text);
    await Promise.all([p.rk[Symbol.asyncDispose](), p.rk[Symbol.asyncDispose]()]);
    await p.rk[Symbol.asyncDispose]();
    isDestroyed(p);
    expect([p.reports.map(textOf), p.logs]).toEqual([[...'abc'], []]);
  });

  test('`await using` discards nothing when a callback throws, and gives its error', async () => {
    const onReport = (m) => {
      throw new Error(textOf(m));
    };
    const p = makeProducer({}, { onReport });
    p.send('a');
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 2);
    p.send('b');
    await expect(p.rk[Symbol.asyncDispose]()).rejects.toThrow('a');
    isDestroyed(p);
    expect(p.reports.map((m) => [textOf(m), m.err])).toEqual([
      ['a', 0],
      ['b', 0],
    ]);
  });
});

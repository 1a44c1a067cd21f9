// What a producer does with the messages that it holds when it ends with no flush.
const { once } = require('node:events');
const { finished } = require('node:stream/promises');
const k = require('rdkafka-shim');
const { runProcess, startWorker } = require('../support/elsewhere');
const { blockUntil, makeProducer } = require('../support/producer');

const LINGERING = { 'linger.ms': 100_000 };
const SMALL_QUEUE = { ...LINGERING, 'queue.buffering.max.messages': 1 };
// A test that wrongly waited for this drain would time out.
const ENDLESS = { 'queue.drain.timeout.ms': 2_000_000_000 };

// A cluster that outlives the producer under test, and the properties that reach it.
function makeHost(partitions = 1) {
  const host = makeProducer({}, { partitions });
  const brokers = { 'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(host.cluster) };
  k.rd_kafka_mock_topic_set_error(
    host.cluster,
    'missing',
    k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
  );
  return { ...host, brokers };
}

const warnings = ({ logs }) =>
  logs.filter(({ fac }) => fac === 'TERMINATE').map(({ text }) => text);

describe('destroy', () => {
  test('sends what is queued or waits for room, and runs no report callback', async () => {
    const host = makeHost();
    const p = makeProducer({ ...host.brokers, ...SMALL_QUEUE });
    p.send('a');
    const sends = [p.sendAsync('b'), p.sendAsync('c')];
    k.rd_kafka_destroy(p.rk);
    expect([host.stored(), p.reports, p.logs]).toEqual([['a', 'b', 'c'], [], []]);
    expect((await Promise.all(sends)).map(({ offset }) => offset)).toEqual([1, 2]);
  });

  test('asks a partitioner about a topic that is not described yet', () => {
    const host = makeHost(3);
    const configure = (conf) => {
      const topicConf = k.rd_kafka_topic_conf_new();
      k.rd_kafka_topic_conf_set_partitioner_cb(topicConf, (_rkt, key) => Number(key));
      k.rd_kafka_conf_set_default_topic_conf(conf, topicConf);
    };
    const p = makeProducer({ ...host.brokers, ...LINGERING }, { configure, topic: null });
    for (const key of '210') p.sendTo('events', key, { key });
    k.rd_kafka_destroy(p.rk);
    expect([0, 1, 2].map((partition) => host.stored(partition))).toEqual([['0'], ['1'], ['2']]);
  });

  test("sends a stream's buffer, once, and the stream finishes", async () => {
    const host = makeHost();
    const p = makeProducer({ ...host.brokers, ...SMALL_QUEUE });
    const stream = k.rd_kafka_writable(p.rkt);
    for (const text of 'abcd') stream.write(text);
    stream.end('e');
    k.rd_kafka_topic_destroy(p.rkt);
    k.rd_kafka_destroy(p.rk);
    await finished(stream);
    expect(host.stored()).toEqual([...'abcde']);
  });

  test('runs the before_drain functions in order, past one that throws or was removed', () => {
    const host = makeHost();
    const p = makeProducer({ ...host.brokers, ...SMALL_QUEUE });
    k.rd_kafka_before_drain(p.rk, () => void p.sendAsync('a'));
    k.rd_kafka_before_drain(p.rk, () => void p.sendAsync('removed'))();
    k.rd_kafka_before_drain(p.rk, () => JSON.parse('{'));
    k.rd_kafka_before_drain(p.rk, () => void p.sendAsync('b'));
    k.rd_kafka_destroy(p.rk);
    expect([host.stored(), warnings(p)]).toEqual([
      ['a', 'b'],
      [expect.stringContaining('SyntaxError')],
    ]);
  });

  test('counts the failures whose reports it drops, but not those that reject a promise', async () => {
    const host = makeHost();
    const p = makeProducer({ ...host.brokers, ...LINGERING });
    k.rd_kafka_mock_push_request_errors_array(host.cluster, k.RD_KAFKAP_Produce, 1, [
      k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
    ]);
    p.send('a');
    const sent = p.sendAsync('b');
    k.rd_kafka_destroy(p.rk);
    await expect(sent).rejects.toMatchObject({
      code: k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
    });
    expect(warnings(p)).toEqual([expect.stringMatching(/with 1 message.*"events".*denied/)]);
  });

  test('stops at the timeout, and says what held the messages up', () => {
    const p = makeProducer({ ...makeHost().brokers, 'queue.drain.timeout.ms': 20 });
    p.sendTo('missing', 'a');
    k.rd_kafka_destroy(p.rk);
    expect(warnings(p)).toEqual([expect.stringMatching(/with 1 message.*topic "missing"/)]);
  });

  test('gives up when no broker can be reached', () => {
    const host = makeHost();
    k.rd_kafka_mock_broker_set_down(host.cluster, -1);
    const p = makeProducer({ ...host.brokers, ...ENDLESS });
    p.send('a');
    k.rd_kafka_destroy(p.rk);
    expect(warnings(p)).toEqual([expect.stringContaining(host.brokers['bootstrap.servers'])]);
  });

  test.each([
    ['timed out', (rk) => k.rd_kafka_flush(rk, 1)],
    ['was aborted', (rk) => k.rd_kafka_flush_async(rk, -1, AbortSignal.timeout(1)).catch(() => {})],
  ])('does not wait again, nor advise a flush, after one that %s', async (_, flush) => {
    const p = makeProducer({ ...makeHost().brokers, ...ENDLESS });
    p.sendTo('missing', 'a');
    await flush(p.rk);
    k.rd_kafka_destroy(p.rk);
    expect(warnings(p)).toEqual([expect.stringContaining('topic "missing"')]);
    expect(warnings(p)[0]).not.toContain('flush');
  });

  test.each([
    ['a flush that did not wait', (p) => (p.send('a'), k.rd_kafka_flush(p.rk, 0))],
    ['a flush that is still waiting', (p) => (p.send('a'), k.rd_kafka_flush_async(p.rk, -1))],
    [
      'a purge before the message',
      (p) => (k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE), p.send('a')),
    ],
  ])('still drains after %s', (_, prepare) => {
    const host = makeHost();
    k.rd_kafka_mock_broker_set_rtt(host.cluster, -1, 10);
    const p = makeProducer(host.brokers);
    prepare(p);
    k.rd_kafka_destroy(p.rk);
    expect(host.stored()).toEqual(['a']);
  });

  test('does not wait inside a transaction', () => {
    const p = makeProducer({ ...makeHost().brokers, ...ENDLESS, 'transactional.id': 'id' });
    expect(k.rd_kafka_init_transactions(p.rk, -1) ?? k.rd_kafka_begin_transaction(p.rk)).toBeNull();
    p.sendTo('missing', 'a');
    k.rd_kafka_destroy(p.rk);
    expect(warnings(p)).toEqual([expect.stringContaining('not committed')]);
  });

  test("of the owner takes a worker's waiting sends, and no newer one", async () => {
    const host = makeHost();
    const p = makeProducer({ ...host.brokers, ...SMALL_QUEUE, ...ENDLESS });
    p.send('a');
    const worker = startWorker(async (token, post) => {
      const rk = k.rd_kafka_attach(token, null);
      const send = (text) =>
        k.rd_kafka_producev_async(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_VALUE(text, -1));
      const waiting = send('b');
      post();
      await waiting;
      post(await send('c').catch(({ code }) => code));
    }, k.rd_kafka_share(p.rk));
    await once(worker, 'message');
    k.rd_kafka_destroy(p.rk);
    expect(await once(worker, 'message')).toEqual([k.RD_KAFKA_RESP_ERR__DESTROY]);
    expect(host.stored()).toEqual(['a', 'b']);
  });
});

describe('the process', () => {
  test.each([
    ['process.exit()', 7],
    ['an uncaught exception', 1],
    ['an uncaught exception in a timer', 1],
    ['an unhandled rejection', 1],
    ['process.exit() in a callback', 7],
  ])('sends its queue, waiting sends and stream after %s', async (how, code) => {
    const host = makeHost();
    const { status, stderr } = await runProcess(
      ({ how, properties }) => {
        const sendAndEnd = () => {
          const exitsInCallback = how === 'process.exit() in a callback';
          const p = makeProducer(properties, {
            onReport: () => exitsInCallback && process.exit(7),
          });
          const stream = k.rd_kafka_writable(p.rkt);
          p.send('a');
          p.sendAsync('b');
          for (const text of 'cd') stream.write(text);
          process.on('exit', () => p.send('e'));
          if (how === 'process.exit()') process.exit(7);
          if (exitsInCallback) p.flush();
          throw new Error('uncaught');
        };
        if (how === 'an uncaught exception in a timer') setTimeout(sendAndEnd);
        else if (how === 'an unhandled rejection') Promise.resolve().then(sendAndEnd);
        else sendAndEnd();
      },
      { how, properties: { ...host.brokers, ...SMALL_QUEUE } },
    );
    // Deno runs no `exit` listener after an uncaught error.
    const sent = process.versions.deno && code === 1 ? 'abcd' : 'abcde';
    expect([status, host.stored()]).toEqual([code, [...sent]]);
    expect(stderr).not.toContain('TERMINATE');
  });

  test.each([
    'uncaughtException',
    'unhandledRejection',
    ...(process.versions.deno ? ['error', 'unhandledrejection'] : []),
  ])('keeps its producer open after a listener for %s has handled an error', async (event) => {
    const host = makeHost();
    const { status } = await runProcess(
      ({ event, properties }) => {
        const p = makeProducer(properties);
        const sendLater = () => setTimeout(() => p.sendAsync('after'));
        if (/[A-Z]/.test(event)) process.on(event, sendLater);
        else globalThis.addEventListener(event, (one) => (one.preventDefault(), sendLater()));
        const fail = () => {
          throw new Error('handled');
        };
        if (/rejection/i.test(event)) Promise.resolve().then(fail);
        else setTimeout(fail);
      },
      { event, properties: host.brokers },
    );
    expect([status, host.stored()]).toEqual([0, ['after']]);
  });

  test('drains its producers together, so a stuck one does not hold up the next', async () => {
    const host = makeHost();
    const exited = runProcess(
      (properties) => {
        makeProducer(properties).sendTo('missing', 'stuck');
        makeProducer(properties).send('a');
        process.exit();
      },
      { ...host.brokers, ...LINGERING, ...ENDLESS },
    );
    blockUntil(() => host.stored().length === 1);
    k.rd_kafka_mock_broker_set_down(host.cluster, -1);
    expect((await exited).stderr).toMatch(/with 1 message.*"missing"/);
  });
});

describe('a worker', () => {
  test('that owns a producer sends its queue when it is terminated', async () => {
    const host = makeHost();
    const worker = startWorker((properties, post) => (makeProducer(properties).send('a'), post()), {
      ...host.brokers,
      ...LINGERING,
    });
    await once(worker, 'message');
    await worker.terminate();
    expect(host.stored()).toEqual(['a']);
  });

  test('that is attached queues its waiting sends when it exits', async () => {
    const p = makeProducer(SMALL_QUEUE);
    p.send('a');
    const worker = startWorker((token) => {
      const rk = k.rd_kafka_attach(token, null);
      k.rd_kafka_producev_async(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_VALUE('b', -1));
      process.exit();
    }, k.rd_kafka_share(p.rk));
    await once(worker, 'exit');
    p.flush();
    expect(p.stored()).toEqual(['a', 'b']);
  });
});

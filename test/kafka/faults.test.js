// Three nodes that crash, freeze and lose replies. CHAOS_MESSAGES=1000000 runs the long form.
const { randomUUID } = require('node:crypto');
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { needsZooKeeper } = require('../../out/test/support/real-kafka/releases');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { start } = require('../cli/command');
const { audit, outcomes } = require('../support/audit');
const { createTopic, readSettled, release, testIf, testOnKafka } = require('../support/kafka');
const { INTERFACES } = require('../support/interfaces');
const { producersWith } = require('../support/producer');
const { startProxiedCluster } = require('../support/proxy');
const { expectRollingRestartIsHarmless } = require('../support/rolling-restart');
const { expectKillsAreHarmless } = require('../support/spool-on-kafka');
const { topicAdminOf } = require('../support/topic-admin');
const { abort, beginWith, commit, init, PROTOCOLS } = require('../support/transactions');

const MESSAGES = Number(process.env.CHAOS_MESSAGES ?? 100_000);
const ROUNDS = Math.ceil(MESSAGES / 250_000);
const KILLS = Number(process.env.SPOOL_KILLS ?? 15);
const RESTART_ROUNDS = Number(process.env.ROLLING_RESTARTS ?? 1);
const PARTITIONS = 6;
const BURST = 50;
const CUT_EVERY_REQUESTS = 97;

let cluster, proxy;
const newProducer = producersWith();

beforeAll(async () => ({ cluster, proxy } = await startProxiedCluster()));
afterEach(() => (proxy.decide = () => undefined));
afterAll(async () => {
  proxy?.close();
  await cluster?.stop();
});

async function leadersLeave(node, topic) {
  await waitUntil(`node ${node.id} leads no partition`, async () =>
    (await cluster.admin.partitions(topic)).every(({ leader }) => ![node.id, -1].includes(leader)),
  );
}

const FAULTS = {
  async kill(node, topic) {
    await node.kill();
    await leadersLeave(node, topic);
    await node.start();
  },
  // It hands over its partitions first, so the producer is told of the new leaders.
  async restart(node) {
    await node.kill('SIGTERM');
    await node.start();
  },
  // It wakes believing that it still leads, with requests waiting in its sockets.
  async pause(node, topic) {
    node.pause();
    await leadersLeave(node, topic);
    node.resume();
  },
};

// Produces up to `total` messages for as long as the fault lasts, and the rest of them after it.
async function produceDuring(fault, producer, topic, total) {
  let isOver = false;
  const ended = fault.finally(() => (isOver = true));
  ended.catch(() => undefined);
  const { messages, rk } = producer;
  const start = messages.length;
  while (messages.length < total) {
    // Half go at full pace. The pace then falls with what is left, so that some last to the end.
    const share = Math.min(1, (2 * (total - messages.length)) / (total - start));
    const count = Math.min(total - messages.length, isOver ? 10 * BURST : Math.ceil(BURST * share));
    for (let i = 0; i < count; i++) {
      producer.sendTo(topic, `message ${messages.length}`, { key: `${messages.length % 1009}` });
    }
    k.rd_kafka_poll(rk, 0);
    await sleep(5);
  }
  await ended;
}

test(
  `of ${MESSAGES} messages, none is lost, duplicated, reordered or misplaced`,
  async () => {
    const topic = await createTopic({ cluster, partitions: PARTITIONS, replicas: 3 });
    const producer = newProducer({
      'bootstrap.servers': proxy.brokers,
      'queue.buffering.max.messages': 0,
      'linger.ms': 1,
      'batch.num.messages': 200,
    });
    let requests = 0;
    proxy.decide = ({ apiKey }) =>
      apiKey === k.RD_KAFKAP_Produce && ++requests % CUT_EVERY_REQUESTS === 0
        ? 'lose reply'
        : undefined;

    const faults = Array.from({ length: ROUNDS }, () => Object.values(FAULTS)).flat();
    for (const [step, fault] of faults.entries()) {
      const strike = async () => {
        // The fault must find requests in flight.
        const before = proxy.repliesLost;
        await Promise.race([waitUntil('a cut', () => proxy.repliesLost > before), sleep(5000)]);
        await fault(await cluster.leader(topic, step % PARTITIONS), topic);
        await cluster.admin.waitUntilInSync(topic);
      };
      const total = Math.round((MESSAGES * (step + 1)) / faults.length);
      await produceDuring(strike(), producer, topic, total);
    }
    await producer.flushAsync();

    expect(outcomes(producer)).toEqual({ NO_ERROR: MESSAGES });
    const records = await readSettled(topic, { cluster });
    expect(audit(producer, topic, records)).toEqual({});
    expect(records).toHaveLength(MESSAGES);
    expect(proxy.repliesLost).toBeGreaterThan(0);
    if (process.env.CHAOS_MESSAGES) {
      console.log(`${faults.length} faults, ${requests} requests, ${proxy.repliesLost} cuts`);
    }
  },
  ROUNDS * 450_000,
);

// After a clean restart, a broker recognises only the last batch of each producer.
test('five batches whose replies a restart has swallowed are stored once, and reported so', async () => {
  const topic = await createTopic({ cluster, partitions: 1, replicas: 1 });
  const leader = await cluster.leader(topic, 0);
  const facilities = [];
  const producer = newProducer(
    { 'bootstrap.servers': proxy.brokers, 'batch.num.messages': 1, debug: 'eos' },
    (conf) =>
      k.rd_kafka_conf_set_log_cb(conf, (_rk, _level, facility) => facilities.push(facility)),
  );
  producer.sendTo(topic, 'first');
  await producer.flushAsync();

  proxy.decide = ({ apiKey }) => (apiKey === k.RD_KAFKAP_Produce ? 'withhold reply' : undefined);
  for (let i = 0; i < 5; i++) producer.sendTo(topic, `in flight ${i}`);
  await waitUntil(
    'all are stored',
    async () => (await readSettled(topic, { cluster })).length === 6,
  );
  await leader.kill('SIGTERM');
  proxy.decide = () => undefined;
  await leader.start();
  await producer.flushAsync();

  expect(outcomes(producer)).toEqual({ NO_ERROR: 6 });
  const records = await readSettled(topic, { cluster });
  expect(audit(producer, topic, records)).toEqual({});
  expect(records).toHaveLength(6);
  expect(facilities.filter((facility) => facility === 'PROOF')).toHaveLength(4);
});

describe('with default settings, and every 20th reply lost', () => {
  const KEYS = 60;
  const PER_TURN = 20;
  const REPLIES_TO_LOSE = 3;

  const SENDERS = {
    async 'the C API'(topic, conf) {
      const producer = newProducer(conf);
      return {
        send: (key, value) => producer.sendTo(topic, value, { key }),
        close: () => producer.flushAsync(),
      };
    },
    ...INTERFACES,
    async 'the command'(topic, conf) {
      const child = start(['-P', '-b', conf['bootstrap.servers'], '-t', topic, '-K', ':']);
      return {
        send: (key, value) => child.stdin.write(`${key}:${value}\n`),
        async close() {
          child.stdin.end();
          expect(await child.ended).toMatchObject({ status: 0 });
        },
      };
    },
  };

  test.each(Object.keys(SENDERS))('%s stores each message once, in key order', async (name) => {
    const topic = await createTopic({ cluster, partitions: PARTITIONS, replicas: 3 });
    let requests = 0;
    proxy.decide = ({ apiKey }) =>
      apiKey === k.RD_KAFKAP_Produce && ++requests % 20 === 0 ? 'lose reply' : undefined;
    const sender = await SENDERS[name](topic, { 'bootstrap.servers': proxy.brokers, log_level: 0 });
    const sends = [];
    for (const enough = proxy.repliesLost + REPLIES_TO_LOSE; proxy.repliesLost < enough;) {
      for (let i = 0; i < PER_TURN; i++)
        sends.push(sender.send(`${sends.length % KEYS} is the key`, `${sends.length}`));
      await sleep(10);
    }
    await Promise.all([...sends, sender.close()]);

    const byKey = () => Array.from({ length: KEYS }, () => []);
    const [sent, stored] = [byKey(), byKey()];
    for (const number of sends.keys()) sent[number % KEYS].push(number);
    for (const { key, value } of await readSettled(topic, { cluster }))
      stored[parseInt(key)].push(Number(value));
    expect(stored).toEqual(sent);
  });
});

test(`a producer with a spool is killed ${KILLS} times, and each message arrives once, in order`, async () => {
  const summary = await expectKillsAreHarmless({ cluster, proxy }, { kills: KILLS });
  if (process.env.SPOOL_KILLS) console.log(summary);
});

test(
  'a rolling restart of four workers that share a directory loses and repeats nothing',
  async () => {
    const summary = await expectRollingRestartIsHarmless({ cluster, proxy }, RESTART_ROUNDS);
    if (process.env.ROLLING_RESTARTS) console.log(summary);
  },
  300_000 + RESTART_ROUNDS * 60_000,
);

describe.each(PROTOCOLS)('transactions in %s', (_, level) => {
  let topic, producer;

  beforeAll(() => cluster.admin.setTransactionVersion(level));
  beforeEach(async () => {
    topic = await createTopic({ cluster, partitions: 3 });
    producer = newProducer({
      'bootstrap.servers': proxy.brokers,
      'transactional.id': randomUUID(),
      'transaction.timeout.ms': 300_000,
    });
    expect(await init(producer)).toBe('ok');
  });

  async function expectCommitted(...values) {
    const records = await readSettled(topic, { cluster });
    expect(records.map(({ value }) => String(value)).sort()).toEqual(values.sort());
  }

  test('a commit whose reply is lost is stored once, apart from the next transaction', async () => {
    const lost = proxy.next(k.RD_KAFKAP_EndTxn, 'lose reply');
    beginWith(producer, topic, 'a', 'b', 'c');
    expect(await commit(producer)).toBe('ok');
    const { version } = await lost;
    if (release.isAtLeast('4.0')) expect(version).toBe(level === 2 ? 5 : 4);
    beginWith(producer, topic, 'aborted');
    await producer.flushAsync();
    expect(await abort(producer)).toBe('ok');

    await expectCommitted('a', 'b', 'c');
  });

  test('a batch whose reply is lost is stored once', async () => {
    const lost = proxy.next(k.RD_KAFKAP_Produce, 'lose reply');
    beginWith(producer, topic, 'a', 'b', 'c');
    expect(await commit(producer)).toBe('ok');
    await lost;

    await expectCommitted('a', 'b', 'c');
  });

  // Only a new epoch stops these two, and older brokers give none.
  testOnKafka('2.5')('an abort that arrives late does not tear the next transaction', async () => {
    const late = proxy.next(k.RD_KAFKAP_EndTxn, 'lose request');
    beginWith(producer, topic, 'aborted');
    await producer.flushAsync();
    expect(await abort(producer)).toBe('ok');

    beginWith(producer, topic, 'a', 'b');
    await producer.flushAsync();
    await proxy.replay(await late);
    producer.sendTo(topic, 'c', { partition: 2 });
    expect(await commit(producer)).toBe('ok');

    await expectCommitted('a', 'b', 'c');
  });

  testOnKafka('2.5')('a batch that arrives late does not join the next transaction', async () => {
    const lost = [];
    proxy.decide = (request) => {
      if (request.apiKey !== k.RD_KAFKAP_Produce) return undefined;
      lost.push(request);
      return 'lose request';
    };
    beginWith(producer, topic, 'aborted');
    await waitUntil('the batch is lost', () => lost.length > 0);
    expect(await abort(producer)).toBe('ok');
    proxy.decide = () => undefined;

    beginWith(producer, topic, 'a', 'b');
    await producer.flushAsync();
    await proxy.replay(lost[0]);
    expect(await commit(producer)).toBe('ok');

    await expectCommitted('a', 'b');
  });

  test('a commit survives the death of its coordinator', async () => {
    await cluster.admin.waitUntilInSync('__transaction_state');
    beginWith(producer, topic, 'a', 'b', 'c');
    await producer.flushAsync();
    // Until the node is dead, no reply to the commit gets through.
    let coordinator;
    proxy.decide = ({ apiKey, node }) => {
      if (apiKey !== k.RD_KAFKAP_EndTxn || (coordinator && node !== coordinator)) return undefined;
      coordinator = node;
      return 'lose reply';
    };
    expect(await commit(producer, 0)).toBe('_TIMED_OUT retriable');
    await waitUntil('the commit is sent', () => coordinator !== undefined);
    await coordinator.kill();

    expect(await abort(producer)).toBe('_STATE');
    expect(await commit(producer)).toBe('ok');
    beginWith(producer, topic, 'd', 'e', 'f');
    expect(await commit(producer)).toBe('ok');

    await expectCommitted('a', 'b', 'c', 'd', 'e', 'f');
    await coordinator.start();
  });
});

describe('topic administration', () => {
  const { newTopic, newPartitions, outcomeOf } = topicAdminOf(k);
  const open = () =>
    newProducer({
      'bootstrap.servers': cluster.brokers,
      'enable.idempotence': true,
      'allow.auto.create.topics': false,
      'topic.metadata.propagation.max.ms': 0,
    });
  const create = async ({ rk }, ...topic) =>
    outcomeOf(await k.rd_kafka_CreateTopics_async(rk, [newTopic(...topic)], 1, null));

  test('every new partition takes a message at once, whichever node leads it', async () => {
    const [producer, topic] = [open(), randomUUID()];
    expect(await create(producer, topic, 3, 3)).toEqual(['NO_ERROR']);
    for (const partition of [0, 1, 2]) producer.sendTo(topic, 'a', { partition });
    await k.rd_kafka_CreatePartitions_async(producer.rk, [newPartitions(topic, 6)], 1, null);
    for (const partition of [3, 4, 5]) producer.sendTo(topic, 'a', { partition });
    await producer.flushAsync();
    const records = await readSettled(topic, { cluster });
    expect(records.map(({ partition }) => partition)).toEqual([0, 1, 2, 3, 4, 5]);
  });

  // A KRaft cluster names any broker, which passes the request on.
  testIf(needsZooKeeper(release))('a request outlives the controller', async () => {
    const producer = open();
    const id = await k.rd_kafka_controllerid_async(producer.rk, -1);
    const controller = cluster.nodes.find((node) => node.id === id);
    await controller.kill();
    expect(await create(producer, randomUUID())).toEqual(['NO_ERROR']);
    expect(k.rd_kafka_controllerid(producer.rk, 0)).not.toBe(id);
    await controller.start();
  });
});

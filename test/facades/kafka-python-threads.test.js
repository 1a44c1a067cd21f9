const { once } = require('node:events');
const k = require('rdkafka-shim');
const { IllegalStateError, KafkaProducer } = require('rdkafka-shim/kafka-python');
const { startWorker } = require('../support/elsewhere');
const { mockCluster, NEVER_MS, numbers, TOPIC } = require('./fixture');

const producers = [];
const kept = (producer) => producers[producers.push(producer) - 1];
const attach = (owner) => kept(KafkaProducer.attach(owner.share()));
const ownerFor = ({ address }, options) =>
  kept(new KafkaProducer({ bootstrap_servers: address, conf: { log_level: 0 }, ...options }));

beforeEach(() => jest.spyOn(process, 'emitWarning').mockImplementation(() => {}));
afterEach(async () => {
  await Promise.all(producers.splice(0).map((producer) => producer.close(0)));
  jest.restoreAllMocks();
});

test('each worker learns the offsets of its own records', async () => {
  const mock = mockCluster();
  // The limit makes each thread wait for room that the other frees.
  const owner = ownerFor(mock, { conf: { 'queue.buffering.max.messages': 20, log_level: 0 } });
  const work = async ({ token, name, topic }, post) => {
    const { KafkaProducer } = require('rdkafka-shim/kafka-python');
    const producer = KafkaProducer.attach(token, { value_serializer: (n) => `${name}${n}` });
    const sent = Array.from({ length: 200 }, (_, value) => producer.send(topic, { value }));
    await producer.close();
    post((await Promise.all(sent)).map(({ offset }) => offset));
  };
  const names = ['a', 'b'];
  const workers = names.map((name) =>
    startWorker(work, { token: owner.share(), name, topic: TOPIC }),
  );
  const results = await Promise.all(workers.map((worker) => once(worker, 'message')));
  const stored = mock.stored();
  expect(stored).toHaveLength(400);
  expect(results.map(([offsets]) => offsets.map((offset) => stored[offset]))).toEqual(
    names.map((name) => numbers(200).map((n) => name + n)),
  );
});

test("records share a batch, and the owner's close waits for all of them", async () => {
  const tap = await mockCluster().tap();
  const owner = ownerFor(tap, { linger_ms: NEVER_MS, client_id: 'owner' });
  const sent = [attach(owner), attach(owner)].map((one) => one.send(TOPIC, { value: 'v' }));
  await owner.close();
  expect(await Promise.all(sent)).toMatchObject([{ offset: 0 }, { offset: 1 }]);
  expect(tap.batches()).toMatchObject([{ count: 2, clientId: 'owner' }]);
});

test("a close that runs out of time leaves the other threads' records alone", async () => {
  const mock = mockCluster();
  mock.down();
  const owner = ownerFor(mock);
  const other = attach(owner);
  const [own, abandoned] = [owner, other].map((one) => one.send(TOPIC, { value: 'v' }));
  await other.close(0);
  await expect(abandoned).rejects.toThrow(IllegalStateError);
  await expect(abandoned).rejects.toMatchObject({
    status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
  });
  mock.up();
  expect(await own).toMatchObject({ offset: 0 });
});

test("after the owner's close, nothing is left waiting", async () => {
  const mock = mockCluster();
  mock.down();
  const owner = ownerFor(mock, { buffer_memory: 1 });
  const token = owner.share();
  const other = attach(owner);
  const sent = ['a', 'b'].map((value) => other.send(TOPIC, { value }));
  await owner.close(0);
  for (const each of [...sent, other.send('unopened', { value: 'c' })])
    await expect(each).rejects.toThrow(IllegalStateError);
  await expect(other.partitions_for(TOPIC)).rejects.toThrow(IllegalStateError);
  await other.close();
  expect(() => KafkaProducer.attach(token)).toThrow(IllegalStateError);
  expect(() => owner.share()).toThrow(IllegalStateError);
});

test('misuse is named', () => {
  const owner = ownerFor(mockCluster());
  expect(() => KafkaProducer.attach(owner)).toThrow('token must be');
  expect(() => KafkaProducer.attach(owner.share(), { acks: 0 })).toThrow('"acks"');
});

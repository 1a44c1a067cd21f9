// Only a message, or a topic that the caller holds open, creates a topic.
const k = require('rdkafka-shim');
const { makeProducer, until, WAIT_MS } = require('../support/producer');

const makeRefreshing = () =>
  makeProducer(
    {
      'topic.metadata.refresh.interval.ms': 10,
      'topic.metadata.refresh.fast.interval.ms': 1,
      'retry.backoff.ms': 1,
      'retry.backoff.max.ms': 1,
      'topic.metadata.propagation.max.ms': 1,
    },
    { topic: null },
  );

async function topicsOf({ rk }, all = 1) {
  const metadata = k.cell();
  expect(await k.rd_kafka_metadata_async(rk, all, null, metadata, WAIT_MS)).toBe(0);
  return metadata.value.topics.map(({ topic }) => topic);
}

const remove = ({ rk }, ...names) =>
  k.rd_kafka_DeleteTopics_async(
    rk,
    names.map((name) => k.rd_kafka_DeleteTopic_new(name)),
    names.length,
    null,
  );

test.each([
  ['that a message named', () => {}],
  ['that was also opened and destroyed', (p) => k.rd_kafka_topic_destroy(p.openTopic('job'))],
  [
    'that a destroyed handle held open',
    (p) => {
      const attached = k.rd_kafka_attach(k.rd_kafka_share(p.rk), null);
      k.rd_kafka_topic_new(attached, 'job', null);
      k.rd_kafka_destroy(attached);
    },
  ],
])('a deleted topic %s returns only with the next message', async (_, use) => {
  const p = makeRefreshing();
  expect(await p.deliver('job')).toBe(0);
  use(p);
  p.openTopic('held');
  await remove(p, 'job');
  // Each return of the open topic shows that a refresh has passed.
  for (let round = 0; round < 3; round++) {
    expect(await p.deliver('held')).toBe(0);
    await remove(p, 'held');
    let topics = [];
    await until(
      () => topics.includes('held'),
      async () => (topics = await topicsOf(p)),
    );
  }
  expect(await topicsOf(p, 0)).toContain('job');
  expect(await topicsOf(p)).toEqual(['held']);
  expect(await p.deliver('job')).toBe(0);
});

test('a message that is refused creates no topic', async () => {
  const p = makeProducer({ 'message.max.bytes': 1000 }, { topic: null });
  expect(() => p.sendTo('job', 'a'.repeat(2000))).toThrow('MSG_SIZE_TOO_LARGE');
  expect(await p.deliver('other')).toBe(0);
  expect(await topicsOf(p)).toEqual(['other']);
});

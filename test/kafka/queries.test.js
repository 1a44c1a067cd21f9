const k = require('rdkafka-shim');
const { brokers, createTopic, release } = require('../support/kafka');
const { makeProducer, WAIT_MS } = require('../support/producer');

test('metadata, watermarks and a ping agree with what was created and sent', async () => {
  const topic = await createTopic({ partitions: 3 });
  const { rk, rkt, send, flush } = makeProducer({ 'bootstrap.servers': brokers }, { topic });
  expect(await k.rd_kafka_ping_async(rk, WAIT_MS)).toBe(0);
  for (const text of 'abcde') send(text, { partition: 2 });
  flush();

  const metadata = k.cell();
  expect(k.rd_kafka_metadata(rk, 0, rkt, metadata, WAIT_MS)).toBe(0);
  const [{ id }] = metadata.value.brokers;
  expect(metadata.value.topics[0].partitions).toMatchObject(
    [0, 1, 2].map((index) => ({ id: index, err: 0, leader: id, replicas: [id], isrs: [id] })),
  );
  expect(k.rd_kafka_metadata(rk, 1, null, metadata, WAIT_MS)).toBe(0);
  expect(metadata.value.topics).toContainEqual(
    expect.objectContaining({ topic, partition_cnt: 3 }),
  );
  expect(k.rd_kafka_controllerid(rk, 0)).toBe(id);
  expect(k.rd_kafka_clusterid(rk, 0)).toMatch(release.isKfake ? /^kfake$/ : /^[\w-]{22}$/);

  const [low, high] = [k.cell(), k.cell()];
  const ask = (name, partition) =>
    k.rd_kafka_query_watermark_offsets(rk, name, partition, low, high, WAIT_MS) || [
      low.value,
      high.value,
    ];
  expect([ask(topic, 0), ask(topic, 2)]).toEqual([
    [0, 0],
    [0, 5],
  ]);
  expect(ask(`${topic}-missing`, 0)).toBe(k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
});

const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

function pausedProducer(properties) {
  const producer = makeProducer(properties, { partitions: 2 });
  producer.send('first', { partition: 0 });
  producer.flush();
  const list = k.rd_kafka_topic_partition_list_new(1);
  k.rd_kafka_topic_partition_list_add(list, 'events', 1);
  k.rd_kafka_pause_partitions(producer.rk, list);
  producer.send('held', { partition: 1 });
  return producer;
}

test('a dump shows the queue, the brokers and each partition, and no secret', () => {
  const { rk } = pausedProducer({ 'security.protocol': 'plaintext', 'sasl.password': 'hunter2' });
  let text = '';
  k.rd_kafka_dump({ write: (more) => (text += more) }, rk);
  expect(text).toContain(`${k.rd_kafka_name(rk)}: 1 message(s), 4 byte(s) queued\n`);
  expect(text).toMatch(/^ broker .*\/1: up$/m);
  expect(text).toContain('partition 1: leader 1, 1 message(s), 0 request(s) in flight, paused\n');
  expect(text).not.toContain('hunter2');
});

test("a paused partition's message can be purged, and was never sent", () => {
  const { rk, flush, stored } = pausedProducer();
  k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect(flush().map(({ err }) => err)).toEqual([0, k.RD_KAFKA_RESP_ERR__PURGE_QUEUE]);
  expect(stored(1)).toEqual([]);
});

test('offsets_for_times_async fills the list, and marks what it could not ask', async () => {
  const { rk, cluster } = pausedProducer();
  const search = async (timeout) => {
    const elems = [0, 1].map((partition) => ({ topic: 'events', partition, offset: 1 }));
    const code = await k.rd_kafka_offsets_for_times_async(rk, { cnt: 2, elems }, timeout);
    return [code, elems.map(({ offset, err }) => [offset, err])];
  };
  expect(await search(-1)).toEqual([
    0,
    [
      [0, 0],
      [k.RD_KAFKA_OFFSET_END, 0],
    ],
  ]);
  k.rd_kafka_mock_broker_set_rtt(cluster, 1, 600_000);
  const late = k.RD_KAFKA_RESP_ERR__TIMED_OUT;
  expect(await search(10)).toEqual([
    late,
    [
      [1, late],
      [1, late],
    ],
  ]);
});

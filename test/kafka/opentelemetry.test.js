const k = require('rdkafka-shim');
const { instrument } = require('rdkafka-shim/opentelemetry');
const { brokers, createTopic, readBack } = require('../support/kafka');
const { makeProducer } = require('../support/producer');
const { startTelemetry } = require('../support/telemetry');

const COUNT = 200;
const total = (samples) => samples.reduce((sum, { value }) => sum + value, 0);

test('spans, headers and what Prometheus reads agree with the log', async () => {
  const t = startTelemetry();
  const topic = await createTopic({ partitions: 2, config: { 'max.message.bytes': 200_000 } });
  const p = makeProducer(
    { 'bootstrap.servers': brokers, 'enable.idempotence': true },
    { topic, configure: instrument },
  );
  const send = (name, index) => t.under(name, () => p.sendAsync(name, { partition: index % 2 }));
  await Promise.all(Array.from({ length: COUNT }, (_, index) => send(`request ${index}`, index)));
  await expect(p.sendAsync(Buffer.alloc(300_000), { partition: 0 })).rejects.toMatchObject({
    code: k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
  });

  const records = await readBack(topic);
  expect([records.length, t.sends().length]).toEqual([COUNT, COUNT + 1]);
  for (const record of records) {
    const { span, parent } = t.traceOf(record);
    expect(parent).toBe(record.value.toString());
    expect(span.attributes).toMatchObject({
      'messaging.destination.name': topic,
      'messaging.destination.partition.id': String(record.partition),
      'messaging.kafka.offset': record.offset,
    });
    const { 'server.address': host, 'server.port': port } = span.attributes;
    expect(brokers.split(',')).toContain(`${host}:${port}`);
  }

  const sent = await t.samples('messaging_client_sent_messages_total');
  const rows = sent.map((one) =>
    [one.messaging_destination_partition_id, one.error_type, one.value].join(),
  );
  expect(rows.sort()).toEqual([`0,,${COUNT / 2}`, '0,MSG_SIZE_TOO_LARGE,1', `1,,${COUNT / 2}`]);
  expect(total(await t.samples('messaging_client_operation_duration_count'))).toBe(COUNT + 1);
  const buckets = await t.samples('messaging_client_operation_duration_bucket');
  expect(buckets[0].le).toBe('0.005');
  // Each measurement lies within its span, whose ends are rounded.
  const spanSeconds = total(t.sends().map(({ duration: [s, ns] }) => ({ value: s + ns / 1e9 })));
  const measured = total(await t.samples('messaging_client_operation_duration_sum'));
  expect(measured).toBeGreaterThan(0);
  expect(measured).toBeLessThan(spanSeconds + 0.001);
  expect(await t.samples('rdkafka_shim_queue_messages')).toMatchObject([{ value: 0 }]);
});

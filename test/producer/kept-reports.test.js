// Reports share memory and are parsed on demand, so they must read the same late and in any order.
const k = require('rdkafka-shim');
const { makeProducer, WAIT_MS } = require('../support/producer');

const COUNT = 101;
const ORDERS = {
  forwards: (i) => i,
  backwards: (i) => COUNT - 1 - i,
  'in leaps': (i) => (i * 37 + 50) % COUNT,
};

test.each(Object.keys(ORDERS))('reports that are read %s', (order) => {
  const { rk, rkt, flush } = makeProducer({ 'linger.ms': 60_000 });
  const sent = Array.from({ length: COUNT }, (_, i) => ({
    payload: i % 7 === 0 ? null : Buffer.alloc(i * 3, i),
    key: i % 5 === 0 ? null : Buffer.alloc(i, 'k'),
    time: 1000 + (i % 2 ? i : 2 ** 40),
    header: `h${i}`,
  }));
  for (const [i, { payload, key, time, header }] of sent.entries()) {
    k.rd_kafka_producev(
      rk,
      k.RD_KAFKA_V_RKT(rkt),
      k.RD_KAFKA_V_MSGFLAGS(i % 3 ? k.RD_KAFKA_MSG_F_COPY : 0),
      k.RD_KAFKA_V_VALUE(payload, -1),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_TIMESTAMP(time),
      k.RD_KAFKA_V_HEADER('name', header, -1),
    );
  }
  const reports = flush();
  const read = [];
  for (const index of sent.map((_, i) => ORDERS[order](i))) {
    const message = reports[index];
    const [headers, value] = [k.cell(), k.cell()];
    k.rd_kafka_message_headers(message, headers);
    k.rd_kafka_header_get_last(headers.value, 'name', value, null);
    const { payload, key } = message;
    const time = k.rd_kafka_message_timestamp(message);
    read[index] = { payload, key, time, header: value.value.toString() };
  }
  expect(read).toEqual(sent);
});

test('small reports that are kept stay as they were, whatever is done with their neighbours', () => {
  const { send, flush } = makeProducer({ 'linger.ms': 0 });
  const sent = Array.from({ length: 150 }, (_, i) => Buffer.alloc(i % 50 === 49 ? 20_000 : i, i));
  for (const payload of sent) {
    send(payload);
    flush();
  }
  const reports = flush();
  const { port1, port2 } = new MessageChannel();
  try {
    port1.postMessage(null, [reports[1].payload.buffer]);
  } catch (error) {
    // Node 20 ignores the request, and later versions refuse it.
    expect(error.name).toBe('DataCloneError');
  }
  port2.close();
  expect(reports.findIndex(({ payload }, i) => !payload.equals(sent[i]))).toBe(-1);
  expect(reports).toHaveLength(sent.length);
});

test("transferring a large report's payload leaves the other reports whole", async () => {
  const onReport = ({ payload }) => {
    try {
      structuredClone(payload, { transfer: [payload.buffer] });
    } catch (error) {
      // Deno throws the second.
      expect(['DataCloneError', 'TypeError']).toContain(error.name);
    }
  };
  const { rk, sendAsync } = makeProducer({ 'linger.ms': 60_000 }, { onReport });
  const sent = Array.from({ length: 10 }, (_, i) =>
    sendAsync(Buffer.alloc(50_000, i), { opaque: i }),
  );
  expect(await k.rd_kafka_flush_async(rk, WAIT_MS)).toBe(0);
  const seen = (await Promise.all(sent)).map(({ _private, payload }) => [_private, payload.at(-1)]);
  expect(seen).toEqual(sent.map((_, i) => [i, i]));
});

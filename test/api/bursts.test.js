// In a burst, small messages reach the core without a native call. Nothing may tell the difference.
const k = require('rdkafka-shim');
const { addon } = require('../../dist/native');
const { blockUntil, makeProducer } = require('../support/producer');

const COPY = k.RD_KAFKA_MSG_F_COPY;
const UA = k.RD_KAFKA_PARTITION_UA;
const RING_BYTES = 2 << 20;
const TEN_BYTES = Buffer.from('0123456789');

// One whose topic is known, and whose code has been through a burst.
function warmProducer(properties, options) {
  const producer = makeProducer(properties, options);
  for (let i = 0; i < 2; i++) {
    producer.send('warm', { partition: 0 });
    producer.flush().length = 0;
  }
  return producer;
}

// Sends until a message has gone by the lane and left it open, as it soon does on any machine.
function burstUntilLeased({ rk, rkt }) {
  const { ints } = require('../../dist/api/handle').clientOf('test', rk).lane;
  let sent = 0;
  const isLeased = () => ints[0] > RING_BYTES;
  blockUntil(isLeased, () => {
    if (k.rd_kafka_produce(rkt, 0, COPY, TEN_BYTES, -1, null, 0, sent) === 0) sent++;
    else k.rd_kafka_poll(rk, 1);
  });
  return sent;
}

test('every kind of small message arrives whole, in order, with its opaque', () => {
  const { rk, rkt, flush, records } = warmProducer({}, { partitions: 3 });
  const bytes = Uint8Array.from({ length: 5000 }, (_, i) => i * 7);
  const fields = [
    [null, 0],
    ['', -1],
    ['ascii', -1],
    ['é€😀', -1],
    ['\ud800 lone', -1],
    ['€'.repeat(300), -1],
    [bytes.subarray(0, 0), -1],
    [bytes.subarray(3, 11), -1],
    [bytes.subarray(5, 105), -1],
    [bytes, 40],
    [bytes, 300],
  ];
  const hex = (data) => data && Buffer.from(data).toString('hex');
  const expected = ([data, size]) =>
    data === null ? null : hex(size < 0 ? Buffer.from(data) : data.subarray(0, size)) || '';
  const sent = Array.from({ length: 12_000 }, (_, i) => ({
    value: i % 1000 === 999 ? [bytes, -1] : fields[i % fields.length],
    key: fields[Math.floor(i / 11) % fields.length],
    opaque: [i, null, undefined, { i }, i + 0.5][i % 5],
    flags: i % 7 === 0 ? 0 : COPY,
    header: i % 13 === 0 ? `h${i}` : null,
  }));
  let refused = 0;
  for (const { value, key, opaque, flags, header } of sent) {
    const code = header
      ? k.rd_kafka_producev(
          rk,
          k.RD_KAFKA_V_RKT(rkt),
          k.RD_KAFKA_V_PARTITION(2),
          k.RD_KAFKA_V_VALUE(value[0], value[1]),
          k.RD_KAFKA_V_KEY(key[0], key[1]),
          k.RD_KAFKA_V_HEADER('name', header, -1),
          k.RD_KAFKA_V_OPAQUE(opaque),
        )
      : k.rd_kafka_produce(rkt, 2, flags, value[0], value[1], key[0], key[1], opaque);
    if (code !== 0) refused++;
  }
  expect(refused).toBe(0);

  const reports = flush();
  const wanted = sent.map(({ value, key }) => `${expected(value)} ${expected(key)}`);
  const shown = ({ payload, key }) => `${hex(payload)} ${hex(key)}`;
  expect(records(2).map(shown)).toEqual(wanted);
  expect(reports.map(shown)).toEqual(wanted);
  expect(reports.filter((m, i) => m._private !== sent[i].opaque || m.offset !== i)).toEqual([]);
  expect(records(2).map(({ headers }) => headers[0]?.value.toString() ?? null)).toEqual(
    sent.map(({ header }) => header),
  );
});

test('keys are placed as they are one at a time', () => {
  const { rkt, flush } = warmProducer({}, { partitions: 7 });
  const keys = Array.from({ length: 10_000 }, (_, i) => Buffer.from(`key ${i}`));
  for (const [i, key] of keys.entries()) k.rd_kafka_produce(rkt, UA, COPY, null, 0, key, -1, i);
  const placeOf = (key) => addon.hashKey('consistent', key, 7);
  expect(flush().filter((m) => m.partition === placeOf(keys[m._private]))).toHaveLength(10_000);
});

test.each([
  ['queue.buffering.max.messages', 30_001, 30_001],
  ['queue.buffering.max.kbytes', 300, 30_720],
])('%s holds to the message', (name, limit, room) => {
  const { rk, rkt, flush } = warmProducer({ [name]: limit });
  let accepted = 0;
  while (accepted <= room && !k.rd_kafka_produce(rkt, 0, COPY, TEN_BYTES, -1, null, 0, null)) {
    accepted++;
  }
  expect([accepted, k.errno()]).toEqual([room, k.ENOBUFS]);
  expect(k.rd_kafka_outq_len(rk)).toBeGreaterThanOrEqual(room);
  expect(flush()).toHaveLength(room);
});

test('the end of a burst is sent with no further call', () => {
  const producer = warmProducer();
  const sent = burstUntilLeased(producer);
  blockUntil(() => producer.records().at(-1).offset === sent + 1);
  expect(producer.flush()).toHaveLength(sent);
});

test('a refusal in a burst is immediate', () => {
  const producer = warmProducer({ 'enable.idempotence': true });
  const send = (partition) => [producer.send(TEN_BYTES, { partition, opaque: 0 }), k.errno()];
  let sent = burstUntilLeased(producer);
  expect(send(1)).toEqual([-1, k.ESRCH]);
  sent += burstUntilLeased(producer);
  k.rd_kafka_test_fatal_error(producer.rk, k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER, 'x');
  expect(send(0)).toEqual([-1, k.ECANCELED]);
  expect(producer.flush()).toHaveLength(sent);
});

test('a commit takes the whole burst, and nothing after it', () => {
  const producer = makeProducer({ 'transactional.id': 'bursts' });
  const { rk } = producer;
  expect(k.rd_kafka_init_transactions(rk, 30_000)).toBeNull();
  expect(k.rd_kafka_begin_transaction(rk)).toBeNull();
  const sent = burstUntilLeased(producer);
  expect(k.rd_kafka_commit_transaction(rk, 30_000)).toBeNull();
  expect([producer.send(TEN_BYTES, { opaque: 0 }), k.errno()]).toEqual([-1, k.ENOEXEC]);
  expect(producer.reports.filter((m) => m.err === 0)).toHaveLength(sent);
  expect(producer.records().at(-1).offset).toBe(sent - 1);
});

test('destroy counts the whole burst as undelivered', () => {
  const producer = warmProducer({
    'linger.ms': 60_000,
    'queue.buffering.max.messages': 10_000_000,
  });
  const sent = burstUntilLeased(producer);
  k.rd_kafka_destroy(producer.rk);
  expect(producer.logs.at(-1).text).toContain(`with ${sent} message(s)`);
});

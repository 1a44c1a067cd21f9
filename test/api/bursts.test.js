// In a burst, small messages reach the core without a native call. Nothing may tell the difference.
const k = require('rdkafka-shim');
const { addon } = require('../../dist/internals');
const { blockUntil, makeProducer } = require('../support/producer');
const { spyOnRings } = require('../support/rings');

const COPY = k.RD_KAFKA_MSG_F_COPY;
const UA = k.RD_KAFKA_PARTITION_UA;
const RING_BYTES = 8 << 20;
const TEN_BYTES = Buffer.from('0123456789');

const bytesOf = (length) => Uint8Array.from({ length }, (_, i) => i * 7);
const hexOf = (data) => Buffer.from(data).toString('hex');

const rings = spyOnRings();

// One whose topic is known, and whose code has been through a burst.
function warmProducer(properties, options) {
  const producer = makeProducer(properties, options);
  for (let i = 0; i < 2; i++) {
    producer.send('warm', { partition: 0 });
    producer.flush().length = 0;
  }
  return producer;
}

// Sends until a message has been accepted under a lease, as one soon is on any machine.
function burstUntilLeased({ rk, rkt }) {
  let sent = 0;
  const isLeased = () => rings.isLeased(rk) && rings.written(rk) > 0;
  blockUntil(isLeased, () => {
    if (k.rd_kafka_produce(rkt, 0, COPY, TEN_BYTES, -1, null, 0, sent) === 0) sent++;
    else k.rd_kafka_poll(rk, 1);
  });
  return sent;
}

test('every kind of small message arrives whole, in order, with its opaque', () => {
  const { rk, rkt, flush, records } = warmProducer({}, { partitions: 3 });
  const bytes = bytesOf(5000);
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
  const hex = (data) => data && hexOf(data);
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

test('a lease covers several topics, object opaques, held payloads, headers and timestamps', () => {
  const { rk, flush } = warmProducer();
  let sent = 0;
  blockUntil(
    () => rings.written(rk) >= 16,
    () => {
      const fields = [
        k.RD_KAFKA_V_TOPIC(`topic-${sent % 8}`),
        k.RD_KAFKA_V_VALUE(TEN_BYTES, -1),
        k.RD_KAFKA_V_HEADER('trace', 'id', -1),
        k.RD_KAFKA_V_TIMESTAMP(1000 + sent),
        k.RD_KAFKA_V_OPAQUE({ sent }),
      ];
      if (k.rd_kafka_producev(rk, ...fields) === 0) sent++;
      else k.rd_kafka_poll(rk, 1);
    },
  );
  const isTrue = (report) =>
    k.rd_kafka_topic_name(report.rkt) === `topic-${report._private.sent % 8}` &&
    k.rd_kafka_message_timestamp(report) === 1000 + report._private.sent &&
    report.payload === TEN_BYTES;
  expect(flush().filter(isTrue).length).toBe(sent);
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

test.each([0, 1, 5])('at linger.ms=%d, the end of a burst is sent with no further call', (ms) => {
  const producer = warmProducer({ 'linger.ms': ms });
  const sent = burstUntilLeased(producer);
  blockUntil(() => producer.records().at(-1).offset === sent + 1);
  expect(producer.flush()).toHaveLength(sent);
});

test('with a short linger, a lease ends as soon as the synchronous code does', async () => {
  const producer = warmProducer({ 'linger.ms': 0 });
  for (let round = 0; round < 2; round++) {
    burstUntilLeased(producer);
    await null;
    await null;
    expect(rings.isLeased(producer.rk)).toBe(false);
  }
});

test('a handle may be destroyed before its lease is handed back', async () => {
  const producer = warmProducer({ 'linger.ms': 0, log_level: 0 });
  burstUntilLeased(producer);
  k.rd_kafka_destroy(producer.rk);
  await new Promise(setImmediate);
  expect(rings.isLeased(producer.rk)).toBe(false);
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

test('destroy with no drain counts the whole burst as undelivered', () => {
  const producer = warmProducer({
    'queue.drain.timeout.ms': 0,
    'linger.ms': 60_000,
    'queue.buffering.max.messages': 10_000_000,
  });
  const sent = burstUntilLeased(producer);
  k.rd_kafka_destroy(producer.rk);
  expect(producer.logs.at(-1).text).toContain(`with ${sent} message(s)`);
});

test('headers arrive whole, whether or not their names repeat', () => {
  const { rk, rkt, flush, records } = warmProducer();
  const names = ['', 'a', 'abc', 'abcd', 'trace', 'é', 'n'.repeat(24), 'n'.repeat(25)];
  // The length of the fifth takes more bytes than its count of characters suggests.
  const texts = [null, '', 'é', 'v'.repeat(70), 'é'.repeat(40), 'v'.repeat(63)];
  const values = [...texts, ...[0, 3, 7, 8, 9, 24, 25, 63, 64].map(bytesOf)];
  const sent = Array.from({ length: 6000 }, (_, i) =>
    Array.from({ length: i % 101 === 0 ? 20 : i % 4 }, (_, at) => [
      names[(Math.floor(i / 9) + at) % names.length],
      values[(i + at) % values.length],
    ]),
  );
  for (const headers of sent) {
    const fields = headers.map(([name, value]) => k.RD_KAFKA_V_HEADER(name, value, -1));
    k.rd_kafka_producev(rk, k.RD_KAFKA_V_RKT(rkt), ...fields, k.RD_KAFKA_V_MSGFLAGS(COPY));
  }
  flush();
  const shown = (headers) =>
    headers.map(([name, value]) => `${name}=${value === null ? '-' : hexOf(value)}`).join();
  const stored = records().map(({ headers }) => headers.map(({ name, value }) => [name, value]));
  expect(stored.slice(2).map(shown)).toEqual(sent.map(shown));
});

test('a header arrives whole while its value repeats, and once it has changed', () => {
  const { sendTo, flush, records } = warmProducer();
  const texts = ['', 'a', 'b', 'é', 'abc', 'v'.repeat(31), 'w'.repeat(31), 'v'.repeat(32)];
  const values = [...texts, null, Buffer.from('abc')];
  const sent = [];
  for (const name of ['source', 'n'.repeat(31), 'n'.repeat(32), 'é']) {
    for (const first of values) {
      for (const second of values) {
        sent.push(['other', 'x'], ...[first, first, second, first].map((value) => [name, value]));
      }
    }
  }
  const after = { name: 'after', value: 'it' };
  for (const [name, value] of sent) sendTo('events', 'v', { headers: [{ name, value }, after] });
  flush();
  const shown = ({ name, value }) => `${name}=${value === null ? '-' : hexOf(value)}`;
  expect(
    records()
      .slice(2)
      .map(({ headers }) => headers.map(shown)),
  ).toEqual(sent.map(([name, value]) => [{ name, value }, after].map(shown)));
});

test('short text arrives as UTF-8, wherever it has a character beyond ASCII', () => {
  const { rkt, flush, records } = warmProducer();
  const sent = [];
  for (const unit of ['\x7f', '\x80', '\u0100', '\u0141', '\u8000', '\ud800']) {
    for (let length = 1; length <= 18; length++) {
      for (let at = 0; at < length; at++)
        sent.push(`${'abcdefghijklmnopqr'.slice(0, at)}${unit}`.padEnd(length, '123'));
    }
  }
  for (const text of sent) k.rd_kafka_produce(rkt, 0, COPY, text, -1, text, -1, null);
  flush();
  expect(
    records()
      .slice(2)
      .map(({ payload, key }) => [hexOf(payload), hexOf(key)]),
  ).toEqual(sent.map((text) => [hexOf(text), hexOf(text)]));
});

test('reports give back their opaques without looking into them', () => {
  const given = [];
  const configure = (conf) =>
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => given.push(report._private));
  const { rkt, flush } = makeProducer({}, { configure });
  const traps = jest.fn();
  const { proxy: revoked, revoke } = Proxy.revocable(() => {}, {});
  revoke();
  const opaques = [new Proxy({}, new Proxy({}, { get: traps })), revoked, 'text', 1n];
  for (const opaque of opaques) k.rd_kafka_produce(rkt, 0, COPY, 'v', -1, null, 0, opaque);
  flush();
  expect(given.map((opaque) => opaques.indexOf(opaque))).toEqual([0, 1, 2, 3]);
  expect(traps).not.toHaveBeenCalled();
});

test('a long burst arrives whole, and never has more unreported than the queue allows', () => {
  const LIMIT = 5000;
  const { rk, rkt, reports, flush } = warmProducer({ 'queue.buffering.max.messages': LIMIT });
  const sizeOf = (i) => 1 + ((i * 31) % 400);
  const bytes = bytesOf(1000);
  let mostUnreported = 0;
  for (let i = 0; i < 60_000;) {
    const from = bytes.subarray(i % 256);
    if (k.rd_kafka_produce(rkt, 0, COPY, from, sizeOf(i), null, 0, i) === 0) i++;
    else k.rd_kafka_poll(rk, 10);
    mostUnreported = Math.max(mostUnreported, i - reports.length);
    if (i % 1000 === 0) k.rd_kafka_poll(rk, 0);
  }
  const isWrong = ({ _private, offset, payload }, i) =>
    _private !== i ||
    offset !== i + 2 ||
    !payload.equals(bytes.subarray(i % 256, (i % 256) + sizeOf(i)));
  expect(flush()).toHaveLength(60_000);
  expect(reports.findIndex(isWrong)).toBe(-1);
  expect(mostUnreported).toBeLessThanOrEqual(LIMIT);
});

test('a failure that the broker brings about is reported for all that was accepted', () => {
  const producer = makeProducer({ 'transactional.id': 'bursts' });
  const { rk, rkt, cluster, reports } = producer;
  expect(k.rd_kafka_init_transactions(rk, 30_000)).toBeNull();
  expect(k.rd_kafka_begin_transaction(rk)).toBeNull();
  let sent = burstUntilLeased(producer);
  const errors = [k.RD_KAFKA_RESP_ERR_INVALID_RECORD];
  k.rd_kafka_mock_push_request_errors_array(cluster, k.RD_KAFKAP_Produce, 1, errors);
  let seen = 0;
  for (let hasFailed = false; ; k.rd_kafka_poll(rk, 0)) {
    for (; seen < reports.length; seen++) hasFailed ||= reports[seen].err !== 0;
    if (k.rd_kafka_produce(rkt, 0, COPY, TEN_BYTES, -1, null, 0, sent) === 0) sent++;
    else if (k.errno() === k.ENOEXEC) break;
    if (hasFailed) throw new Error('A message was accepted after a failure had been reported');
  }
  expect(k.rd_kafka_abort_transaction(rk, 30_000)).toBeNull();
  expect([reports.length, new Set(reports.map((m) => m._private)).size]).toEqual([sent, sent]);
});

test('an array that lies about its length harms no other message', () => {
  class Liar extends Uint8Array {
    get length() {
      return 100;
    }
  }
  const producer = warmProducer();
  let sent = burstUntilLeased(producer);
  expect([producer.send(new Liar(20), { opaque: -1 }), k.errno()]).toEqual([-1, k.EINVAL]);
  sent += burstUntilLeased(producer);
  expect(producer.send(new Liar(2 * RING_BYTES).fill(7), { opaque: -1 })).toBe(0);
  const payloads = producer.flush().map(({ payload }) => payload);
  expect(payloads.pop()).toEqual(Buffer.alloc(100, 7));
  expect(payloads.filter((payload) => payload.equals(TEN_BYTES))).toHaveLength(sent);
});

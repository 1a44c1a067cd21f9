// Several producers on one directory.
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { addon } = require('../../dist/internals');
const { numbers, TOPIC } = require('../facades/fixture');
const { makeCertificates } = require('../support/certificates');
const { confWith } = require('../support/conf');
const { runProcess, startWorker } = require('../support/elsewhere');
const { INTERFACES } = require('../support/interfaces');
const { blockUntil, makeProducer, textOf, until } = require('../support/producer');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const TWO = { 'queue.spool.max.producers': 2 };
const QUICK = { 'reconnect.backoff.max.ms': 100, 'retry.backoff.max.ms': 100 };

const partOf = (spool, index) => path.join(spool.directory, `part-${index}`);
const inPart = (spool, index) => ({ 'queue.spool.directory': partOf(spool, index) });
const hasAdopted = (p, index = 1) => logOf(p).includes(`Adopted part ${index} of the spool: Send`);

function spoolWithOrphan(values, properties = {}, clusterOptions = {}) {
  const spool = makeSpool({ ...QUICK, ...properties }, clusterOptions);
  spool.leave(values, inPart(spool, 1));
  return spool;
}

describe('taking a part', () => {
  test('each producer has its own part and size limit, and one more gets EBUSY', () => {
    const spool = makeSpool({ ...TWO, ...OFFLINE, 'queue.spool.max.kbytes': 64 });
    const fill = (p) => numbers(100).filter(() => p.send('x'.repeat(1000)) === 0).length;
    const [first, second] = [spool.open(), spool.open()];
    const room = fill(first);
    expect(k.errno()).toBe(k.ENOBUFS);
    expect(fill(second)).toBe(room);

    expect(() => spool.open()).toThrow(/in use by another producer.*max\.producers` is 2/);
    expect([k.errno(), k.rd_kafka_last_error()]).toEqual([k.EBUSY, k.RD_KAFKA_RESP_ERR__CONFLICT]);
    k.rd_kafka_destroy(second.rk);
    expect(k.rd_kafka_outq_len(spool.open({ log_level: 0 }).rk)).toBe(room);
  });

  test.each(Object.keys(INTERFACES))('%s has a code for a directory in use', async (name) => {
    const spool = makeSpool();
    spool.open();
    await expect(INTERFACES[name](TOPIC, spool.conf)).rejects.toMatchObject({
      code: k.RD_KAFKA_RESP_ERR__CONFLICT,
      errno: k.EBUSY,
    });
  });

  test('a directory of foreign files gets no part', () => {
    const spool = makeSpool(TWO);
    fs.mkdirSync(spool.directory, { recursive: true });
    fs.writeFileSync(path.join(spool.directory, 'part-00000'), '');
    expect(() => spool.open()).toThrow('is not a spool');
    expect(k.errno()).toBe(k.EINVAL);
    expect(fs.readdirSync(spool.directory)).toEqual(['part-00000']);
  });

  test("a part is taken from a neighbour that drains it, though the neighbour's thread is blocked", () => {
    const spool = spoolWithOrphan(numbers(500));
    spool.mock.down();
    const neighbour = spool.open();
    neighbour.pollUntil(() => hasAdopted(neighbour));
    const starter = spool.open(TWO);
    expect(() => spool.open(TWO)).toThrow('in use');
    spool.mock.up();
    expect(starter.flush()).toHaveLength(500);
    expect(neighbour.flush()).toEqual([]);
    expect(spool.mock.stored()).toEqual(numbers(500));
  });

  test('a part that changes hands with batches in flight repeats nothing', () => {
    const spool = spoolWithOrphan(numbers(500), { 'batch.num.messages': 50 });
    const neighbour = spool.open();
    k.rd_kafka_mock_broker_set_rtt(spool.mock.cluster, -1, 150);
    neighbour.pollUntil(() => spool.mock.stored().length > 0);
    const starter = spool.open(TWO);
    k.rd_kafka_mock_broker_set_rtt(spool.mock.cluster, -1, 0);
    const reports = [...starter.flush(), ...neighbour.flush()];
    expect(spool.mock.stored()).toEqual(numbers(500));
    expect(reports.map(textOf).sort()).toEqual(numbers(500).sort());
  });

  test('of four processes that race for one part, one gets it', async () => {
    const spool = spoolWithOrphan(['left'], OFFLINE);
    const neighbour = spool.open();
    neighbour.pollUntil(() => hasAdopted(neighbour));
    const race = ({ properties, folder }) => {
      const fs = require('node:fs');
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, confWith(properties), null);
      console.log(rk === null ? k.errno() : 'won');
      fs.writeFileSync(`${folder}/${process.pid}`, '');
      blockUntil(() => fs.readdirSync(folder).length === 4);
      process.exit();
    };
    const folder = fs.mkdtempSync(`${spool.directory}-racers`);
    const data = { properties: { ...spool.conf, ...TWO }, folder };
    const results = await Promise.all(numbers(4).map(() => runProcess(race, data)));
    expect(results.map(({ stdout }) => stdout.trim()).sort()).toEqual([
      ...Array(3).fill(String(k.EBUSY)),
      'won',
    ]);
  });
});

describe('sending what another producer left', () => {
  test("an idle producer sends a killed neighbour's messages", async () => {
    const spool = makeSpool(TWO);
    spool.open();
    await spool.leaveByKill(numbers(100));
    await until(() => spool.mock.stored().length >= 100);
    expect(spool.mock.stored()).toEqual(numbers(100));
  });

  test('so does a loop that only polls, which gets the reports as its own', () => {
    const spool = makeSpool(TWO);
    const handles = new Set();
    const p = spool.open({}, { onReport: (_report, rk) => handles.add(rk) });
    const other = spool.open(OFFLINE);
    other.send('left', { opaque: 7 });
    k.rd_kafka_poll(p.rk, 10);
    k.rd_kafka_destroy(other.rk);
    const threads = k.rd_kafka_thread_cnt();
    blockUntil(() => k.rd_kafka_poll(p.rk, 0) > 0 && p.reports.length > 0);
    expect(p.reports).toMatchObject([{ err: 0, _private: 7, offset: 0 }]);
    expect(p.reports[0].rkt).toBe(p.rkt);
    expect([...handles]).toEqual([p.rk]);
    p.pollUntil(() => k.rd_kafka_thread_cnt() === threads);
  });

  test('after the count is lowered, the producers that are left send each part once', () => {
    const spool = spoolWithOrphan(['1']);
    for (const index of [2, 3, 40]) spool.leave([String(index)], inPart(spool, index));
    const producers = [spool.open(), spool.open(TWO)];
    const reported = () => producers.flatMap((p) => p.flush());
    blockUntil(() => reported().length >= 4);
    expect(spool.mock.stored().sort()).toEqual(['1', '2', '3', '40']);
  });

  test('a failure is reported, and a part of only failed messages is not opened again', () => {
    const spool = spoolWithOrphan(['bad']);
    spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
    const p = spool.open({}, { topic: null });
    p.pollUntil(() => p.reports.length > 0);
    expect(p.reports).toMatchObject([{ err: k.RD_KAFKA_RESP_ERR_INVALID_RECORD }]);
    expect(k.rd_kafka_topic_name(p.reports[0].rkt)).toBe(TOPIC);
    k.rd_kafka_destroy(p.rk);

    const openedAt = () => fs.statSync(path.join(partOf(spool, 1), 'spool.lock')).mtimeMs;
    const before = openedAt();
    const next = spool.open();
    k.rd_kafka_poll(next.rk, 10);
    expect(openedAt()).toBe(before);
    expect(addon.hasUnsent(partOf(spool, 1))).toBe(false);
  });

  test('a denied topic is told of, holds back no flush and no other part, and is sent once mended', () => {
    const spool = makeSpool({ ...QUICK, 'topic.metadata.refresh.interval.ms': 100 });
    const setError = (code) => k.rd_kafka_mock_topic_set_error(spool.mock.cluster, 'denied', code);
    k.rd_kafka_mock_topic_create(spool.mock.cluster, 'denied', 1, 1);
    const first = spool.open({ ...OFFLINE, ...inPart(spool, 1) }, { topic: 'denied' });
    first.send('waits');
    k.rd_kafka_destroy(first.rk);
    spool.leave(['goes'], inPart(spool, 2));
    setError(k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);

    const p = spool.open();
    p.pollUntil(() => p.errors.some(({ reason }) => /"denied" wait in .*part-1/.test(reason)));
    p.pollUntil(() => p.reports.length > 0);
    expect(p.flush().map(textOf)).toEqual(['goes']);
    setError(0);
    p.pollUntil(() => p.reports.length === 2);
    expect(spool.mock.stored(0, 'denied')).toEqual(['waits']);
  });

  test("a part's fatal error is not the program's, and the part keeps its messages", () => {
    const spool = spoolWithOrphan(['left'], {
      'enable.idempotence': true,
      'enable.gapless.guarantee': true,
    });
    spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
    const p = spool.open();
    const threads = k.rd_kafka_thread_cnt();
    p.pollUntil(() => p.errors.length > 0 && k.rd_kafka_thread_cnt() === threads);
    expect(p.errors).toEqual([
      { err: k.RD_KAFKA_RESP_ERR__FAIL, reason: expect.stringMatching(/^Adopted part 1.*Fatal/) },
    ]);
    p.send('own');
    expect(p.flush().map(textOf)).toEqual(['own']);
    expect(addon.hasUnsent(partOf(spool, 1))).toBe(true);
  });

  test('a part that cannot be read is logged, and the others are sent', () => {
    const spool = spoolWithOrphan(['newer']);
    fs.writeFileSync(path.join(partOf(spool, 1), 'spool.lock'), 'rdkafka-shim spool 99\n');
    spool.leave(['sound'], inPart(spool, 2));
    const p = spool.open();
    p.pollUntil(() => p.reports.length > 0);
    expect(logOf(p)).toMatch(/Cannot send what other producers have left: .*part-1.*version 99/);
  });

  test("a message goes to the partitioner that the program has given the message's topic", () => {
    const spool = makeSpool({}, { partitions: 4 });
    const open = (properties) => {
      const p = spool.open(properties, { topic: null });
      const tconf = k.rd_kafka_topic_conf_new();
      k.rd_kafka_topic_conf_set_opaque(tconf, 1);
      k.rd_kafka_topic_conf_set_partitioner_cb(tconf, (...given) => given[4] + given[5]);
      return { ...p, to: k.rd_kafka_topic_new(p.rk, TOPIC, tconf) };
    };
    const first = open({ ...OFFLINE, ...inPart(spool, 1) });
    for (const opaque of [0, 1, 2]) first.send(`${opaque}`, { to: first.to, key: 'key', opaque });
    k.rd_kafka_destroy(first.rk);
    const p = open();
    p.pollUntil(() => p.reports.length === 3);
    expect([0, 1, 2, 3].map((index) => spool.mock.stored(index))).toEqual([
      [],
      ['0'],
      ['1'],
      ['2'],
    ]);
  });

  test("the token comes from the program's callback, which no poll has to run", async () => {
    const spool = spoolWithOrphan(['left']);
    const sasl = { mechanism: 'OAUTHBEARER', begin: () => () => ({}) };
    const gateway = await spool.mock.gateway({ sasl });
    const refresh = jest.fn((rk) =>
      k.rd_kafka_oauthbearer_set_token(rk, 'token', Date.now() + 3e6, 'user', [], 0, null),
    );
    const p = spool.open(
      {
        'bootstrap.servers': gateway.address,
        'security.protocol': 'sasl_plaintext',
        'sasl.mechanism': 'OAUTHBEARER',
      },
      { configure: (conf) => k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, refresh) },
    );
    await until(() => spool.mock.stored().length > 0);
    expect(refresh.mock.calls.map(([rk]) => rk)).toEqual([p.rk]);
  });

  test("the program's verify callback judges the brokers' certificates", async () => {
    const pki = makeCertificates();
    try {
      const spool = spoolWithOrphan(['left']);
      const gateway = await spool.mock.gateway({
        tls: { cert: pki.broker.cert, key: pki.broker.key },
      });
      let isTrusted = false;
      const verify = jest.fn(() => isTrusted);
      const p = spool.open(
        {
          'bootstrap.servers': gateway.address,
          'security.protocol': 'ssl',
          'ssl.ca.location': pki.ca.certificateFile,
        },
        { configure: (conf) => k.rd_kafka_conf_set_ssl_cert_verify_cb(conf, verify) },
      );
      await until(() => /Adopted part 1.*verify callback refused/.test(logOf(p)));
      expect(spool.mock.stored()).toEqual([]);
      isTrusted = true;
      await until(() => spool.mock.stored().length > 0);
      expect(verify.mock.calls.every(([rk]) => rk === p.rk)).toBe(true);
    } finally {
      pki.remove();
    }
  });

  test("reports come as events, which take no room in the program's queue", () => {
    const spool = spoolWithOrphan(['left']);
    const conf = confWith({ ...spool.conf, log_level: 0 });
    k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_DR);
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
    try {
      const event = k.rd_kafka_queue_poll(k.rd_kafka_queue_get_main(rk), 30_000);
      expect(textOf(k.rd_kafka_event_message_next(event))).toBe('left');
      k.rd_kafka_event_destroy(event);
      expect(k.rd_kafka_outq_len(rk)).toBe(0);
    } finally {
      k.rd_kafka_destroy(rk);
    }
  });
});

describe('ending while another part is being sent', () => {
  test("a destroy from an adopted message's report leaves the rest for the next producer", () => {
    const spool = spoolWithOrphan(numbers(2000), { 'batch.num.messages': 10 });
    const threads = k.rd_kafka_thread_cnt();
    const p = spool.open({}, { onReport: (_report, rk) => k.rd_kafka_destroy(rk) });
    p.pollUntil(() => p.reports.length > 0);
    expect([p.reports.length, k.rd_kafka_thread_cnt()]).toEqual([1, threads]);
    spool.drain(inPart(spool, 1));
    expect(spool.mock.stored()).toEqual(numbers(2000));
  });

  test('a worker that is terminated gives the part up', async () => {
    const spool = spoolWithOrphan(numbers(10));
    const worker = startWorker(
      (properties, post) => {
        const p = makeProducer({ ...properties, log_level: 0 });
        k.rd_kafka_poll(p.rk, 10);
        post(null);
        k.rd_kafka_poll(p.rk, -1);
      },
      { ...spool.conf, ...OFFLINE },
    );
    await once(worker, 'message');
    expect(addon.hasUnsent(partOf(spool, 1))).toBe(null);
    await worker.terminate();
    expect(addon.hasUnsent(partOf(spool, 1))).toBe(true);
  });

  test.each(['idle', 'exit'])('a process can end by %s in an outage', async (ending) => {
    const spool = spoolWithOrphan(numbers(10));
    const { status, stderr } = await runProcess(
      ({ properties, ending }) => {
        const p = makeProducer(properties);
        p.pollUntil(() => p.logs.some(({ text }) => text.startsWith('Adopted')));
        if (ending === 'exit') process.exit();
      },
      { properties: { ...spool.conf, ...OFFLINE }, ending },
    );
    expect([status, stderr]).toEqual([0, expect.stringMatching(/10 message.* stay in .*part-1/)]);
    expect(spool.drain(inPart(spool, 1)).reports).toHaveLength(10);
  });
});

// Awaiting the disk. The simulator's power cuts show that a sync reaches the device.
const { once } = require('node:events');
const fs = require('node:fs');
const k = require('rdkafka-shim');
const { KafkaProducer } = require('rdkafka-shim/kafka-python');
const { TalosProducer } = require('rdkafka-shim/talos');
const { isPending, numbers, TOPIC } = require('../facades/fixture');
const { confWith } = require('../support/conf');
const { startWorker } = require('../support/elsewhere');
const { INTERFACES } = require('../support/interfaces');
const { WAIT_MS } = require('../support/patience');
const { makeProducer } = require('../support/producer');
const { makeSpool, OFFLINE } = require('./fixture');

// No sync comes by itself within a test.
const UNHURRIED = { 'queue.spool.sync.ms': 600_000, 'reconnect.backoff.max.ms': 100 };
const TIMED_OUT = k.RD_KAFKA_RESP_ERR__TIMED_OUT;
const FORMS = ['rd_kafka_spool_sync', 'rd_kafka_spool_sync_async'];

describe.each(FORMS)('%s', (form) => {
  const sync = (rk, timeout = WAIT_MS) => k[form](rk, timeout);

  test('needs no broker, and no time when nothing is new', async () => {
    const { rk, send } = makeSpool(UNHURRIED).open(OFFLINE);
    expect(await sync(rk, 0)).toBe(0);
    for (const value of numbers(3)) {
      send(value);
      expect(await sync(rk)).toBe(0);
      expect(await sync(rk, 0)).toBe(0);
    }
  });

  test('says that there is no spool, and checks its arguments', async () => {
    const { rk } = makeProducer();
    expect(await sync(rk)).toBe(k.RD_KAFKA_RESP_ERR__NOT_CONFIGURED);
    expect(() => sync(rk, '1')).toThrow(/timeout_ms/);
    k.rd_kafka_destroy(rk);
    expect(() => sync(rk)).toThrow(/destroyed/);
  });

  test('waits for the sends that wait for room', async () => {
    const spool = makeSpool({ ...UNHURRIED, 'queue.buffering.max.messages': 2 });
    spool.mock.down();
    const { rk, sendAsync } = spool.open();
    const sends = numbers(7).map((value) => sendAsync(value));
    expect(await sync(rk, 50)).toBe(TIMED_OUT);
    spool.mock.up();
    expect(await sync(rk)).toBe(0);
    expect(await isPending(k.rd_kafka_wait_queued_async(rk))).toBe(false);
    await Promise.all(sends);
  });

  test('still syncs after a fatal error, as the next producer sends the messages', async () => {
    const spool = makeSpool(UNHURRIED);
    const { rk, send } = spool.open(OFFLINE);
    send('kept');
    k.rd_kafka_test_fatal_error(rk, k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER, 'test');
    expect(await sync(rk)).toBe(0);
    k.rd_kafka_destroy(rk);
    spool.drain();
    expect(spool.mock.stored()).toEqual(['kept']);
  });

  // Windows deletes no file that is mapped.
  (process.platform === 'win32' ? test.skip : test)('fails if the file was deleted', async () => {
    const spool = makeSpool(UNHURRIED);
    const { rk, send, errors } = spool.open(OFFLINE);
    send('first');
    for (const file of spool.files('.messages')) fs.rmSync(file);
    send('second');
    expect([await sync(rk), await sync(rk)]).toEqual(Array(2).fill(k.RD_KAFKA_RESP_ERR__FS));
    k.rd_kafka_poll(rk, 0);
    expect(errors.map(({ reason }) => reason).join()).toMatch(/messages has been deleted/);
  });
});

describe('rd_kafka_spool_sync_async', () => {
  const sync = (rk, signal) => k.rd_kafka_spool_sync_async(rk, WAIT_MS, signal);

  test('serves many loops at once', async () => {
    const { rk, send } = makeSpool(UNHURRIED).open(OFFLINE);
    const loop = async () => [send('a'), await sync(rk), send('b'), await sync(rk)];
    expect(await Promise.all(numbers(256).map(loop))).toEqual(Array(256).fill([0, 0, 0, 0]));
    expect(k.rd_kafka_spool_sync(rk, 0)).toBe(0);
  });

  test('waits for no later send, and gives the error of an earlier one', async () => {
    const { rk, sendAsync } = makeSpool({ 'queue.buffering.max.messages': 1 }).open(OFFLINE);
    const sends = [sendAsync('stored')];
    const before = sync(rk);
    sends.push(sendAsync('waits'));
    const after = sync(rk);
    expect([await before, await isPending(after)]).toEqual([0, true]);
    k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
    await Promise.allSettled(sends);
    expect([await after, await sync(rk)]).toEqual([k.RD_KAFKA_RESP_ERR__PURGE_QUEUE, 0]);
  });

  test('a signal ends only its own wait', async () => {
    const { rk, send } = makeSpool(UNHURRIED).open(OFFLINE);
    const controller = new AbortController();
    send('value');
    const [aborted, other] = [sync(rk, controller.signal), sync(rk)];
    controller.abort(new Error('enough'));
    await expect(aborted).rejects.toThrow('enough');
    expect(await other).toBe(0);
  });

  test("the owner's destroy syncs, for attached handles too", async () => {
    const { rk, send } = makeSpool(UNHURRIED).open(OFFLINE);
    const attached = k.rd_kafka_attach(k.rd_kafka_share(rk), confWith());
    send('value');
    const waits = [attached, rk].map((handle) => sync(handle));
    k.rd_kafka_destroy(rk);
    expect(await Promise.all(waits)).toEqual([0, 0]);
    k.rd_kafka_destroy(attached);
  });

  test('a send that never got room makes it give _DESTROY', async () => {
    const { rk, sendAsync } = makeSpool({
      'queue.buffering.max.messages': 1,
      'queue.drain.timeout.ms': 0,
    }).open(OFFLINE);
    const sends = Promise.allSettled([sendAsync('stored'), sendAsync('waits')]);
    const wait = sync(rk);
    k.rd_kafka_destroy(rk);
    expect(await wait).toBe(k.RD_KAFKA_RESP_ERR__DESTROY);
    await sends;
  });

  test("works in a worker, while the owner's thread does nothing", async () => {
    const { rk } = makeSpool(UNHURRIED).open(OFFLINE);
    const worker = startWorker(async (token) => {
      const own = k.rd_kafka_attach(token, confWith());
      k.rd_kafka_produce(k.rd_kafka_topic_new(own, 'events', null), 0, 0, 'value', -1, null, 0, 1);
      const code = await k.rd_kafka_spool_sync_async(own, -1);
      process.exit(code === 0 ? 42 : 1);
    }, k.rd_kafka_share(rk));
    expect(await once(worker, 'exit')).toEqual([42]);
    expect(k.rd_kafka_spool_sync(rk, 0)).toBe(0);
  });
});

describe('the other interfaces', () => {
  const NAMES = Object.keys(INTERFACES);
  const ignore = () => {};

  beforeEach(() => {
    jest.spyOn(process, 'emitWarning').mockImplementation(ignore);
    jest.spyOn(console, 'error').mockImplementation(ignore);
  });
  afterEach(() => jest.restoreAllMocks());

  async function openInOutage(open, properties) {
    const spool = makeSpool({ ...UNHURRIED, log_level: 0, ...properties });
    const producer = await open(TOPIC, spool.conf);
    spool.mock.down();
    const isOnDisk = (text) =>
      spool.files('.messages').some((file) => fs.readFileSync(file).includes(text));
    return { spool, producer, isOnDisk };
  }

  test.each(NAMES)('%s syncs in an outage', async (name) => {
    const { spool, producer, isOnDisk } = await openInOutage(INTERFACES[name]);
    const sent = producer.send('key', 'in an outage');
    await producer.sync();
    expect(isOnDisk('in an outage')).toBe(true);
    spool.mock.up();
    await sent;
    await producer.close();
    await expect(producer.sync()).rejects.toThrow(/closed|stopped|shut down|disconnected/);
  });

  test.each(NAMES)('%s fails the syncs after a refused message, once', async (name) => {
    const spool = makeSpool({ log_level: 0, 'queue.spool.max.kbytes': 64 });
    const producer = await INTERFACES[name](TOPIC, spool.conf);
    producer.send('key', 'x'.repeat(100_000)).catch(ignore);
    const outcomes = await Promise.allSettled([producer.sync(), producer.sync()]);
    for (const { reason } of outcomes) expect(reason.message).toMatch(/not spooled.*too large/);
    await producer.sync();
    await producer.close().catch(ignore);
  });

  test.each(NAMES)('%s says that there is no spool', async (name) => {
    const producer = await INTERFACES[name](TOPIC, makeSpool().mock.conf);
    await expect(producer.sync()).rejects.toThrow(/no queue.spool.directory/);
    await expect(producer.sync(-5)).rejects.toThrow(/timeout/);
    await producer.close();
  });

  const WITH_SMALL_BUFFERS = {
    Samza: (topic, conf) => INTERFACES.Samza(topic, { ...conf, 'queue.buffering.max.messages': 1 }),
    async 'kafka-python'(topic, conf) {
      const producer = new KafkaProducer({ conf, buffer_memory: 15 });
      return {
        send: (key, value) => producer.send(topic, { key, value }),
        sync: (timeoutMs) => producer.sync_spool(timeoutMs && timeoutMs / 1000),
        close: () => producer.close(),
      };
    },
    async Talos(topic, conf) {
      const properties = {
        'galaxy.talos.producer.max.buffered.message.number': 1,
        'galaxy.talos.producer.compression.type': 'NONE',
      };
      const callback = { onSuccess: ignore, onError: ignore };
      const producer = new TalosProducer({ topic, conf, properties, callback });
      await producer.ready();
      return {
        send: (partitionKey, message) => producer.addUserMessage([{ partitionKey, message }]),
        sync: (timeoutMs) => producer.syncSpool(timeoutMs),
        close: () => producer.shutdown(),
      };
    },
  };

  test.each(Object.keys(WITH_SMALL_BUFFERS))('%s waits for what it still holds', async (name) => {
    const { spool, producer, isOnDisk } = await openInOutage(WITH_SMALL_BUFFERS[name]);
    const sends = ['first value', 'held value'].map((value) => producer.send('k', value));
    await expect(producer.sync(50)).rejects.toMatchObject({ code: TIMED_OUT });
    expect(isOnDisk('held value')).toBe(false);
    spool.mock.up();
    await producer.sync();
    expect(isOnDisk('held value')).toBe(true);
    await Promise.all(sends);
    await producer.close();
  });
});

// The spool through workers, the other interfaces and the command.
const { once } = require('node:events');
const k = require('rdkafka-shim');
const { KafkaProducer } = require('rdkafka-shim/kafka-python');
const { Kafka, logLevel } = require('rdkafka-shim/kafkajs');
const openedge = require('rdkafka-shim/openedge');
const { KafkaSystemProducer } = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { run } = require('../cli/command');
const { numbers, TOPIC } = require('../facades/fixture');
const { confWith } = require('../support/conf');
const { startWorker } = require('../support/elsewhere');
const { makeSpool, OFFLINE } = require('./fixture');

test("a worker's messages outlive it and its producer", async () => {
  const spool = makeSpool({ 'queue.buffering.max.messages': 5 });
  const p = spool.open(OFFLINE);
  const worker = startWorker((token) => {
    const rkt = k.rd_kafka_topic_new(k.rd_kafka_attach(token, confWith()), 'events', null);
    for (let i = 0; i < 20; i++) k.rd_kafka_produce(rkt, 0, 0, String(i), -1, null, 0, i);
    process.exit();
  }, k.rd_kafka_share(p.rk));
  await once(worker, 'exit');
  k.rd_kafka_destroy(p.rk);
  expect(spool.drain().reports.map((m) => String(m._private))).toEqual(numbers(20));
  expect(spool.mock.stored()).toEqual(numbers(20));
});

const OPEN_AND_CLOSE = {
  'kafka-python': (conf) => new KafkaProducer({ conf }).close(),
  async kafkajs({ 'bootstrap.servers': address, ...conf }) {
    const producer = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING }).producer({
      conf,
    });
    await producer.connect();
    await producer.disconnect();
  },
  openedge: (conf) => new openedge.KafkaProducer({ conf }).Close(),
  samza(conf) {
    const producer = new KafkaSystemProducer({ conf });
    producer.start();
    return producer.stop();
  },
  talos: (conf) =>
    new TalosProducer({
      topic: TOPIC,
      conf,
      properties: { 'galaxy.talos.producer.compression.type': 'NONE' },
      callback: { onSuccess() {}, onError() {} },
    }).shutdown(),
};

test.each(Object.keys(OPEN_AND_CLOSE))(
  '%s sends what it inherits before it closes',
  async (name) => {
    const spool = makeSpool({ log_level: 0 });
    spool.leave(numbers(3));
    // So that they are still there when it is closed.
    spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
    await OPEN_AND_CLOSE[name](spool.conf);
    expect(spool.mock.stored()).toEqual(numbers(3));
  },
);

test("KafkaJS's disconnect leaves what it inherits in the spool if no broker takes it", async () => {
  const spool = makeSpool({ log_level: 0 });
  spool.leave(numbers(3));
  const { 'bootstrap.servers': address, ...conf } = spool.conf;
  const client = { brokers: [address], logLevel: logLevel.NOTHING, requestTimeout: 1000 };
  const producer = new Kafka(client).producer({ conf, retry: { retries: 0 } });
  k.rd_kafka_mock_partition_set_leader(spool.mock.cluster, TOPIC, 0, -1);
  await producer.connect();
  await producer.disconnect();
  expect(spool.mock.stored()).toEqual([]);
  k.rd_kafka_mock_partition_set_leader(spool.mock.cluster, TOPIC, 0, 1);
  spool.drain();
  expect(spool.mock.stored()).toEqual(numbers(3));
});

test('a close that runs out of time leaves the messages in the spool', async () => {
  const spool = makeSpool({ log_level: 0 });
  const producer = new KafkaProducer({ conf: spool.conf });
  await producer.send(TOPIC, { value: 'sent' });
  spool.mock.down();
  const stranded = producer.send(TOPIC, { value: 'kept' });
  await Promise.all([expect(stranded).rejects.toThrow('stays in the spool'), producer.close(0.05)]);
  spool.mock.up();
  spool.drain();
  expect(spool.mock.stored()).toEqual(['sent', 'kept']);
});

test('the command keeps what it could not send, and empty input drains it', async () => {
  const { mock, directory } = makeSpool();
  const args = ['-P', '-b', mock.address, '-t', TOPIC, '-X', `queue.spool.directory=${directory}`];
  mock.down();
  expect(await run([...args, '-m', '1'], 'a\nb\n')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('2 message(s) stay in the spool'),
  });
  mock.up();
  expect(await run(args)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('2 messages from the spool'),
  });
  expect(mock.stored()).toEqual(['a', 'b']);
});

test('the command lists a cluster while another producer holds the spool', async () => {
  const spool = makeSpool();
  spool.open();
  const args = ['-L', '-b', spool.mock.address, '-X', `queue.spool.directory=${spool.directory}`];
  expect(await run(args)).toMatchObject({ status: 0, stderr: '' });
});

test('a usage error ends the command, whatever its spool holds', async () => {
  const spool = makeSpool();
  spool.leave(['kept']);
  spool.mock.down();
  const args = ['-P', '-b', spool.mock.address, '-X', `queue.spool.directory=${spool.directory}`];
  expect(await run([...args, '-t', 'x'.repeat(600)])).toMatchObject({ status: 2 });
});

test('on_acknowledgement sees the payload of a message that was sent with F_FREE', () => {
  const seen = [];
  const note = (_rk, { payload }) => (seen.push(String(payload)), 0);
  const onNew = (rk) => k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'audit', note, null);
  const configure = (conf) => k.rd_kafka_conf_interceptor_add_on_new(conf, 'audit', onNew, null);
  const p = makeSpool().open({}, { configure });
  const payload = k.rd_kafka_mem_malloc(p.rk, 3).fill('a');
  k.rd_kafka_produce(p.rkt, 0, k.RD_KAFKA_MSG_F_FREE, payload, -1, null, 0, null);
  p.flush();
  expect(seen).toEqual(['aaa']);
});

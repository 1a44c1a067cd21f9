// enable.zero.copy=borrow
const { once } = require('node:events');
const k = require('rdkafka-shim');
const { runProcess, startWorker } = require('../support/elsewhere');
const { makeProducer, until } = require('../support/producer');

const BORROW = { 'enable.zero.copy': 'borrow', 'linger.ms': 100_000, 'retry.backoff.ms': 1 };
const SIZE = 20_000;
const TEXT = ''.padEnd(SIZE, 'borrowed,');
const testWhereBorrowed =
  process.platform === 'linux' && !process.versions.bun && !process.versions.deno
    ? test
    : test.skip;

// Its topic is known, as values are borrowed only then.
function warm(properties) {
  const p = makeProducer({ ...BORROW, ...properties });
  p.send('warm');
  p.flush().pop();
  return { ...p, lend: (bytes, more) => p.send(bytes, { flags: 0, ...more }) };
}

const filled = (memory) => Buffer.from(memory, 0, SIZE).fill(TEXT);

testWhereBorrowed(
  'a buffer that changes before its report fails, and nothing wrong is stored',
  () => {
    const p = warm();
    const buffer = Buffer.from(TEXT);
    p.lend(buffer);
    buffer.fill('x');
    expect(k.rd_kafka_message_errstr(p.flush()[0])).toMatch(/borrowed payload .* was changed/);
    p.lend(Buffer.from(TEXT));
    p.flush();
    expect(p.stored()).toEqual(['warm', TEXT]);
  },
);

test("the buffer stays the caller's, and its report gives it back", () => {
  const p = warm();
  const buffer = Buffer.from(TEXT);
  for (let i = 0; i < 3; i++) p.lend(buffer);
  expect(p.flush().map(({ err, payload }) => err === 0 && payload === buffer)).toEqual([
    true,
    true,
    true,
  ]);
  expect(p.stored()).toEqual(['warm', TEXT, TEXT, TEXT]);
});

test('parts of one buffer arrive through retries and a halved batch', () => {
  const p = warm();
  p.cluster.native.setBatchBytesMax(30_000);
  const errors = [k.RD_KAFKA_RESP_ERR_INVALID_MSG, k.RD_KAFKA_RESP_ERR__TRANSPORT];
  k.rd_kafka_mock_push_request_errors_array(p.cluster, k.RD_KAFKAP_Produce, 2, errors);
  const whole = Buffer.from(TEXT);
  const parts = Array.from({ length: 8 }, (_, i) => whole.subarray(i, 9000 + 1001 * i));
  for (const part of parts) p.lend(part);
  p.flush();
  expect(p.stored()).toEqual(['warm', ...parts.map(String)]);
});

test('a payload that is handed over is still detached', () => {
  const p = warm();
  const buffer = k.rd_kafka_mem_malloc(null, SIZE).fill(TEXT);
  p.lend(buffer, { flags: k.RD_KAFKA_MSG_F_FREE });
  expect(buffer.length).toBe(0);
  p.flush();
  expect(p.stored()).toEqual(['warm', TEXT]);
});

describe('the bytes are copied', () => {
  const lying = new ArrayBuffer(SIZE, { maxByteLength: 2 * SIZE });
  Object.defineProperty(lying, 'resizable', { value: false });

  test.each([
    ['with F_COPY', {}, new ArrayBuffer(SIZE), k.RD_KAFKA_MSG_F_COPY],
    ['with F_FREE', {}, new ArrayBuffer(SIZE), k.RD_KAFKA_MSG_F_FREE],
    ['with enable.zero.copy=true', { 'enable.zero.copy': true }, new ArrayBuffer(SIZE), 0],
    ['with a codec', { 'compression.codec': 'gzip' }, new ArrayBuffer(SIZE), 0],
    ['from shared memory', {}, new SharedArrayBuffer(SIZE), 0],
    ['from resizable memory', {}, new ArrayBuffer(SIZE, { maxByteLength: 2 * SIZE }), 0],
    ['from resizable memory that denies it', {}, lying, 0],
  ])('%s', (_, properties, memory, flags) => {
    const p = warm(properties);
    const buffer = filled(memory);
    p.lend(buffer, { flags });
    buffer.fill('x');
    if (memory.maxByteLength > SIZE) memory.resize(0);
    p.flush();
    expect(p.stored()).toEqual(['warm', TEXT]);
  });

  test('in a worker, which may end at any time', async () => {
    const host = makeProducer();
    const work = ({ brokers, properties, text }, post) => {
      const p = makeProducer({ ...properties, 'bootstrap.servers': brokers });
      p.send('warm');
      p.flush();
      const buffer = Buffer.from(text);
      p.send(buffer, { flags: 0 });
      post(buffer.fill('x').length);
    };
    const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
    const worker = startWorker(work, { brokers, properties: BORROW, text: TEXT });
    await once(worker, 'message');
    await worker.terminate();
    expect(host.stored()).toEqual(['warm', TEXT]);
  });
});

// Buffers this large are unmapped when they are freed, so a read of one would fail.
test.each(['dropped', 'transferred', 'freed', 'grown'])(
  'a buffer that is %s and collected straight after the call arrives whole',
  async (fate) => {
    const main = ({ fate, properties }) => {
      const size = 14 * 65_536;
      const configure = (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      const p = makeProducer(properties, { configure });
      p.send('warm');
      p.flush();
      const lend = (byte) => {
        const wasm = fate === 'grown' ? new WebAssembly.Memory({ initial: 14 }) : null;
        const buffer = wasm ? Buffer.from(wasm.buffer) : k.rd_kafka_mem_malloc(null, size);
        p.send(buffer.fill(byte), { flags: 0 });
        if (fate === 'transferred') structuredClone(buffer.buffer, { transfer: [buffer.buffer] });
        if (fate === 'freed') k.rd_kafka_mem_free(null, buffer);
        wasm?.grow(100);
      };
      // The partition is paused, so that nothing is sent before the collections.
      const list = k.rd_kafka_topic_partition_list_new(1);
      k.rd_kafka_topic_partition_list_add(list, 'events', 0);
      k.rd_kafka_pause_partitions(p.rk, list);
      for (let byte = 1; byte <= 8; byte++) {
        lend(byte);
        globalThis.gc();
        Buffer.alloc(size, 0xff);
      }
      k.rd_kafka_resume_partitions(p.rk, list);
      p.flush();
      const isWhole = ({ payload }, byte) => payload.equals(Buffer.alloc(size, byte));
      console.log(p.records().filter(isWhole).length);
    };
    const { status, stdout, stderr } = await runProcess(main, { fate, properties: BORROW });
    expect([status, stdout, stderr]).toEqual([0, '8\n', '']);
  },
);

test('the memory of a sent buffer can be collected', async () => {
  const { status, stdout } = await runProcess(async (properties) => {
    const p = makeProducer(properties);
    const used = () => process.memoryUsage().arrayBuffers;
    const before = used();
    for (let i = 0; i < 20; i++) {
      p.send(Buffer.alloc(500_000), { flags: 0 });
      p.flush().length = 0;
    }
    await until(() => (globalThis.gc(), used() - before < 1_000_000));
    console.log(p.records().length);
  }, BORROW);
  expect([status, stdout]).toEqual([0, '20\n']);
});

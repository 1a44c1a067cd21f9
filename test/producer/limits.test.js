// The producer where memory is short, sizes are mixed, and the process is idle or stopped.
const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer, until } = require('../support/producer');
const { unlessSanitized } = require('../support/sanitizer');

const RUN_MS = 120_000;
jest.setTimeout(RUN_MS + 10_000);

async function resultOf(main, data) {
  const { status, stdout, stderr } = await runProcess(main, data, RUN_MS);
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

// In this process, so that its log is not counted as a child's memory.
const brokersWith = (partitions) =>
  k.rd_kafka_mock_cluster_bootstraps(makeProducer({}, { partitions }).cluster);

// An emulator's own memory and signals would be in the way.
const isNativeLinux = process.platform === 'linux' && process.arch === 'x64';
const onLinux = isNativeLinux ? unlessSanitized('ASan has memory of its own') : test.skip;

onLinux.each([100, 500_000])('when memory runs out, %i B messages are refused', async (size) => {
  const result = await resultOf((size) => {
    const { execFileSync } = require('node:child_process');
    const status = () => require('node:fs').readFileSync('/proc/self/status', 'utf8');
    const conf = confWith({ 'test.mock.num.brokers': 1, 'queue.buffering.max.messages': 0 });
    const counts = { accepted: 0, reported: 0 };
    k.rd_kafka_conf_set_dr_msg_cb(conf, () => counts.reported++);
    k.rd_kafka_conf_set_log_cb(conf, null);
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
    const rkt = k.rd_kafka_topic_new(rk, 'events', null);
    const value = Buffer.alloc(size, 1);
    const send = () => k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_COPY, value, size, null, 0, 1);
    counts.accepted += send() + 1;
    k.rd_kafka_flush(rk, -1);
    k.rd_kafka_mock_broker_set_down(k.rd_kafka_handle_mock_cluster(rk), -1);

    const mapped = 1024 * Number(/VmSize:\s+(\d+)/.exec(status())[1]);
    execFileSync('prlimit', [`--pid=${process.pid}`, `--as=${mapped + 300e6}:`]);
    while (send() === 0) counts.accepted++;
    const refusal = k.rd_kafka_last_error();
    k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
    const flush = k.rd_kafka_flush(rk, -1);
    console.log(
      JSON.stringify({ ...counts, refusal, flush, fatal: k.rd_kafka_fatal_error(rk, null) }),
    );
  }, size);
  expect(result.accepted).toBeGreaterThan(10);
  expect(result).toEqual({
    accepted: result.reported,
    reported: result.accepted,
    refusal: k.RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE,
    flush: 0,
    fatal: 0,
  });
});

test('a poll that finds no memory for reports throws, and loses none', () => {
  const { rk, send, flush } = makeProducer();
  send(Buffer.alloc(100_000));
  const allocate = jest.spyOn(Buffer, 'allocUnsafeSlow').mockImplementationOnce(() => {
    throw new RangeError('Array buffer allocation failed');
  });
  expect(() => k.rd_kafka_flush(rk, -1)).toThrow('allocation failed');
  allocate.mockRestore();
  expect(flush().map(({ err, len }) => [err, len])).toEqual([[0, 100_000]]);
});

test('a send that finds no memory for its slot is refused, and the next one works', async () => {
  const { rk, rkt, flush } = makeProducer();
  const refusal = k.RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
  const produce = (call) => call(rkt, 0, k.RD_KAFKA_MSG_F_COPY, 'a', -1, null, 0, {});
  const producev = (call) => call(rk, k.RD_KAFKA_V_RKT(rkt), k.RD_KAFKA_V_OPAQUE({}));
  const allocate = jest.spyOn(globalThis, 'Float64Array').mockImplementation(() => {
    throw new RangeError('Array buffer allocation failed');
  });
  const codes = [produce(k.rd_kafka_produce), k.errno(), producev(k.rd_kafka_producev)];
  const promises = [produce(k.rd_kafka_produce_async), producev(k.rd_kafka_producev_async)];
  allocate.mockRestore();
  expect(codes).toEqual([-1, k.ENOBUFS, refusal]);
  const rejection = { reason: { code: refusal, status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED } };
  expect(await Promise.allSettled(promises)).toMatchObject([rejection, rejection]);
  expect(produce(k.rd_kafka_produce)).toBe(0);
  expect(flush().map(({ err }) => err)).toEqual([0]);
});

onLinux.each(['none', 'gzip'])(
  'mixed sizes on many partitions, with codec %s, stay within twice the queue and 64 MB',
  async (codec) => {
    const main = (properties) => {
      const conf = confWith({ ...properties, 'queue.buffering.max.kbytes': 16_384 });
      k.rd_kafka_conf_set_dr_msg_cb(conf, () => undefined);
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
      const rkt = k.rd_kafka_topic_new(rk, 'events', null);
      const value = Buffer.alloc(900_000, 1);
      const flags = k.RD_KAFKA_MSG_F_COPY | k.RD_KAFKA_MSG_F_BLOCK;
      const before = process.memoryUsage.rss();
      let grown = 0;
      for (let i = 0; i < 100_000; i++) {
        const size = i % 100 === 0 ? 1 + ((i * 7919) % 899_999) : 100;
        k.rd_kafka_produce(rkt, (i * 31) % 997, flags, value, size, null, 0, null);
        if (i % 1000 === 0) grown = Math.max(grown, process.memoryUsage.rss() - before);
      }
      console.log(grown);
      k.rd_kafka_flush(rk, -1);
    };
    const properties = { 'bootstrap.servers': brokersWith(997), 'compression.codec': codec };
    expect(await resultOf(main, properties)).toBeLessThan((2 * 16 + 64) << 20);
  },
);

onLinux('producers give back the memory of a burst once they are idle', async () => {
  const main = async (brokers) => {
    const value = Buffer.alloc(1000);
    const before = process.memoryUsage.rss();
    for (let n = 0; n < 12; n++) {
      const rk = k.rd_kafka_new(0, confWith({ 'bootstrap.servers': brokers }), null);
      const rkt = k.rd_kafka_topic_new(rk, 'events', null);
      for (const count of [1, 20_000]) {
        for (let i = 0; i < count; i++) k.rd_kafka_produce(rkt, -1, 2, value, -1, null, 0, null);
        k.rd_kafka_flush(rk, -1);
      }
    }
    const each = () => (process.memoryUsage.rss() - before) / 12;
    await until(() => each() < 4 << 20);
    console.log(each());
  };
  expect(await resultOf(main, brokersWith(6))).toBeLessThan(4 << 20);
});

test('a handle that never bursts has no ring', () => {
  const allocate = jest.spyOn(Buffer, 'allocUnsafeSlow');
  const largest = () => Math.max(0, ...allocate.mock.calls.flat());
  const { rk, send, flush } = makeProducer();
  for (let i = 0; i < 50; i++) send('small');
  flush();
  const beforeBurst = largest();
  // A burst shows that the spy sees a ring when there is one.
  blockUntil(
    () => {
      for (let i = 0; i < 2000; i++) send('small');
      return largest() >= 128 << 10;
    },
    () => k.rd_kafka_poll(rk, 0),
  );
  allocate.mockRestore();
  expect(beforeBurst).toBeLessThan(16_384);
});

test('destroy copies only the messages that a promise waits for', async () => {
  const { rk, rkt, send } = makeProducer({ 'bootstrap.servers': '' });
  for (let i = 0; i < 50; i++) send(Buffer.alloc(300_000));
  const kept = 'k'.repeat(900_000);
  const awaited = k.rd_kafka_produce_async(rkt, 3, 0, kept, -1, null, 0, null);
  const allocate = jest.spyOn(Buffer, 'allocUnsafeSlow');
  k.rd_kafka_destroy(rk);
  const copies = allocate.mock.calls.flat();
  allocate.mockRestore();
  expect(copies.map((bytes) => Math.round(bytes / kept.length))).toEqual([1]);
  const { code, rkmessage } = await awaited.catch((error) => error);
  expect([code, String(rkmessage.payload) === kept]).toEqual([k.RD_KAFKA_RESP_ERR__DESTROY, true]);
});

test('destroyed topics are freed, and a kept handle still works in a callback', () => {
  let inCallback = () => undefined;
  const { rk, send, flush, stats } = makeProducer(
    // Sequence numbers would keep the last few topics.
    {
      'topic.metadata.refresh.interval.ms': 100,
      'statistics.interval.ms': 50,
      'enable.idempotence': false,
    },
    { keepsStats: true, onReport: () => inCallback() },
  );
  const useOnce = (name) => {
    const rkt = k.rd_kafka_topic_new(rk, name, null);
    k.rd_kafka_produce(rkt, -1, 0, name, -1, null, 0, null);
    k.rd_kafka_topic_destroy(rkt);
    return rkt;
  };
  const cached = () => JSON.parse(stats.at(-1) ?? '{}').metadata_cache_cnt;
  const first = useOnce('first');
  for (let round = 0; round < 2; round++) {
    for (let i = 0; i < 300; i++) useOnce(`topic-${round}-${i}`);
    flush();
    stats.length = 0;
    blockUntil(
      () => cached() === 1,
      () => k.rd_kafka_poll(rk, 50),
    );
  }
  expect(useOnce('topic-0-0')).not.toBe(flush()[1].rkt);
  inCallback = () => {
    inCallback = () => undefined;
    k.rd_kafka_produce(first, -1, 0, 'first', -1, null, 0, null);
  };
  send('events');
  const isTrue = ({ err, rkt, payload }) => !err && k.rd_kafka_topic_name(rkt) === String(payload);
  expect(flush().filter(isTrue)).toHaveLength(604);
});

onLinux('after a pause nothing expires early, and few messages are dated before it', async () => {
  const result = await resultOf(() => {
    const sentAt = [];
    const counts = { reported: 0, expiredEarly: 0, datedBefore: 0 };
    const onReport = (report) => {
      const at = sentAt[report._private];
      counts.reported++;
      if (report.err === k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT && Date.now() - at < 299)
        counts.expiredEarly++;
      if (!report.err && at - k.rd_kafka_message_timestamp(report) > 350) counts.datedBefore++;
    };
    const { rk, rkt } = makeProducer({ 'message.timeout.ms': 300 }, { onReport });
    const burst = () => {
      for (let i = 0; i < 10_000; i++)
        k.rd_kafka_produce(rkt, 0, 2, 'x', -1, null, 0, sentAt.push(Date.now()) - 1);
    };
    for (let round = 0; round < 3; round++) {
      const isStopped = `grep -q 'State:.T' /proc/${process.pid}/status`;
      const script = `until ${isStopped}; do sleep 0.02; done; sleep 0.4; kill -CONT ${process.pid}`;
      require('node:child_process').spawn('sh', ['-c', script], { stdio: 'ignore' });
      burst();
      process.kill(process.pid, 'SIGSTOP');
      burst();
      k.rd_kafka_flush(rk, -1);
    }
    console.log(JSON.stringify(counts));
  });
  expect(result).toMatchObject({ reported: 60_000, expiredEarly: 0 });
  expect(result.datedBefore).toBeLessThanOrEqual(3 * 64);
});

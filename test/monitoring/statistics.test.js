const k = require('rdkafka-shim');
const { blockUntil, makeProducer, WAIT_MS } = require('../support/producer');
const { brokerOf, measured, partitionOf } = require('./fixture');

test('statistics name the client, whatever its id holds', () => {
  const id = 'a "b"\\\n\u0001é';
  const before = Math.floor(Date.now() / 1000) - 1;
  const { rk, statistics } = measured({ 'client.id': id, 'queue.buffering.max.kbytes': 2 });
  const stats = statistics();
  expect(stats).toMatchObject({
    name: k.rd_kafka_name(rk),
    client_id: id,
    type: 'producer',
    msg_max: 100_000,
    msg_size_max: 2048,
  });
  expect(stats.time).toBeGreaterThanOrEqual(before);
  expect(stats.time).toBeLessThanOrEqual(Date.now() / 1000);
  expect(stats.eos).toMatchObject({ idemp_state: 'Init', producer_id: -1 });
});

test('messages are counted as they wait, travel and are delivered', () => {
  const { rk, cluster, send, flush, statistics, total } = measured({}, { partitions: 2 });
  for (const text of ['one', 'two', 'three']) send(text, { partition: 0 });
  const queued = statistics((stats) => partitionOf(stats));
  expect(queued).toMatchObject({ msg_cnt: 3, msg_size: 11, txmsgs: 0, metadata_cache_cnt: 1 });
  expect(partitionOf(queued)).toMatchObject({ msgq_cnt: 3, msgq_bytes: 11, msgs: 3, leader: 1 });

  flush();
  const sent = statistics((stats) => stats.msg_cnt === 0);
  // A batch's header has 61 bytes, and each of these records 7 beside its payload.
  const bytes = 61 + 3 * 7 + 11;
  expect(sent).toMatchObject({ msg_cnt: 0, txmsgs: 3, txmsg_bytes: bytes });
  expect(partitionOf(sent)).toMatchObject({ msgq_cnt: 0, txmsgs: 3, txbytes: bytes, msgs: 3 });
  expect(partitionOf(sent, 1)).toMatchObject({ txmsgs: 0, msgs: 0 });
  expect(brokerOf(sent)).toMatchObject({
    state: 'UP',
    source: 'learned',
    connects: 1,
    disconnects: 0,
    req: { Produce: 1, ApiVersion: 1 },
    toppars: { 'events-1': { topic: 'events', partition: 1 } },
    tx: sent.tx,
    rx: sent.tx,
    txbytes: sent.tx_bytes,
  });
  expect(total(({ topics }) => topics.events?.batchcnt, 'sum')).toBe(3);
  expect(total(({ topics }) => topics.events?.batchsize, 'p99')).toBe(bytes);
  expect(total((stats) => brokerOf(stats)?.int_latency, 'cnt')).toBe(1);

  k.rd_kafka_mock_broker_set_rtt(cluster, 1, 600_000);
  send('four', { partition: 0 });
  k.rd_kafka_flush(rk, 0);
  const waiting = statistics((stats) => brokerOf(stats).waitresp_msg_cnt > 0);
  expect(brokerOf(waiting)).toMatchObject({ waitresp_msg_cnt: 1, outbuf_msg_cnt: 0 });
  expect(partitionOf(waiting)).toMatchObject({ msgs_inflight: 1, msgs: 4 });
});

test('sequence numbers follow the answers', () => {
  const { rk, cluster, send, flush, statistics } = measured({ 'enable.idempotence': true });
  for (const text of 'ab') send(text);
  flush();
  k.rd_kafka_mock_broker_set_rtt(cluster, 1, 600_000);
  send('c');
  k.rd_kafka_flush(rk, 0);
  const stats = statistics((one) => partitionOf(one).msgs_inflight === 1);
  expect(partitionOf(stats)).toMatchObject({ next_ack_seq: 2, acked_msgid: 2, msgs: 3 });
});

test('messages that await metadata are in partition -1', () => {
  const { send, statistics } = measured({ 'bootstrap.servers': '' });
  send('abc');
  const stats = statistics();
  expect(stats.topics.events.metadata_age).toBe(-1);
  expect(partitionOf(stats, -1)).toMatchObject({ partition: -1, msgq_cnt: 1, msgq_bytes: 3 });
});

test('a lost connection and its retry are counted', () => {
  const { cluster, send, flush, statistics } = measured({
    'retry.backoff.ms': 1,
    'reconnect.backoff.ms': 1,
  });
  k.rd_kafka_mock_push_request_errors(
    cluster,
    k.RD_KAFKAP_Produce,
    1,
    k.RD_KAFKA_RESP_ERR__TRANSPORT,
  );
  send('a');
  flush();
  const stats = statistics();
  expect(brokerOf(stats)).toMatchObject({ txretries: 1, disconnects: 1, req: { Produce: 2 } });
  expect(brokerOf(stats).txerrs).toBeGreaterThanOrEqual(1);
  expect(partitionOf(stats)).toMatchObject({ txmsgs: 2, msgs: 1 });
});

test('round trips are in microseconds', () => {
  const { send, flush, statistics, all } = measured({ 'test.mock.broker.rtt': 20 });
  send('a');
  flush();
  statistics();
  const { rtt } = all.map(brokerOf).findLast((broker) => broker?.rtt.cnt > 0);
  expect(rtt.min).toBeGreaterThan(15_000);
  expect(rtt.p50).toBeGreaterThanOrEqual(rtt.min);
  expect(rtt.p99_99).toBe(rtt.max);
});

test('throttling reaches its callback and the statistics, and so does its end', () => {
  const calls = [];
  const { rk, cluster, send, flush, statistics, total } = measured(
    {},
    { configure: (conf) => k.rd_kafka_conf_set_throttle_cb(conf, (...all) => calls.push(all)) },
  );
  for (const throttleMs of [0, 7, 0, 0]) {
    cluster.native.setThrottle(1, throttleMs);
    send('a');
    flush();
  }
  const { nodename } = brokerOf(statistics());
  expect(calls.map((call) => call.slice(0, 4))).toEqual([
    [rk, nodename, 1, 7],
    [rk, nodename, 1, 0],
  ]);
  expect(total((stats) => brokerOf(stats)?.throttle, 'sum')).toBe(7);
});

test('statistics that nobody polls for stop growing', () => {
  const configure = (conf) => k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_STATS);
  // Each has this id twice, with six bytes for a letter: more than 360,000 bytes.
  const properties = { 'statistics.interval.ms': 1, 'client.id': '\u0001'.repeat(30_000) };
  const { rk } = makeProducer(properties, { configure });
  const most = Math.ceil(2 ** 24 / 360_000);
  blockUntil(() => k.rd_kafka_outq_len(rk) >= most - 1);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  expect(k.rd_kafka_outq_len(rk)).toBeLessThanOrEqual(most);
});

test('the state of transactions and a fatal error are shown', () => {
  const { rk, statistics } = measured({ 'transactional.id': 't', 'linger.ms': 0 });
  expect(statistics().eos).toMatchObject({ txn_state: 'Init', producer_id: -1, epoch_cnt: 0 });
  k.rd_kafka_init_transactions(rk, WAIT_MS);
  expect(statistics().eos).toMatchObject({ txn_state: 'Ready', txn_may_enq: false });
  k.rd_kafka_begin_transaction(rk);
  expect(statistics().eos).toMatchObject({
    idemp_state: 'Assigned',
    txn_state: 'InTransaction',
    txn_may_enq: true,
    producer_epoch: 0,
    epoch_cnt: 1,
  });
  k.rd_kafka_test_fatal_error(rk, k.RD_KAFKA_RESP_ERR__FENCED, 'on purpose');
  expect(statistics()).toMatchObject({
    eos: { idemp_state: 'FatalError', txn_may_enq: false },
    fatal: { reason: expect.stringContaining('on purpose'), cnt: 1 },
  });
});

test('statistics come as events, and not at all without an interval', () => {
  const queueOf = (properties) => {
    const configure = (conf) => k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_STATS);
    return k.rd_kafka_queue_get_main(makeProducer(properties, { configure }).rk);
  };
  const silent = queueOf({});
  const event = k.rd_kafka_queue_poll(queueOf({ 'statistics.interval.ms': 10 }), WAIT_MS);
  expect(k.rd_kafka_event_name(event)).toBe('Stats');
  expect(JSON.parse(k.rd_kafka_event_stats(event)).type).toBe('producer');
  expect(k.rd_kafka_queue_length(silent)).toBe(0);
});

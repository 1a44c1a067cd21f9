const k = require('rdkafka-shim');
const { makeProducer, WAIT_MS } = require('../support/producer');

/** A producer whose `statistics(holds)` gives the next statistics that are made and satisfy it. */
function measured(properties = {}, options = {}) {
  const all = [];
  const producer = makeProducer(
    { 'statistics.interval.ms': 10, 'linger.ms': 60_000, ...properties },
    {
      ...options,
      configure: (conf) =>
        k.rd_kafka_conf_set_stats_cb(conf, (_rk, json, length) => {
          expect(length).toBe(Buffer.byteLength(json));
          all.push(JSON.parse(json));
        }),
    },
  );
  const statistics = (holds = () => true) => {
    k.rd_kafka_poll(producer.rk, 0);
    const before = all.length;
    producer.pollUntil(() => all.length > before && holds(all.at(-1)));
    return all.at(-1);
  };
  // Each window covers one interval, so a total spans all of them.
  const total = (windowOf, field) =>
    all.reduce((sum, one) => sum + (windowOf(one)?.[field] ?? 0), 0);
  return { ...producer, all, statistics, total };
}

const brokerOf = ({ brokers }) => Object.values(brokers).find(({ nodeid }) => nodeid === 1);
const partitionOf = ({ topics }, index = 0) => topics.events.partitions[index];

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
  expect(stats).not.toHaveProperty('eos');
});

test('messages are counted as they wait, travel and are delivered', () => {
  const { rk, cluster, send, flush, statistics, total } = measured({}, { partitions: 2 });
  for (const text of ['one', 'two', 'three']) send(text, { partition: 0 });
  const queued = statistics((stats) => partitionOf(stats));
  expect(queued).toMatchObject({ msg_cnt: 3, msg_size: 11, txmsgs: 0, metadata_cache_cnt: 1 });
  expect(partitionOf(queued)).toMatchObject({ msgq_cnt: 3, msgq_bytes: 11, msgs: 3, leader: 1 });

  flush();
  const sent = statistics();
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

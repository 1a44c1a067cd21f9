// The controls that change a cluster's brokers, and those that show what they received.
const k = require('rdkafka-shim');
const { makeProducer, WAIT_MS } = require('../support/producer');

const PRODUCE = k.RD_KAFKAP_Produce;
const name = k.rd_kafka_err2name;
const open = (properties) =>
  makeProducer({ 'test.mock.num.brokers': 2, ...properties }, { partitions: 3 });

function describeCluster({ rk }) {
  const metadata = k.cell();
  expect(k.rd_kafka_metadata(rk, 1, null, metadata, WAIT_MS)).toBe(0);
  const { brokers, topics } = metadata.value;
  const leaders = topics[0].partitions.map(({ leader }) => leader);
  return { brokers, ids: brokers.map(({ id }) => id), leaders };
}

// Gives the broker that stored a message for each partition.
function deliverToAll(p) {
  const reports = [0, 1, 2].map((partition) => {
    p.send('a', { partition });
    return p.flush().at(-1);
  });
  expect(reports.map(({ err }) => err)).toEqual([0, 0, 0]);
  return reports.map(k.rd_kafka_message_broker_id);
}

test('partitions follow the brokers that come and go, and keep their records', () => {
  const p = open({ 'enable.idempotence': true });
  expect(deliverToAll(p)).toEqual([1, 2, 1]);
  expect(k.rd_kafka_mock_broker_add(p.cluster, 70)).toBe(0);
  expect(deliverToAll(p)).toEqual([1, 2, 70]);
  expect(k.rd_kafka_mock_broker_decommission(p.cluster, 1)).toBe(0);
  expect(deliverToAll(p)).toEqual([2, 70, 2]);
  expect(describeCluster(p)).toMatchObject({ ids: [2, 70], leaders: [2, 70, 2] });
  expect([0, 1, 2].map((partition) => p.stored(partition).length)).toEqual([3, 3, 3]);
  expect(name(k.rd_kafka_mock_broker_set_up(p.cluster, 1))).toBe('BROKER_NOT_AVAILABLE');
});

test('a transaction outlives the broker that coordinated it', () => {
  const p = open({ 'transactional.id': 'txn' });
  k.rd_kafka_mock_coordinator_set(p.cluster, 'transaction', 'txn', 2);
  expect(k.rd_kafka_init_transactions(p.rk, WAIT_MS)).toBeNull();
  k.rd_kafka_begin_transaction(p.rk);
  deliverToAll(p);
  k.rd_kafka_mock_broker_decommission(p.cluster, 2);
  expect(k.rd_kafka_commit_transaction(p.rk, WAIT_MS)).toBeNull();
  expect(p.stored(1)).toEqual(['a']);
});

test('a cluster may lose every broker, and refuses ids that make no sense', () => {
  const { cluster } = open();
  const [add, remove] = [k.rd_kafka_mock_broker_add, k.rd_kafka_mock_broker_decommission];
  expect([add(cluster, 2), add(cluster, -1), remove(cluster, 3)].map(name)).toEqual([
    '_INVALID_ARG',
    '_INVALID_ARG',
    'BROKER_NOT_AVAILABLE',
  ]);
  expect([remove(cluster, -1), k.rd_kafka_mock_topic_create(cluster, 'b', 2, 1)]).toEqual([0, 0]);
  expect([add(cluster, 2), add(cluster, 0)]).toEqual([0, 0]);
  expect(k.rd_kafka_mock_partition_set_leader(cluster, 'b', 0, 2)).toBe(0);
});

test('clients are given the address that was set', () => {
  const p = open();
  const [first, second] = describeCluster(p).brokers;
  k.rd_kafka_mock_broker_set_host_port(p.cluster, 2, 'localhost', second.port);
  for (const id of [-1, 9])
    k.rd_kafka_mock_broker_set_host_port(p.cluster, id, 'localhost', first.port);
  expect(describeCluster(p).brokers).toEqual([first, { ...second, host: 'localhost' }]);
  expect(() => k.rd_kafka_mock_broker_set_host_port(p.cluster, 1, 'h'.repeat(256), 1)).toThrow(
    '255 bytes',
  );
});

test('a rack is set for a broker that exists, or for all', () => {
  const p = open();
  const setRack = (id, rack) => name(k.rd_kafka_mock_broker_set_rack(p.cluster, id, rack));
  expect([
    setRack(-1, 'east'),
    setRack(2, null),
    setRack(3, 'a'),
    setRack(1, 'a'.repeat(40_000)),
  ]).toEqual(['NO_ERROR', 'NO_ERROR', 'BROKER_NOT_AVAILABLE', '_INVALID_ARG']);
});

test('each cluster has its own id', () => {
  const [one, other] = [open(), open()].map(({ rk }) => k.rd_kafka_clusterid(rk, WAIT_MS));
  expect(one).toMatch(/^mock-cluster-/);
  expect(one).not.toBe(other);
});

test("error_stack_cnt counts what is left of one broker's errors", () => {
  const p = open();
  const left = (id) => {
    const count = k.cell();
    const code = k.rd_kafka_mock_broker_error_stack_cnt(p.cluster, id, PRODUCE, count);
    return code === 0 ? count.value : name(code);
  };
  const refusal = k.RD_KAFKA_RESP_ERR_INVALID_RECORD;
  k.rd_kafka_mock_broker_push_request_error_rtts(p.cluster, 1, PRODUCE, 2, refusal, 0, 0, 0);
  k.rd_kafka_mock_push_request_errors(p.cluster, PRODUCE, 1, refusal);
  expect([1, 2, 3, -1].map(left)).toEqual([2, 0, '_UNKNOWN_BROKER', '_UNKNOWN_BROKER']);
  p.send('a', { partition: 0 });
  p.flush();
  expect(left(1)).toBe(1);
});

test('requests are tracked with their broker, type and time, between start and stop', () => {
  const p = open();
  const now = () => Number(process.hrtime.bigint() / 1000n);
  const produced = () => {
    const count = k.cell();
    const requests = k.rd_kafka_mock_get_requests(p.cluster, count);
    k.rd_kafka_mock_request_destroy_array(requests, count.value);
    expect(requests).toHaveLength(count.value);
    return requests.filter((one) => k.rd_kafka_mock_request_api_key(one) === PRODUCE);
  };
  deliverToAll(p);
  expect(produced()).toEqual([]);

  k.rd_kafka_mock_start_request_tracking(p.cluster);
  const start = now();
  deliverToAll(p);
  const times = [start, ...produced().map(k.rd_kafka_mock_request_timestamp), now()];
  expect(produced().map(k.rd_kafka_mock_request_id)).toEqual([1, 2, 1]);
  expect(times).toEqual([...times].sort((a, b) => a - b));

  k.rd_kafka_mock_clear_requests(p.cluster);
  deliverToAll(p);
  expect(produced()).toHaveLength(3);
  k.rd_kafka_mock_stop_request_tracking(p.cluster);
  deliverToAll(p);
  expect(produced()).toEqual([]);
});

test.each([
  [5, false],
  [4, true],
])(
  'with EndTxn up to version %d, the classic transaction protocol is used: %s',
  (max, isClassic) => {
    const { cluster } = open();
    k.rd_kafka_mock_set_apiversion(cluster, k.RD_KAFKAP_EndTxn, 0, max);
    k.rd_kafka_mock_start_request_tracking(cluster);
    const brokers = k.rd_kafka_mock_cluster_bootstraps(cluster);
    const p = makeProducer({ 'bootstrap.servers': brokers, 'transactional.id': 'txn' });
    k.rd_kafka_init_transactions(p.rk, WAIT_MS);
    k.rd_kafka_begin_transaction(p.rk);
    p.send('a');
    expect(k.rd_kafka_commit_transaction(p.rk, WAIT_MS)).toBeNull();
    const keys = k.rd_kafka_mock_get_requests(cluster, null).map(({ api_key }) => api_key);
    expect(keys.includes(k.RD_KAFKAP_AddPartitionsToTxn)).toBe(isClassic);
  },
);

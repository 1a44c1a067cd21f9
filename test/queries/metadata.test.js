const k = require('rdkafka-shim');
const { makeProducer, WAIT_MS } = require('../support/producer');

const {
  RD_KAFKA_RESP_ERR__DESTROY: DESTROY,
  RD_KAFKA_RESP_ERR__TIMED_OUT: TIMED_OUT,
  RD_KAFKA_RESP_ERR__TRANSPORT: TRANSPORT,
  RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION: UNKNOWN_PARTITION,
} = k;
const QUICK = {
  'topic.metadata.refresh.fast.interval.ms': 1,
  'reconnect.backoff.ms': 1,
  'reconnect.backoff.max.ms': 20,
};

function metadataOf(rk, all, only) {
  const metadata = k.cell();
  expect(k.rd_kafka_metadata(rk, all, only, metadata, WAIT_MS)).toBe(0);
  k.rd_kafka_metadata_destroy(metadata.value);
  return metadata.value;
}

function watermarks(rk, topic, partition, timeout = WAIT_MS) {
  const [low, high] = [k.cell(), k.cell()];
  const code = k.rd_kafka_query_watermark_offsets(rk, topic, partition, low, high, timeout);
  return code || [low.value, high.value];
}

const namesIn = ({ topics }) => topics.map(({ topic }) => topic).sort();

describe('metadata', () => {
  test('lists brokers, partitions and leaders', () => {
    const { rk, rkt, cluster } = makeProducer({ 'test.mock.num.brokers': 3 }, { partitions: 2 });
    k.rd_kafka_mock_partition_set_leader(cluster, 'events', 1, 3);
    const metadata = metadataOf(rk, 0, rkt);
    expect(metadata).toMatchObject({ broker_cnt: 3, topic_cnt: 1 });
    const addresses = metadata.brokers.map(({ host, port }) => `${host}:${port}`);
    expect(addresses.join(',')).toBe(k.rd_kafka_mock_cluster_bootstraps(cluster));
    const origin = metadata.orig_broker_id;
    expect(metadata.orig_broker_name).toBe(`${addresses[origin - 1]}/${origin}`);
    expect(metadata.topics[0]).toMatchObject({ topic: 'events', err: 0, partition_cnt: 2 });
    const partition = metadata.topics[0].partitions[1];
    expect(partition).toMatchObject({ id: 1, err: 0, leader: 3 });
    expect(partition.replicas).toHaveLength(partition.replica_cnt);
    expect(partition.isrs).toHaveLength(partition.isr_cnt);
  });

  test('covers all topics, one, or those in use', () => {
    const { rk, rkt, cluster, openTopic } = makeProducer({ 'allow.auto.create.topics': false });
    k.rd_kafka_mock_topic_create(cluster, 'unused', 1, 1);
    const missing = openTopic('missing');
    expect(namesIn(metadataOf(rk, 1, rkt))).toEqual(['events', 'unused']);
    expect(namesIn(metadataOf(rk, 0, null))).toEqual(['events', 'missing']);
    expect(metadataOf(rk, 0, missing).topics).toEqual([
      {
        topic: 'missing',
        err: k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
        partition_cnt: 0,
        partitions: [],
      },
    ]);
  });

  test('teaches the producer what it learns', () => {
    const { rk, rkt, cluster, send } = makeProducer();
    metadataOf(rk, 0, rkt);
    expect([send('a', { partition: 1 }), k.errno()]).toEqual([-1, k.ESRCH]);
    k.rd_kafka_mock_partition_set_leader(cluster, 'events', 0, -1);
    metadataOf(rk, 0, rkt);
    expect(k.rd_kafka_topic_partition_available(rkt, 0)).toBe(0);
  });

  test('is asked for again when the connection is lost, and keeps concurrent answers apart', async () => {
    const { rk, rkt, cluster, openTopic } = makeProducer(QUICK);
    metadataOf(rk, 0, rkt);
    k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_Metadata, 1, TRANSPORT);
    const [first, second] = [k.cell(), k.cell()];
    const codes = await Promise.all([
      k.rd_kafka_metadata_async(rk, 0, rkt, first, WAIT_MS),
      k.rd_kafka_metadata_async(rk, 0, openTopic('other'), second, WAIT_MS),
    ]);
    expect([codes, namesIn(first.value), namesIn(second.value)]).toEqual([
      [0, 0],
      ['events'],
      ['other'],
    ]);
  });

  test('leaves the cell alone with no broker to ask', () => {
    const { rk } = makeProducer({ 'bootstrap.servers': '' });
    const metadata = k.cell('untouched');
    expect([k.rd_kafka_metadata(rk, 1, null, metadata, 5), metadata.value]).toEqual([
      TRANSPORT,
      'untouched',
    ]);
    expect(() => k.rd_kafka_metadata(rk, 1, null, null, 5)).toThrow(/metadatap/);
  });
});

describe('watermarks', () => {
  test("are the leader's, after it has moved and has refused once", async () => {
    const { rk, cluster, send, flush } = makeProducer({ ...QUICK, 'test.mock.num.brokers': 2 });
    k.rd_kafka_mock_partition_set_leader(cluster, 'events', 0, 1);
    expect(watermarks(rk, 'events', 0)).toEqual([0, 0]);
    for (const text of 'abc') send(text);
    flush();
    k.rd_kafka_mock_partition_set_leader(cluster, 'events', 0, 2);
    const faults = [k.RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, TRANSPORT];
    k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_ListOffsets, 2, ...faults);
    const [low, high] = [k.cell(), k.cell()];
    expect(
      await k.rd_kafka_query_watermark_offsets_async(rk, 'events', 0, low, high, WAIT_MS),
    ).toBe(0);
    expect([low.value, high.value]).toEqual([0, 3]);
  });

  test('name what is missing, refused or out of reach, and create no topic', () => {
    const { rk, cluster } = makeProducer();
    expect(watermarks(rk, 'events', 1)).toBe(UNKNOWN_PARTITION);
    expect(watermarks(rk, 'events', -1)).toBe(UNKNOWN_PARTITION);
    expect(watermarks(rk, 'missing', 0)).toBe(UNKNOWN_PARTITION);
    expect(watermarks(rk, 'x'.repeat(40_000), 0)).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
    expect(namesIn(metadataOf(rk, 1, null))).toEqual(['events']);
    const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_ListOffsets, 1, denied);
    expect(watermarks(rk, 'events', 0)).toBe(denied);
    k.rd_kafka_mock_partition_set_leader(cluster, 'events', 0, -1);
    expect(watermarks(rk, 'events', 0, 20)).toBe(TIMED_OUT);
  });

  test.each([
    ['read_committed', 0],
    ['read_uncommitted', 1],
  ])('with %s, an open transaction leaves the high one at %i', (level, high) => {
    const { rk, send, flush } = makeProducer({ 'transactional.id': 't', 'isolation.level': level });
    k.rd_kafka_init_transactions(rk, WAIT_MS);
    k.rd_kafka_begin_transaction(rk);
    send('a');
    flush();
    expect(watermarks(rk, 'events', 0)).toEqual([0, high]);
    const attached = k.rd_kafka_attach(k.rd_kafka_share(rk), null);
    expect(watermarks(attached, 'events', 0)).toEqual([0, high]);
    k.rd_kafka_destroy(attached);
  });
});

test('the ids of the cluster and its controller are remembered once a broker has said', async () => {
  const { rk, cluster } = makeProducer();
  const pending = [
    k.rd_kafka_clusterid_async(rk, WAIT_MS),
    k.rd_kafka_controllerid_async(rk, WAIT_MS),
  ];
  const ids = await Promise.all(pending);
  expect(ids).toEqual([expect.stringMatching(/^mock-cluster-/), 1]);
  k.rd_kafka_mock_broker_set_down(cluster, 1);
  expect([k.rd_kafka_clusterid(rk, 0), k.rd_kafka_controllerid(rk, 0)]).toEqual(ids);
  const alone = makeProducer({ 'bootstrap.servers': '' }).rk;
  expect([k.rd_kafka_clusterid(alone, 1), k.rd_kafka_controllerid(alone, 1)]).toEqual([null, -1]);
});

describe('a ping', () => {
  test('follows a broker that goes and comes back', async () => {
    const { rk, cluster, errors, pollUntil } = makeProducer(QUICK);
    expect(await k.rd_kafka_ping_async(rk, WAIT_MS)).toBe(0);
    k.rd_kafka_mock_broker_set_down(cluster, 1);
    pollUntil(() => errors.length > 0);
    expect(await k.rd_kafka_ping_async(rk, 20)).toBe(TRANSPORT);
    k.rd_kafka_mock_broker_set_up(cluster, 1);
    expect(await k.rd_kafka_ping_async(rk, WAIT_MS)).toBe(0);
  });

  test('fails on a connection that is up and silent', async () => {
    const { rk, cluster } = makeProducer();
    await k.rd_kafka_ping_async(rk, WAIT_MS);
    k.rd_kafka_mock_broker_set_rtt(cluster, 1, 600_000);
    expect([TIMED_OUT, TRANSPORT]).toContain(await k.rd_kafka_ping_async(rk, 20));
  });

  test(
    'gets past a frozen broker to one that answers',
    async () => {
      const { rk, rkt, cluster } = makeProducer({ 'test.mock.num.brokers': 2 });
      k.rd_kafka_mock_broker_set_rtt(cluster, metadataOf(rk, 0, rkt).orig_broker_id, 600_000);
      expect(await k.rd_kafka_ping_async(rk, WAIT_MS)).toBe(0);
    },
    WAIT_MS,
  );
});

test('pending queries end with their signal or their handle', async () => {
  const { rk } = makeProducer({ 'bootstrap.servers': '' });
  const controller = new AbortController();
  const aborted = k.rd_kafka_ping_async(rk, -1, controller.signal);
  controller.abort('enough');
  await expect(aborted).rejects.toBe('enough');
  const pending = [
    k.rd_kafka_ping_async(rk, -1),
    k.rd_kafka_metadata_async(rk, 1, null, k.cell(), -1),
    k.rd_kafka_query_watermark_offsets_async(rk, 'events', 0, k.cell(), k.cell(), -1),
    k.rd_kafka_clusterid_async(rk, -1),
    k.rd_kafka_controllerid_async(rk, -1),
  ];
  k.rd_kafka_destroy(rk);
  expect(await Promise.all(pending)).toEqual([DESTROY, DESTROY, DESTROY, null, -1]);
});

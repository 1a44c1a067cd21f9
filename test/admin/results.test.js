// How a result reaches its caller.
const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer, WAIT_MS } = require('../support/producer');
const { topicAdminOf } = require('../support/topic-admin');

const { create, newTopic, newPartitions, optionsWith, outcomeOf, partitionsOf, request } =
  topicAdminOf(k);

const OK = ['NO_ERROR'];
const open = (configure) => makeProducer({}, { topic: null, configure });
const createAsync = (rk, name, signal) =>
  k.rd_kafka_CreateTopics_async(rk, [newTopic(name)], 1, null, signal);

describe('on a queue', () => {
  test('it is an event of its own type, with the opaque', () => {
    const opaque = {};
    const event = request(open().rk, 'CreateTopics', [newTopic('a')], { opaque });
    expect(k.rd_kafka_event_type(event)).toBe(k.RD_KAFKA_EVENT_CREATETOPICS_RESULT);
    expect(k.rd_kafka_event_opaque(event)).toBe(opaque);
    expect(k.rd_kafka_event_CreateTopics_result(event)).toBe(event);
    expect(k.rd_kafka_event_DeleteTopics_result(event)).toBeNull();
    expect(k.rd_kafka_event_CreatePartitions_result(null)).toBeNull();
    expect(() => k.rd_kafka_DeleteTopics_result_topics(event, null)).toThrow('another type');
  });

  test('it waits through polls and flushes, and does not hold them up', async () => {
    const { rk } = open();
    const queue = k.rd_kafka_queue_get_main(rk);
    k.rd_kafka_CreateTopics(rk, [newTopic('a')], 1, null, queue);
    blockUntil(() => k.rd_kafka_queue_length(queue) === 1);
    k.rd_kafka_poll(rk, 1);
    expect([k.rd_kafka_flush(rk, 0), k.rd_kafka_outq_len(rk)]).toEqual([0, 0]);
    expect(outcomeOf(k.rd_kafka_queue_poll(queue, 0))).toEqual(OK);
    k.rd_kafka_CreateTopics(rk, [newTopic('b')], 1, null, queue);
    expect(outcomeOf(await k.rd_kafka_queue_poll_async(queue, WAIT_MS))).toEqual(OK);
  });

  test('it ends with its queue, while the request goes on', () => {
    const { rk } = open();
    const queue = k.rd_kafka_queue_new(rk);
    k.rd_kafka_CreateTopics(rk, [newTopic('waiting')], 1, null, queue);
    blockUntil(() => k.rd_kafka_queue_length(queue) === 1);
    k.rd_kafka_CreateTopics(rk, [newTopic('a')], 1, null, queue);
    k.rd_kafka_queue_destroy(queue);
    expect(create(rk, [newTopic('a')])).toEqual(['TOPIC_ALREADY_EXISTS']);
    expect(k.rd_kafka_queue_poll(k.rd_kafka_queue_get_main(rk), 0)).toBeNull();
  });

  test.each([false, true])(
    'the process lives for a background callback (blocked: %s)',
    async (blocks) => {
      const { status, stdout } = await runProcess((isBlocked) => {
        const configure = (conf) =>
          k.rd_kafka_conf_set_background_event_cb(conf, (_rk, event) => {
            console.log(k.rd_kafka_event_name(event));
          });
        const { rk } = makeProducer({ 'test.mock.broker.rtt': 20 }, { topic: null, configure });
        const queue = k.rd_kafka_queue_get_background(rk);
        k.rd_kafka_DeleteTopics(rk, [k.rd_kafka_DeleteTopic_new('a')], 1, null, queue);
        if (isBlocked) blockUntil(() => k.rd_kafka_queue_length(queue) === 1);
      }, blocks);
      expect([status, stdout]).toEqual([0, 'DeleteTopicsResult\n']);
    },
  );
});

describe('awaited', () => {
  test('requests are carried out in the order of their calls, from copies', async () => {
    const { rk } = open();
    const [topics, options] = [[newTopic('a')], optionsWith(rk, { opaque: 7 })];
    const pending = [
      k.rd_kafka_CreateTopics_async(rk, topics, 1, options),
      k.rd_kafka_DeleteTopics_async(rk, [k.rd_kafka_DeleteTopic_new('a')], 1, null),
      k.rd_kafka_CreateTopics_async(rk, topics, 1, null),
      k.rd_kafka_CreatePartitions_async(rk, [newPartitions('a', 3)], 1, null),
    ];
    k.rd_kafka_AdminOptions_set_opaque(options, 8);
    k.rd_kafka_AdminOptions_destroy(options);
    k.rd_kafka_NewTopic_destroy_array(topics, 1);
    const results = await Promise.all(pending);
    expect(results.map(outcomeOf)).toEqual([OK, OK, OK, OK]);
    expect(results.map(k.rd_kafka_event_opaque)).toEqual([7, null, null, null]);
    expect(partitionsOf(rk, 'a')).toHaveLength(3);
  });

  test('it is given although a blocking call met it first', async () => {
    const { rk } = open();
    const pending = createAsync(rk, 'a');
    create(rk, [newTopic('b')]);
    expect(outcomeOf(await pending)).toEqual(OK);
  });

  test('an aborted request rejects, and is not sent later', async () => {
    const { rk, cluster } = open();
    k.rd_kafka_mock_broker_set_down(cluster, 1);
    const controller = new AbortController();
    const pending = createAsync(rk, 'a', controller.signal);
    controller.abort(new Error('enough'));
    await expect(pending).rejects.toThrow('enough');
    await expect(createAsync(rk, 'a', controller.signal)).rejects.toThrow('enough');
    k.rd_kafka_mock_broker_set_up(cluster, 1);
    expect(outcomeOf(await createAsync(rk, 'a'))).toEqual(OK);
  });

  test("it is _DESTROY once its handle, or that handle's owner, is destroyed", async () => {
    const { rk } = makeProducer({ 'bootstrap.servers': '' });
    const attached = k.rd_kafka_attach(k.rd_kafka_share(rk), null, null);
    const queue = k.rd_kafka_queue_new(attached);
    k.rd_kafka_CreateTopics(attached, [newTopic('a')], 1, null, queue);
    const pending = [createAsync(rk, 'a'), createAsync(attached, 'a')];
    k.rd_kafka_destroy(rk);
    const results = [k.rd_kafka_queue_poll(queue, WAIT_MS), ...(await Promise.all(pending))];
    k.rd_kafka_destroy(attached);
    expect(results.map(outcomeOf)).toEqual(['_DESTROY', '_DESTROY', '_DESTROY']);
  });
});

test('misuse throws, and names the call and the argument', () => {
  const [{ rk }, other] = [open(), open()];
  const queue = k.rd_kafka_queue_new(rk);
  const [topic, ended] = [newTopic('a'), newTopic('b')];
  k.rd_kafka_NewTopic_destroy(ended);
  k.rd_kafka_NewTopic_destroy(ended);
  for (const [call, args, words] of [
    ['CreateTopics', [rk, [topic], 2, null, queue], 'at most 1'],
    ['CreateTopics', [rk, [ended], 1, null, queue], 'each topic has been destroyed'],
    ['CreateTopics', [rk, Array(1e9), 1e9, null, queue], 'each topic must be'],
    ['CreateTopics', [rk, [topic], 1, {}, queue], 'options must be'],
    ['CreateTopics', [rk, [topic], 1, null, null], 'rkqu must be'],
    ['CreateTopics', [other.rk, [topic], 1, null, queue], 'rkqu belongs to another'],
    ['DeleteTopics_async', [rk, [topic], 1, null], 'an rd_kafka_DeleteTopic_t'],
    ['CreateTopics_async', [rk, [topic], 1, null, 5], 'signal must be'],
    ['NewTopic_new', ['a', '1', 1, null], 'num_partitions must be'],
    ['NewTopic_set_config', [topic, 'retention.ms', 5], 'value must be'],
    ['NewTopic_set_replica_assignment', [topic, 0, ['1'], 1, null], 'each broker id must be'],
    ['NewPartitions_new', ['a', -1, null], 'new_total_cnt must be'],
    ['DeleteTopic_new', [null], 'topic must be'],
    ['topic_result_name', [{}], 'topicres must be'],
  ]) {
    expect(() => k[`rd_kafka_${call}`](...args)).toThrow(
      new RegExp(`^rd_kafka_${call}: .*${words}`),
    );
  }
  expect(partitionsOf(rk, 'a')).toBeNull();
});

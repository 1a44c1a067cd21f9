// Creating, growing and deleting topics.
const { randomUUID } = require('node:crypto');
const ours = require('rdkafka-shim');
const { topicAdminOf } = require('../../../support/topic-admin');
const { WAIT_MS } = require('../kit');

// librdkafka's mock serves none of these requests, so both libraries talk to this package's.
function withOurMock({ open }, use) {
  const conf = ours.rd_kafka_conf_new();
  ours.rd_kafka_conf_set(conf, 'log_level', '0', null);
  const host = ours.rd_kafka_new(ours.RD_KAFKA_PRODUCER, conf, null);
  const mock = ours.rd_kafka_mock_cluster_new(host, 3);
  const connect = () => open({ 'bootstrap.servers': ours.rd_kafka_mock_cluster_bootstraps(mock) });
  try {
    use(mock, connect);
  } finally {
    ours.rd_kafka_destroy(host);
  }
}

// What a caller can see of a call that may refuse: its result, and whether it said why.
function attempt(call) {
  const errstr = { value: '' };
  const result = call(errstr);
  return [typeof result === 'number' ? result : result !== null, errstr.value !== ''];
}

// The same requests for Kafka and for the mock.
function exercise(k, see, rk) {
  const { create, grow, remove, newTopic, newPartitions, partitionsOf } = topicAdminOf(k);
  const [a, b, c, d] = [1, 2, 3, 4].map(() => randomUUID());
  const assignments = [[1], [1]];
  see(
    'create',
    create(rk, [newTopic(a, 2), newTopic('bad name'), newTopic(b, 3, -1, { assignments })]),
  );
  see(
    'refusals',
    create(rk, [
      newTopic(c, 0),
      newTopic(a),
      newTopic(d, 1, 9),
      newTopic(randomUUID(), 1, -1, { assignments: [[9]] }),
      newTopic(randomUUID(), 1, 1, { config: { 'retention.ms': null } }),
    ]),
  );
  see('validate', create(rk, [newTopic(c), newTopic(a)], { validate_only: 1 }));
  see('defaults', create(rk, [newTopic(c, -1, -1)]));
  see('validate growth', grow(rk, [newPartitions(a, 9)], { validate_only: 1 }));
  see('grow', grow(rk, [newPartitions(d, 2), newPartitions(a, 3, [[1]]), newPartitions(b, 2)]));
  see('too few assigned', grow(rk, [newPartitions(b, 4, [[1]])]));
  see('delete', remove(rk, [d, c]));
  see('empty', [create(rk, []), grow(rk, []), remove(rk, [])]);
  return () => [a, b, c].map((topic) => partitionsOf(rk, topic)?.length).join() === '3,2,';
}

module.exports = {
  'what describes a topic'({ k, see }) {
    const counts = [
      [1, 1],
      [-1, -1],
      [0, 0],
      [-2, 1],
      [1, -2],
      [100_000, 10_000],
      [100_001, 1],
      [1, 10_001],
    ];
    see(
      'NewTopic',
      counts.map((pair) => attempt((e) => k.rd_kafka_NewTopic_new('t', ...pair, e))),
    );
    see(
      'no name',
      attempt((e) => k.rd_kafka_NewTopic_new(null, 1, 1, e)),
    );
    see(
      'NewPartitions',
      [0, 1, 100_000, 100_001].map((n) => attempt((e) => k.rd_kafka_NewPartitions_new('t', n, e))),
    );
    const assign = (type, one) =>
      [
        [1, 1],
        [0, 10_001],
        [0, 1],
        [0, 1],
        [1, 0],
      ].map(([index, count]) =>
        attempt((e) =>
          k[`rd_kafka_${type}_set_replica_assignment`](one, index, Array(10_001).fill(1), count, e),
        ),
      );
    for (const pair of [
      [2, -1],
      [2, 1],
      [-1, -1],
    ])
      see(`assigning to ${pair}`, assign('NewTopic', k.rd_kafka_NewTopic_new('t', ...pair, null)));
    see(
      'assigning added ones',
      assign('NewPartitions', k.rd_kafka_NewPartitions_new('t', 5, null)),
    );
    const topic = k.rd_kafka_NewTopic_new('t', 1, 1, null);
    see(
      'config',
      [
        ['a', 'b'],
        ['a', null],
        [null, 'b'],
      ].map((pair) => k.rd_kafka_NewTopic_set_config(topic, ...pair)),
    );
    k.rd_kafka_NewTopic_destroy_array([topic], 1);
  },

  options({ k, see, open }) {
    const { rk } = open();
    see(
      'unknown kinds',
      [-1, 1000].map((kind) => k.rd_kafka_AdminOptions_new(rk, kind)),
    );
    for (const kind of ['ANY', 'CREATETOPICS', 'DELETETOPICS', 'CREATEPARTITIONS']) {
      const options = k.rd_kafka_AdminOptions_new(rk, k[`RD_KAFKA_ADMIN_OP_${kind}`]);
      for (const option of ['request_timeout', 'operation_timeout', 'validate_only', 'broker']) {
        const set = (value) =>
          attempt((e) => k[`rd_kafka_AdminOptions_set_${option}`](options, value, e));
        see(`${kind} ${option}`, [-2, -1, 0, 1, 2, 3_600_000, 3_600_001].map(set));
      }
      k.rd_kafka_AdminOptions_destroy(options);
    }
  },

  'requests to Kafka'({ k, see, open, waitUntil }) {
    waitUntil(exercise(k, see, open().rk));
  },

  'requests to the mock'(kit) {
    withOurMock(kit, (_mock, connect) => kit.waitUntil(exercise(kit.k, kit.see, connect().rk)));
  },

  'result events'({ k, see, open, name }) {
    const { newTopic, newPartitions, request, topicsOf } = topicAdminOf(k);
    const { rk } = open();
    const topic = randomUUID();
    const requests = {
      CreateTopics: [newTopic('bad name'), newTopic(topic)],
      CreatePartitions: [newPartitions(topic, 1)],
      DeleteTopics: [k.rd_kafka_DeleteTopic_new(topic)],
    };
    for (const [kind, changes] of Object.entries(requests)) {
      const event = request(rk, kind, changes, { opaque: kind });
      see(kind, {
        type: [k.rd_kafka_event_type(event), k.rd_kafka_event_name(event)],
        error: name(k.rd_kafka_event_error(event)),
        opaque: k.rd_kafka_event_opaque(event),
        casts: Object.keys(requests).map((as) => k[`rd_kafka_event_${as}_result`](event) !== null),
        topics: topicsOf(event).map((one) => [
          k.rd_kafka_topic_result_name(one).replace(topic, 'topic'),
          k.rd_kafka_topic_result_error_string(one)?.replace(topic, 'topic'),
        ]),
      });
      k.rd_kafka_event_destroy(event);
    }
  },

  timeouts({ k, see, open }) {
    const { create, newTopic, request, topicsOf } = topicAdminOf(k);
    const topics = [newTopic(randomUUID())];
    const alone = open({ 'bootstrap.servers': '', 'socket.timeout.ms': 50 });
    const event = request(alone.rk, 'CreateTopics', topics);
    see('by default', [
      k.rd_kafka_event_error(event),
      topicsOf(event),
      k.rd_kafka_event_opaque(event),
    ]);
    k.rd_kafka_event_destroy(event);
    const { rk } = open();
    see('no such broker', create(rk, topics, { broker: 99, request_timeout: 50 }));
    see('no time', create(rk, topics, { request_timeout: 0 }));
  },

  'an old broker, and a slow one'(kit) {
    const { create, grow, newTopic, newPartitions } = topicAdminOf(kit.k);
    withOurMock(kit, (mock, connect) => {
      ours.rd_kafka_mock_set_apiversion(mock, ours.RD_KAFKAP_CreateTopics, 2, 3);
      ours.rd_kafka_mock_set_apiversion(mock, ours.RD_KAFKAP_CreatePartitions, -1, -1);
      const { rk } = connect();
      kit.see('defaults', [create(rk, [newTopic('a', -1, 1)]), create(rk, [newTopic('a', 1, -1)])]);
      kit.see('growth', grow(rk, [newPartitions('a', 2)]));
      const late = ours.RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT;
      ours.rd_kafka_mock_push_request_errors(mock, ours.RD_KAFKAP_CreateTopics, 1, late);
      kit.see('late', create(rk, [newTopic('a')]));
    });
  },

  'a controller that moves or hangs up'(kit) {
    const { create, newTopic } = topicAdminOf(kit.k);
    withOurMock(kit, (mock, connect) => {
      const { rk } = connect();
      kit.see('another broker', create(rk, [newTopic('a')], { broker: 2 }));
      const after = (error) => {
        const code = ours[`RD_KAFKA_RESP_ERR_${error}`];
        ours.rd_kafka_mock_push_request_errors(mock, ours.RD_KAFKAP_CreateTopics, 1, code);
        return create(rk, [newTopic(error)]);
      };
      kit.seeDifference(
        'Controller that moves or hangs up',
        ['NOT_CONTROLLER', '_TRANSPORT'].map(after),
        {
          ours: [['NO_ERROR'], ['NO_ERROR']],
          librdkafka: [['NOT_CONTROLLER'], '_TRANSPORT'],
        },
      );
    });
  },

  'a topic that is named twice, and a dry run of a deletion'({ k, seeDifference, open }) {
    const { create, remove, newTopic } = topicAdminOf(k);
    const [{ rk }, topic] = [open(), randomUUID()];
    seeDifference('Topic named twice', create(rk, [newTopic(topic), newTopic(topic)]), {
      ours: ['INVALID_REQUEST', 'INVALID_REQUEST'],
      librdkafka: ['INVALID_REQUEST'],
    });
    create(rk, [newTopic(topic)]);
    seeDifference(
      '`DeleteTopics` with `validate_only`',
      remove(rk, [topic], { validate_only: 1 }),
      {
        ours: '_INVALID_ARG',
        librdkafka: ['NO_ERROR'],
      },
    );
  },

  'no operation timeout'({ k, see, seeDifference, open }) {
    const { create, newTopic } = topicAdminOf(k);
    const [{ rk }, topics] = [open(), [newTopic(randomUUID())]];
    see('outcome', create(rk, topics, { operation_timeout: -1 }));
    seeDifference('Operation timeout of 0 or -1', create(rk, topics), {
      ours: ['TOPIC_ALREADY_EXISTS'],
      librdkafka: ['NO_ERROR'],
    });
  },

  'a result on the main queue'({ k, seeDifference, open, waitUntil }) {
    const producer = open();
    k.rd_kafka_controllerid(producer.rk, WAIT_MS);
    const queue = k.rd_kafka_queue_get_main(producer.rk);
    k.rd_kafka_DeleteTopics(
      producer.rk,
      [k.rd_kafka_DeleteTopic_new(randomUUID())],
      1,
      null,
      queue,
    );
    waitUntil(() => k.rd_kafka_queue_length(queue) === 1);
    const counted = producer.queued();
    k.rd_kafka_poll(producer.rk, 0);
    seeDifference('Result on the main queue', [counted, k.rd_kafka_queue_length(queue)], {
      ours: [0, 1],
      librdkafka: [1, 0],
    });
    k.rd_kafka_queue_destroy(queue);
  },
};

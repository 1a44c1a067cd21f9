// What delivery reports and the other callbacks carry.
const { createTopic, readBack } = require('../../../support/kafka');

const LINGER_LONG = { 'linger.ms': 200_000 };
const OLD_TIME = 1_500_000_000_000;

const withoutOffset = ({ err, partition, status, value }) => ({ err, partition, status, value });
const offsets = (reports) => reports.map(({ offset }) => offset);

module.exports = {
  async 'dr_cb runs only without a dr_msg_cb'({ k, see, open, send, textOf }) {
    const topic = await createTopic();
    for (const isAlone of [false, true]) {
      const calls = [];
      const producer = open({}, (conf) => {
        k.rd_kafka_conf_set_opaque(conf, 'of the conf');
        k.rd_kafka_conf_set_dr_cb(conf, (rk, payload, ...rest) => {
          calls.push([rk === producer.rk, textOf(payload), ...rest]);
        });
        if (isAlone) k.rd_kafka_conf_set_dr_msg_cb(conf, null);
      });
      send(producer.topic(topic), { opaque: 'of the message' });
      see(`alone: ${isAlone}`, [producer.drain().length, calls, k.rd_kafka_opaque(producer.rk)]);
    }
  },

  async 'the accessors of a delivered message'({ k, see, open, name }) {
    for (const type of ['CreateTime', 'LogAppendTime']) {
      const topic = await createTopic({ config: { 'message.timestamp.type': type } });
      const producer = open();
      const seen = [];
      const times = [];
      producer.onReport = (message) => {
        const [kind, headers] = [{}, {}];
        times.push(k.rd_kafka_message_timestamp(message, kind));
        const code = k.rd_kafka_message_headers(message, headers);
        seen.push({
          kind: kind.value,
          isOwnTime: times.at(-1) === OLD_TIME,
          headers: code === 0 ? k.rd_kafka_header_cnt(headers.value) : name(code),
          errstr: k.rd_kafka_message_errstr(message),
          broker: k.rd_kafka_message_broker_id(message),
          hasLatency: k.rd_kafka_message_latency(message) > 0,
          epoch: k.rd_kafka_message_leader_epoch(message),
        });
      };
      const named = k.RD_KAFKA_V_TOPIC(topic);
      const extras = [k.RD_KAFKA_V_TIMESTAMP(OLD_TIME), k.RD_KAFKA_V_HEADER('h', 'v', -1)];
      k.rd_kafka_producev(producer.rk, named, ...extras, k.RD_KAFKA_V_END);
      k.rd_kafka_producev(producer.rk, named, k.RD_KAFKA_V_END);
      producer.drain();
      see(type, seen);
      const records = await readBack(topic);
      see(
        `${type} is the log's`,
        records.map(({ timestamp }, index) => timestamp === times[index]),
      );
    }
  },

  async 'a batch that the broker rejects'({ k, see, seeDifference, open, send }) {
    // A compacted topic refuses records that have no key.
    const topic = await createTopic({ config: { 'cleanup.policy': 'compact' } });
    const producer = open(LINGER_LONG);
    const rkt = producer.topic(topic);
    send(rkt, { key: 'k' });
    producer.drain();
    const seen = [];
    producer.onReport = (message) => {
      const kind = {};
      const isPayload = k.rd_kafka_message_errstr(message).startsWith('payload');
      seen.push({ isPayload, time: [k.rd_kafka_message_timestamp(message, kind), kind.value] });
    };
    for (let i = 0; i < 3; i++) send(rkt, { key: null, value: 'payload\0' });
    const reports = producer.drain();
    see(
      'statuses',
      reports.map(({ status }) => status),
    );
    see(
      'times',
      seen.map(({ time }) => time),
    );
    seeDifference('Offset without a place in the log', offsets(reports), {
      ours: [-1001, -1001, -1001],
      librdkafka: [-1, 0, 1],
    });
    seeDifference('`message_errstr`', seen[0].isPayload, { ours: false, librdkafka: true });
    producer.onReport = () => undefined;
    for (const key of ['k', null, 'k']) send(rkt, { key });
    seeDifference(
      'Record that the broker refuses',
      producer.drain().map(({ err }) => err),
      {
        ours: ['INVALID_RECORD', 'NO_ERROR', 'NO_ERROR'],
        librdkafka: ['INVALID_RECORD', 'INVALID_RECORD', 'INVALID_RECORD'],
      },
    );
  },

  async 'a batch that is too large for the topic'({ seeDifference, open, send }) {
    const producer = open(LINGER_LONG);
    const rkt = producer.warmTopic(await createTopic({ config: { 'max.message.bytes': 1000 } }));
    for (const value of [Buffer.alloc(600), Buffer.alloc(600)]) send(rkt, { value });
    seeDifference(
      'Batch too large for the broker',
      producer.drain().map(({ err }) => err),
      {
        ours: ['NO_ERROR', 'NO_ERROR'],
        librdkafka: ['MSG_SIZE_TOO_LARGE', 'MSG_SIZE_TOO_LARGE'],
      },
    );
  },

  async 'acks=0'({ see, seeDifference, open, send }) {
    const producer = open({ ...LINGER_LONG, acks: 0 });
    const rkt = producer.warmTopic(await createTopic());
    for (const value of 'abc') send(rkt, { value });
    const reports = producer.drain();
    see('reports', reports.map(withoutOffset));
    seeDifference('Offset without a place in the log', offsets(reports), {
      ours: [-1001, -1001, -1001],
      librdkafka: [-1001, -1000, -999],
    });
  },

  'a message that is never sent times out'({ see, open, send }) {
    const producer = open({ 'bootstrap.servers': '', 'message.timeout.ms': 100 });
    const rkt = producer.topic('unsent');
    for (const partition of [-1, 3]) send(rkt, { partition });
    see('reports', producer.drain());
  },

  async 'a fatal error stops the producer'({ k, see, open, send, name }) {
    const producer = open({ ...LINGER_LONG, 'enable.idempotence': true });
    const rkt = producer.warmTopic(await createTopic());
    const cause = k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
    const errstr = { value: '' };
    see('before', name(k.rd_kafka_fatal_error(producer.rk, errstr)));
    send(rkt);
    see(
      'raised',
      [1, 2].map(() => name(k.rd_kafka_test_fatal_error(producer.rk, cause, 'why'))),
    );
    see('cause', [name(k.rd_kafka_fatal_error(producer.rk, errstr)), errstr.value]);
    see('produce', send(rkt));
    see('reports', producer.awaitReports(1));
    producer.pollUntil(() => producer.errors.length > 0);
    see('errors', producer.errors);
  },
};

// The transactional calls, and what a read_committed reader then finds.
const { randomUUID } = require('node:crypto');
const { createTopic, readBack } = require('../../../support/kafka');
const { WAIT_MS } = require('../kit');

const valuesIn = async (topic) => (await readBack(topic)).map(({ value }) => value.toString());
// The two protocols write their markers at different offsets.
const outcomes = (reports) => reports.map(({ err, partition, status }) => [err, partition, status]);

function transactional({ k, open, errorOf }, properties = {}) {
  const producer = open({ 'transactional.id': randomUUID(), ...properties });
  const { rk } = producer;
  return Object.assign(producer, {
    init: () => errorOf(k.rd_kafka_init_transactions(rk, WAIT_MS)),
    begin: () => errorOf(k.rd_kafka_begin_transaction(rk)),
    commit: () => errorOf(k.rd_kafka_commit_transaction(rk, WAIT_MS)),
    abort: () => errorOf(k.rd_kafka_abort_transaction(rk, WAIT_MS)),
    sendOffsets(topic, offset) {
      const list = k.rd_kafka_topic_partition_list_new(1);
      k.rd_kafka_topic_partition_list_add(list, topic, 0);
      k.rd_kafka_topic_partition_list_set_offset(list, topic, 0, offset);
      const group = k.rd_kafka_consumer_group_metadata_new(randomUUID());
      return errorOf(k.rd_kafka_send_offsets_to_transaction(rk, list, group, WAIT_MS));
    },
  });
}

module.exports = {
  'without a transactional id'(kit) {
    const producer = transactional(kit, { 'transactional.id': '', 'bootstrap.servers': '' });
    kit.see('calls', [producer.init(), producer.begin(), producer.commit(), producer.abort()]);
  },

  async 'calls out of order'(kit) {
    const { k, see, send, name } = kit;
    const topic = await createTopic();
    const producer = transactional(kit);
    const rkt = producer.topic(topic);
    const produceEachWay = () => {
      const batch = [{ payload: 'v' }];
      k.rd_kafka_produce_batch(rkt, 0, k.RD_KAFKA_MSG_F_COPY, batch, 1);
      const code = k.rd_kafka_producev(producer.rk, k.RD_KAFKA_V_RKT(rkt), k.RD_KAFKA_V_END);
      return [send(rkt), name(code), name(batch[0].err)];
    };
    const ending = () => [producer.commit(), producer.abort(), producer.sendOffsets(topic, 1)];
    see('before init', [produceEachWay(), producer.begin(), ending()]);
    see('init', [producer.init(), producer.init()]);
    see('after init', [produceEachWay(), ending()]);
    see('begin', [producer.begin(), producer.begin(), producer.init()]);
    see('empty commit', producer.commit());
    see('after commit', [produceEachWay(), ending()]);
    see('empty abort', [producer.begin(), producer.abort()]);
  },

  async 'commit is all, and abort is nothing'(kit) {
    const { see, send } = kit;
    const topic = await createTopic();
    const producer = transactional(kit, { 'linger.ms': 50_000 });
    const rkt = producer.topic(topic);
    see('start', [producer.init(), producer.begin(), send(rkt, { value: 'first' })]);
    see('offsets', [producer.sendOffsets(topic, 1), producer.sendOffsets(topic, -1001)]);
    see('commit', [producer.commit(), outcomes(producer.reports.splice(0))]);

    see('second', [producer.begin(), send(rkt, { value: 'sent' }), outcomes(producer.drain())]);
    send(rkt, { value: 'unsent' });
    see('abort', [producer.abort(), producer.reports.splice(0)]);

    see('third', [producer.begin(), send(rkt, { value: 'last' }), producer.commit()]);
    see('log', await valuesIn(topic));
  },

  async 'one failed record forces an abort'(kit) {
    const { see, send } = kit;
    const topic = await createTopic({ config: { 'max.message.bytes': 200 } });
    const producer = transactional(kit);
    const rkt = producer.topic(topic);
    see('start', [producer.init(), producer.begin(), send(rkt), outcomes(producer.drain())]);
    send(rkt, { value: Buffer.alloc(500) });
    see('failure', outcomes(producer.drain()));
    see('commit', producer.commit());
    see('produce', send(rkt));
    see('abort', producer.abort());
    see('next', [producer.begin(), send(rkt, { value: 'next' })]);
    kit.seeDifference('Recovery', [producer.commit(), await valuesIn(topic)], {
      ours: [null, ['next']],
      librdkafka: ['OUT_OF_ORDER_SEQUENCE_NUMBER txn_requires_abort', []],
    });
  },

  async 'a second producer fences the first'(kit) {
    const { k, see, send, name } = kit;
    const topic = await createTopic();
    const id = { 'transactional.id': randomUUID() };
    const [first, second] = [transactional(kit, id), transactional(kit, id)];
    const rkt = first.topic(topic);
    see('start', [first.init(), first.begin(), send(rkt), outcomes(first.drain())]);
    see('takeover', second.init());
    see('commit', first.commit());
    see('cause', name(k.rd_kafka_fatal_error(first.rk, null)));
    see('then', [send(rkt), first.abort(), first.begin()]);
    see('log', await valuesIn(topic));
  },

  async 'a fenced producer that goes on producing'(kit) {
    const { k, see, send, name } = kit;
    const topic = await createTopic();
    const id = { 'transactional.id': randomUUID() };
    const [first, second] = [transactional(kit, id), transactional(kit, id)];
    const rkt = first.topic(topic);
    see('start', [first.init(), first.begin(), send(rkt), outcomes(first.drain())]);
    see('takeover', second.init());
    see('reports', [send(rkt), outcomes(first.drain())]);
    see('ending', [first.commit(), first.abort()]);
    see('cause', name(k.rd_kafka_fatal_error(first.rk, null)));
    see('log', await valuesIn(topic));
  },

  async 'a transaction of offsets alone'(kit) {
    const topic = await createTopic();
    const producer = transactional(kit);
    kit.see('init', producer.init());
    for (const end of ['commit', 'abort'])
      kit.see(end, [producer.begin(), producer.sendOffsets(topic, 1), producer[end]()]);
  },

  'init is called again and again with no time to finish'(kit) {
    const producer = transactional(kit);
    const init = () => kit.errorOf(kit.k.rd_kafka_init_transactions(producer.rk, 1));
    const kinds = new Set();
    kit.waitUntil(() => {
      const error = init();
      if (error) kinds.add(error.replace(/^\S+ /, ''));
      return !error;
    });
    kinds.delete('is_retriable');
    kit.see('other than retriable', [...kinds]);
    kit.see('then', [producer.init(), producer.begin()]);
  },

  'a timeout that the broker will not allow'(kit) {
    kit.see('init', transactional(kit, { 'transaction.timeout.ms': 2_000_000_000 }).init());
  },

  'init times out without a broker, and may be called again'(kit) {
    const { rk } = transactional(kit, { 'bootstrap.servers': '' });
    kit.see(
      'init',
      [1, 2].map(() => kit.errorOf(kit.k.rd_kafka_init_transactions(rk, 20))),
    );
  },
};

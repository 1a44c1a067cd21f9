// What each transactional call says of a fault. Each library talks to its own mock cluster.
const { WAIT_MS } = require('../kit');

const SLOW_MS = 600_000;
const BRIEF_MS = 50;

function transactional({ k, open, openOnMock, errorOf, send }, properties, versions) {
  // Another producer hosts the cluster, so that the versions are set before this one can ask.
  const { mock } = openOnMock();
  // With this EndTxn, both speak the classic protocol.
  for (const [api, range] of Object.entries({ EndTxn: [0, 1], ...versions }))
    k.rd_kafka_mock_set_apiversion(mock, k[`RD_KAFKAP_${api}`], ...range);
  const producer = open({
    'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(mock),
    'transactional.id': 'writer',
    'retry.backoff.ms': 5,
    ...properties,
  });
  const { rk } = producer;
  const rkt = producer.topic('mocked');
  return Object.assign(producer, {
    mock,
    init: (ms = WAIT_MS) => errorOf(k.rd_kafka_init_transactions(rk, ms)),
    begin: () => errorOf(k.rd_kafka_begin_transaction(rk)),
    commit: (ms = WAIT_MS) => errorOf(k.rd_kafka_commit_transaction(rk, ms)),
    abort: () => errorOf(k.rd_kafka_abort_transaction(rk, WAIT_MS)),
    send: () => send(rkt, { partition: 0 }),
    start: () => [producer.init(), producer.begin(), producer.send()],
    refuse(api, error, count = 1) {
      const codes = Array(count).fill(k[`RD_KAFKA_RESP_ERR_${error}`]);
      k.rd_kafka_mock_push_request_errors_array(mock, k[`RD_KAFKAP_${api}`], count, codes);
    },
  });
}

// The result of ending a transaction whose request is refused once, and of the abort that it asks for.
function ending(kit, call, api, error) {
  const producer = transactional(kit);
  producer.refuse(api, error);
  producer.start();
  producer.drain();
  const result = producer[call]();
  const results = result?.endsWith('abort') ? [result, producer.abort()] : [result];
  producer.destroy();
  return results;
}

module.exports = {
  'a commit or an abort that is refused'(kit) {
    for (const error of [
      'NOT_COORDINATOR',
      'UNKNOWN_PRODUCER_ID',
      'PRODUCER_FENCED',
      'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
      'GROUP_AUTHORIZATION_FAILED',
      'INVALID_MSG_SIZE',
    ]) {
      for (const call of ['commit', 'abort'])
        kit.see(`${call} ${error}`, ending(kit, call, 'EndTxn', error));
    }
    kit.seeDifference('Coordinator errors', ending(kit, 'commit', 'EndTxn', 'REQUEST_TIMED_OUT'), {
      ours: [null],
      librdkafka: ['REQUEST_TIMED_OUT txn_requires_abort', null],
    });
  },

  'a partition or a batch that is refused'(kit) {
    for (const api of ['AddPartitionsToTxn', 'Produce'])
      kit.see(api, ending(kit, 'commit', api, 'TOPIC_AUTHORIZATION_FAILED'));
    kit.seeDifference('Fatal or not', ending(kit, 'commit', 'Produce', 'PRODUCER_FENCED'), {
      ours: ['_FENCED is_fatal'],
      librdkafka: ['PRODUCER_FENCED txn_requires_abort', null],
    });
  },

  'an init that is refused'(kit) {
    const initAfter = (error) => {
      const producer = transactional(kit);
      producer.refuse('InitProducerId', error);
      return producer.init();
    };
    for (const error of ['CLUSTER_AUTHORIZATION_FAILED', 'CONCURRENT_TRANSACTIONS'])
      kit.see(error, initAfter(error));
    kit.seeDifference('Coordinator errors', initAfter('INVALID_TXN_STATE'), {
      ours: 'INVALID_TXN_STATE is_fatal',
      librdkafka: null,
    });
  },

  'a broker without transactions'(kit) {
    const producer = transactional(kit, {}, { InitProducerId: [-1, -1] });
    kit.see('results', [producer.init(), producer.send()]);
  },

  'another call after one that timed out'(kit) {
    const producer = transactional(kit);
    producer.start();
    producer.drain();
    kit.k.rd_kafka_mock_broker_set_rtt(producer.mock, 1, SLOW_MS);
    kit.see('commit', producer.commit(BRIEF_MS));
    kit.seeDifference('Another call after a timeout', producer.begin(), {
      ours: '_STATE',
      librdkafka: '_CONFLICT is_retriable',
    });
  },

  'the code of a transaction whose message was purged'(kit) {
    const producer = transactional(kit, { 'linger.ms': 50_000 });
    producer.start();
    kit.k.rd_kafka_purge(producer.rk, kit.k.RD_KAFKA_PURGE_F_QUEUE);
    kit.seeDifference('Code of a failed transaction', [producer.commit(), producer.begin()], {
      ours: ['_PURGE_QUEUE txn_requires_abort', '_STATE txn_requires_abort'],
      librdkafka: ['_INCONSISTENT txn_requires_abort', '_INCONSISTENT txn_requires_abort'],
    });
    kit.see('abort', producer.abort());
  },
};

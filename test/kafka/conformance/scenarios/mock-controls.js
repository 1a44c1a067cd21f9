// Each library's own mock cluster.
const { WAIT_MS } = require('../kit');

function describeCluster(k, rk) {
  const metadata = {};
  // A broker that has just gone may take a request with it.
  for (let tries = 0; tries < 10; tries++)
    if (k.rd_kafka_metadata(rk, 1, null, metadata, WAIT_MS) === 0) return metadata.value;
  throw new Error('No metadata');
}

module.exports = {
  'request tracking'({ k, see, openOnMock, send }) {
    const producer = openOnMock();
    const { mock } = producer;
    const rkt = producer.warmTopic('mocked');
    const produced = () =>
      k
        .rd_kafka_mock_get_requests(mock, {})
        .filter((one) => k.rd_kafka_mock_request_api_key(one) === k.RD_KAFKAP_Produce);
    const step = (label, control) => {
      k[`rd_kafka_mock_${control}`](mock);
      const before = produced().length;
      send(rkt);
      producer.drain();
      see(label, [before, produced().map((one) => k.rd_kafka_mock_request_id(one))]);
    };
    step('off', 'clear_requests');
    step('started', 'start_request_tracking');
    const age =
      Number(process.hrtime.bigint() / 1000n) - k.rd_kafka_mock_request_timestamp(produced()[0]);
    see('on the monotonic clock', age >= 0 && age < WAIT_MS * 1000);
    step('started again', 'start_request_tracking');
    step('cleared', 'clear_requests');
    step('stopped', 'stop_request_tracking');
  },

  'brokers come and go'({ k, see, openOnMock, send, name }) {
    const producer = openOnMock({ 'test.mock.num.brokers': 2 });
    const { mock, rk } = producer;
    const rkt = producer.warmTopic('mocked');
    const bootstraps = k.rd_kafka_mock_cluster_bootstraps(mock);
    see(
      'add',
      [7, 7].map((id) => name(k.rd_kafka_mock_broker_add(mock, id))),
    );
    see(
      'decommission',
      [1, 1].map((id) => name(k.rd_kafka_mock_broker_decommission(mock, id))),
    );
    send(rkt);
    see('reports', producer.drain());
    const { brokers, topics } = describeCluster(k, rk);
    see(
      'brokers',
      brokers.map(({ id }) => id),
    );
    see('leader', topics[0].partitions[0].leader);
    see('same bootstraps', k.rd_kafka_mock_cluster_bootstraps(mock) === bootstraps);
  },

  'addresses, racks and ids'({ k, see, openOnMock, name }) {
    const { mock, rk } = openOnMock({ 'test.mock.num.brokers': 2 });
    const { port } = describeCluster(k, rk).brokers[1];
    for (const id of [2, 9, -1]) k.rd_kafka_mock_broker_set_host_port(mock, id, 'localhost', port);
    see(
      'hosts',
      describeCluster(k, rk).brokers.map(({ host }) => host),
    );
    see(
      'racks',
      [1, -1, 9].map((id) => name(k.rd_kafka_mock_broker_set_rack(mock, id, 'east'))),
    );
    see(
      'same id',
      k.rd_kafka_clusterid(rk, WAIT_MS) === k.rd_kafka_clusterid(openOnMock().rk, WAIT_MS),
    );
  },

  'errors that are left'({ k, see, openOnMock, send, name }) {
    const producer = openOnMock();
    const rkt = producer.warmTopic('mocked');
    const left = (id, count = { value: 0 }) => [
      name(k.rd_kafka_mock_broker_error_stack_cnt(producer.mock, id, k.RD_KAFKAP_Produce, count)),
      count?.value,
    ];
    see('none', [left(1), left(9), left(-1), left(1, null)]);
    k.rd_kafka_mock_broker_push_request_error_rtts(
      producer.mock,
      1,
      k.RD_KAFKAP_Produce,
      2,
      0,
      0,
      0,
      0,
    );
    producer.failProduce(0);
    see('pushed', left(1));
    send(rkt);
    producer.drain();
    see('one used', left(1));
  },
};

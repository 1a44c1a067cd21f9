// Broker faults that Kafka does not give on demand. Each library talks to its own mock cluster.
const SLOW_MS = 600_000;

const withoutOffset = ({ err, partition, status }) => ({ err, partition, status });

module.exports = {
  'retriable errors are retried'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'retry.backoff.ms': 1 });
    const rkt = producer.warmTopic('mocked');
    producer.failProduce(
      k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
      k.RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
      k.RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
    );
    send(rkt);
    see('reports', producer.drain().map(withoutOffset));
  },

  'each error gives its code and status once retries are spent'({ k, see, openOnMock, send }) {
    for (const error of [
      'REQUEST_TIMED_OUT',
      'NOT_ENOUGH_REPLICAS',
      'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
      'MSG_SIZE_TOO_LARGE',
      'RECORD_LIST_TOO_LARGE',
      'INVALID_REQUIRED_ACKS',
      'INVALID_TIMESTAMP',
      'TOPIC_AUTHORIZATION_FAILED',
      'POLICY_VIOLATION',
    ]) {
      const producer = openOnMock({ retries: 0 });
      const rkt = producer.warmTopic('mocked');
      producer.failProduce(k[`RD_KAFKA_RESP_ERR_${error}`]);
      send(rkt);
      see(error, producer.drain().map(withoutOffset));
      producer.destroy();
    }
  },

  'a duplicate without idempotence'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ retries: 0 });
    const rkt = producer.warmTopic('mocked');
    producer.failProduce(k.RD_KAFKA_RESP_ERR_DUPLICATE_SEQUENCE_NUMBER);
    send(rkt);
    see('reports', producer.drain().map(withoutOffset));
  },

  'zstd on a broker without it'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'compression.codec': 'zstd' });
    k.rd_kafka_mock_set_apiversion(producer.mock, k.RD_KAFKAP_Produce, 0, 6);
    send(producer.topic('mocked'), { value: 'v'.repeat(1000) });
    see('reports', producer.drain());
  },

  'a zstd batch that is retried on a broker without it'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'compression.codec': 'zstd' });
    const rkt = producer.warmTopic('mocked');
    k.rd_kafka_mock_set_apiversion(producer.mock, k.RD_KAFKAP_Produce, 0, 6);
    producer.failProduce(k.RD_KAFKA_RESP_ERR__TRANSPORT);
    send(rkt, { value: 'v'.repeat(1000) });
    see('reports', producer.drain());
  },

  'a message times out in flight'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'message.timeout.ms': 8000 });
    const rkt = producer.warmTopic('mocked');
    k.rd_kafka_mock_broker_set_rtt(producer.mock, 1, SLOW_MS);
    send(rkt);
    see('reports', producer.awaitReports(1));
  },

  'purging what is in flight'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'linger.ms': 200_000, 'batch.num.messages': 2 });
    const rkt = producer.warmTopic('mocked');
    k.rd_kafka_mock_broker_set_rtt(producer.mock, 1, SLOW_MS);
    for (const value of ['sent', 'sent too', 'lingering']) send(rkt, { value });
    producer.pollUntil(() => {
      k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_INFLIGHT);
      return producer.reports.length > 0;
    });
    see('reports', producer.reports.map(withoutOffset));
    see('left', producer.queued());
  },

  'purging an idempotent producer'({ k, see, seeDifference, name, openOnMock, send }) {
    for (const gapless of [false, true]) {
      const producer = openOnMock({
        'enable.idempotence': true,
        'enable.gapless.guarantee': gapless,
        'linger.ms': 200_000,
        'batch.num.messages': 2,
      });
      const rkt = producer.warmTopic('mocked');
      k.rd_kafka_mock_broker_set_rtt(producer.mock, 1, SLOW_MS);
      for (const value of ['sent', 'sent too', 'lingering']) send(rkt, { value });
      producer.pollUntil(() => {
        k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_INFLIGHT);
        return producer.reports.length > 0;
      });
      k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_QUEUE);
      see(`reports, gapless ${gapless}`, producer.drain().map(withoutOffset));
      const fatal = name(k.rd_kafka_fatal_error(producer.rk, null));
      if (gapless) {
        const expected = { ours: 'NO_ERROR', librdkafka: '_GAPLESS_GUARANTEE' };
        seeDifference('Purge with `enable.gapless.guarantee`', fatal, expected);
      } else see('fatal error', fatal);
    }
  },

  'a broker that is down is reported, and produce goes on'({ k, see, openOnMock, send }) {
    const producer = openOnMock({ 'reconnect.backoff.ms': 10, 'reconnect.backoff.max.ms': 50 });
    const rkt = producer.warmTopic('mocked');
    k.rd_kafka_mock_broker_set_down(producer.mock, 1);
    see('result', send(rkt));
    const expected = ['_ALL_BROKERS_DOWN', '_TRANSPORT'];
    producer.pollUntil(() => expected.every((error) => producer.errors.includes(error)));
    see('errors', [...new Set(producer.errors)].sort());
    k.rd_kafka_mock_broker_set_up(producer.mock, 1);
    see('reports', producer.drain());
  },
};

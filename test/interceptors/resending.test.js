const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

test('a purge leaves alone what on_acknowledgement sends again', async () => {
  const resent = [];
  const onAcknowledgement = (_rk, { err, rkt, payload }) => {
    if (err && resent.length < 10)
      resent.push(k.rd_kafka_produce_async(rkt, 0, 0, `${payload} again`, -1, null, 0, null));
    return 0;
  };
  const onNew = (rk) =>
    k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'resend', onAcknowledgement, null);
  const { rk, rkt } = makeProducer(
    { 'queue.buffering.max.messages': 1 },
    { configure: (conf) => k.rd_kafka_conf_interceptor_add_on_new(conf, 'resend', onNew, null) },
  );
  const sends = ['queued', 'waiting'].map((value) =>
    k.rd_kafka_produce_async(rkt, 0, 0, value, -1, null, 0, null),
  );
  k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect(resent).toHaveLength(1);
  await Promise.allSettled(sends);
  expect(String((await resent[0]).payload)).toBe('waiting again');
  await Promise.all(resent);
});

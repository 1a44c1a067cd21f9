// The HTTP service on this package, with a report callback that runs from the event loop.
import type * as Shim from 'rdkafka-shim';
import { SERVICE_NAME } from '../../job';
import { fail, job, loadPackage, properties, topicNames } from '../runner';
import { countDelivered, serve } from './service';

const k = loadPackage('rdkafka-shim') as typeof Shim;

// Bound once, as an ES module's imports are.
const { rd_kafka_producev, RD_KAFKA_V_RKT, RD_KAFKA_V_MSGFLAGS, RD_KAFKA_V_VALUE } = k;
const { RD_KAFKA_V_KEY, RD_KAFKA_V_HEADER, RD_KAFKA_V_END, RD_KAFKA_MSG_F_COPY } = k;

const errstr = { value: '' };
const conf = k.rd_kafka_conf_new();
for (const [name, value] of Object.entries({ ...properties, ...job.ownProperties })) {
  if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
}
k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, { err }) =>
  err ? fail(`delivery: ${k.rd_kafka_err2str(err)}`) : countDelivered(1),
);
const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
const topics = topicNames.map(
  (name) => k.rd_kafka_topic_new(rk, name, null) ?? fail(k.strerror(k.errno())),
);
k.rd_kafka_auto_poll(rk, true);

void serve({
  send(topic, key, value, traceparent) {
    const err = rd_kafka_producev(
      rk,
      RD_KAFKA_V_RKT(topics[topic]),
      RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
      RD_KAFKA_V_VALUE(value, -1),
      RD_KAFKA_V_KEY(key, -1),
      RD_KAFKA_V_HEADER('traceparent', traceparent, -1),
      RD_KAFKA_V_HEADER('source', SERVICE_NAME, -1),
      RD_KAFKA_V_END,
    );
    if (err) fail(`produce: ${k.rd_kafka_err2str(err)}`);
  },
  close: () => k.rd_kafka_destroy(rk),
});

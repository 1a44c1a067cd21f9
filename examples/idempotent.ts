// A strictly idempotent producer. By default a producer falls back where it cannot be idempotent.
// With enable.idempotence=true, retries never duplicate or reorder, and a fatal error means that
// this can no longer be promised. It sends the numbers from 1 to 1000.
//
//   node out/examples/idempotent.js                 to the embedded cluster, which fails some requests
//   node out/examples/idempotent.js BROKERS TOPIC
import * as k from 'rdkafka-shim';

const COUNT = 1000;

function fail(reason: string): never {
  console.error(`% ${reason}`);
  process.exit(1);
}

const args = process.argv.slice(2);
if (args.length !== 0 && args.length !== 2) fail('Usage: idempotent.js [BROKERS TOPIC]');
const [brokers, topic = 'numbers'] = args;

const errstr = { value: '' };
const conf = k.rd_kafka_conf_new();
const cluster = brokers ? { 'bootstrap.servers': brokers } : { 'test.mock.num.brokers': '1' };
for (const [name, value] of Object.entries({ ...cluster, 'enable.idempotence': 'true' })) {
  if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
}

let delivered = 0;
k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, message) => {
  if (message.err === k.RD_KAFKA_RESP_ERR_NO_ERROR) {
    delivered++;
    return;
  }
  // Sending it again is safe only if it is known not to be in the log.
  const isLost = k.rd_kafka_message_status(message) === k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
  const fate = isLost ? 'is not stored' : 'may be stored';
  console.error(`% ${String(message.payload)} ${fate}: ${k.rd_kafka_message_errstr(message)}`);
});

k.rd_kafka_conf_set_error_cb(conf, (rk, err, reason) => {
  // The producer recovers from every other error by itself.
  if (err !== k.RD_KAFKA_RESP_ERR__FATAL) return void console.error(`% Recovering: ${reason}`);
  const cause = k.rd_kafka_fatal_error(rk, errstr);
  console.error(`% Fatal: ${k.rd_kafka_err2name(cause)}: ${errstr.value}`);
});

const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);

const mock = k.rd_kafka_handle_mock_cluster(rk);
if (mock) {
  const faults = [k.RD_KAFKA_RESP_ERR__TRANSPORT, k.RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT] as const;
  k.rd_kafka_mock_push_request_errors(mock, k.RD_KAFKAP_Produce, faults.length, ...faults);
}

for (let number = 1; number <= COUNT;) {
  // Order holds within a partition, and one key keeps the messages in one.
  const err = k.rd_kafka_producev(
    rk,
    k.RD_KAFKA_V_TOPIC(topic),
    k.RD_KAFKA_V_KEY('counter', -1),
    k.RD_KAFKA_V_VALUE(String(number), -1),
    k.RD_KAFKA_V_END,
  );
  if (err === k.RD_KAFKA_RESP_ERR_NO_ERROR) {
    number++;
  } else if (err !== k.RD_KAFKA_RESP_ERR__QUEUE_FULL) {
    console.error(`% ${number} was refused: ${k.rd_kafka_err2str(err)}`);
    break;
  }
  k.rd_kafka_poll(rk, err ? 100 : 0);
}

k.rd_kafka_flush(rk, 30_000);
k.rd_kafka_destroy(rk);
console.log(`% ${delivered} of ${COUNT} delivered`);
process.exitCode = delivered === COUNT ? 0 : 1;

// A `node:cluster` worker that produces without pause, for `rolling-restart.js`.
const k = require('rdkafka-shim');
const { confWith } = require('./conf');
const { openCountFile } = require('./count-file');

const BURST = 10;
const KEYS = 7;

const { name, topic, properties, countPath } = JSON.parse(process.env.WORKER);
const errstr = k.cell('');
const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, confWith(properties), errstr);
if (rk === null) throw new Error(errstr.value);
const rkt = k.rd_kafka_topic_new(rk, topic, null);
const storeCount = openCountFile(countPath);
let count = 0;

function produceBurst() {
  for (const end = count + BURST; count < end; count++) {
    const [value, key] = [`${name} ${count}`, `${count % KEYS}`];
    if (k.rd_kafka_produce(rkt, -1, k.RD_KAFKA_MSG_F_COPY, value, -1, key, -1, null) !== 0)
      throw new Error(k.rd_kafka_err2str(k.rd_kafka_last_error()));
  }
  storeCount(count);
}

produceBurst();
const timer = setInterval(produceBurst, 10);
process.on('message', (order) => {
  clearInterval(timer);
  if (order === 'exit') process.exit();
  process.send('paused');
});
process.send('started');

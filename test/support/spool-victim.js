// node spool-victim.js BROKERS TOPIC ROUND: produces through a spool until it is killed, and keeps the
// count of what was accepted in a file. Without a round it only drains the spool.
const k = require('rdkafka-shim');
const { openCountFile } = require('./count-file');
const { makeProducer } = require('./producer');

const MESSAGES_MAX = 5000;
const [brokers, topic, round] = process.argv.slice(2);

const p = makeProducer(
  {
    'bootstrap.servers': brokers,
    'enable.idempotence': true,
    'queue.spool.directory': 'spool',
    // Small enough that messages wait on the disk, and that files are sealed and reused.
    'queue.spool.max.kbytes': 1024,
    'queue.buffering.max.messages': 300,
    'batch.num.messages': 20,
    'linger.ms': 1,
    'retry.backoff.ms': 10,
    'reconnect.backoff.ms': 10,
  },
  { topic },
);

if (round !== undefined) {
  const storeCount = openCountFile(`accepted-${round}`);
  for (let count = 0; count < MESSAGES_MAX;) {
    if (p.send(`${round} ${count}`, { key: String(count % 101) }) === 0) storeCount(++count);
    else if (k.errno() !== k.ENOBUFS) throw new Error(k.strerror(k.errno()));
    if (count % 10 === 0 || k.rd_kafka_last_error()) k.rd_kafka_poll(p.rk, 1);
  }
  k.rd_kafka_flush(p.rk, -1);
  setTimeout(() => {}, 60_000);
} else {
  process.exitCode = k.rd_kafka_flush(p.rk, 120_000) === 0 ? 0 : 1;
  k.rd_kafka_destroy(p.rk);
}

// Four threads on one producer, so they share its connections, batches and queue limits. A worker
// blocks while the queue is full; the main thread serves every report, which makes room.
//
//   node out/examples/workers.js                 to the embedded cluster
//   node out/examples/workers.js BROKERS TOPIC
import { once } from 'node:events';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import * as k from 'rdkafka-shim';

const WORKERS = 4;
const MESSAGES_EACH = 5000;

interface Job {
  token: k.rd_kafka_share_token_t;
  topic: string;
  worker: number;
}

function fail(reason: string): never {
  throw new Error(reason);
}

function work({ token, topic, worker }: Job): void {
  const errstr = { value: '' };
  // With no conf of its own, this handle's reports go to the owner, and its opaques are numbers.
  using rk = k.rd_kafka_attach(token, null, errstr) ?? fail(errstr.value);
  const rkt = k.rd_kafka_topic_new(rk, topic, null) ?? fail(k.strerror(k.errno()));
  const [anywhere, flags] = [k.RD_KAFKA_PARTITION_UA, k.RD_KAFKA_MSG_F_BLOCK];
  const key = `worker ${worker}`;
  for (let number = 0; number < MESSAGES_EACH; number++) {
    if (k.rd_kafka_produce(rkt, anywhere, flags, String(number), -1, key, -1, worker) === -1)
      fail(k.rd_kafka_err2str(k.rd_kafka_last_error()));
  }
}

async function main(args: string[]): Promise<void> {
  if (args.length !== 0 && args.length !== 2) fail('Usage: workers.js [BROKERS TOPIC]');
  const [brokers, topic = 'numbers'] = args;

  const errstr = { value: '' };
  const conf = k.rd_kafka_conf_new();
  for (const [name, value] of Object.entries({
    ...(brokers ? { 'bootstrap.servers': brokers } : { 'test.mock.num.brokers': '1' }),
    'queue.buffering.max.messages': '2000',
    'message.timeout.ms': '30000',
  })) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
  }
  const delivered = new Array<number>(WORKERS).fill(0);
  k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, { err, _private: worker }) => {
    if (err === k.RD_KAFKA_RESP_ERR_NO_ERROR) delivered[worker as number]++;
  });
  using rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
  k.rd_kafka_auto_poll(rk, true);

  const token = k.rd_kafka_share(rk);
  const jobs = delivered.map((_, worker): Job => ({ token, topic, worker }));
  await Promise.all(jobs.map((job) => once(new Worker(__filename, { workerData: job }), 'exit')));
  // What the workers queued is still sent after they have ended.
  await k.rd_kafka_flush_async(rk, -1);

  delivered.forEach((count, worker) => {
    console.log(`% Worker ${worker}: ${count} of ${MESSAGES_EACH} delivered`);
    if (count !== MESSAGES_EACH) process.exitCode = 1;
  });
}

if (isMainThread) {
  main(process.argv.slice(2)).catch((error: unknown) => {
    console.error(`% ${(error as Error).message}`);
    process.exitCode = 1;
  });
} else {
  work(workerData as Job);
}

// Loops that each produce one message and await the disk: first one loop, and then many.
import { k, poolSize, produce, rk, tally } from './rdkafka-shim-sends';
import { fail, FLUSH_MS, job, measure, type Sender } from './runner';

const LOOPS = 256;

async function produceAndSync(index: number): Promise<void> {
  produce(index, 1);
  const err = await k.rd_kafka_spool_sync_async(rk, FLUSH_MS);
  if (err) fail(`sync: ${k.rd_kafka_err2str(err)}`);
}

function flush(): void {
  if (k.rd_kafka_flush(rk, FLUSH_MS)) fail('flush: timed out');
}

async function rateOfOneLoop(seconds: number): Promise<number> {
  const start = performance.now();
  let sent = 0;
  while (performance.now() < start + seconds * 1000) await produceAndSync(sent++ % poolSize);
  return (sent / (performance.now() - start)) * 1000;
}

async function main(): Promise<void> {
  await rateOfOneLoop(job.warmUpSeconds);
  const oneLoopRate = await rateOfOneLoop(job.seconds);
  flush();
  const deliveredBefore = tally.delivered;
  const sender: Sender = {
    send: produceAndSync,
    lanes: LOOPS,
    flush,
    delivered: () => tally.delivered - deliveredBefore,
    close: () => k.rd_kafka_destroy(rk),
  };
  const finish = () => ({ oneLoopRate, delivered: tally.delivered });
  await measure(sender, poolSize, { start: () => undefined, finish });
}

void main();

// Reads a topic with KafkaJS and writes each value to another in capitals, exactly once, however
// often it is killed. The output and the consumer's position are committed together.
//
//   node out/examples/exactly-once.js BROKERS INPUT OUTPUT
import { Kafka, type KafkaMessage, logLevel } from 'kafkajs';
import * as k from 'rdkafka-shim';

const MESSAGES_PER_TRANSACTION = 100;

function fail(reason: string): never {
  console.error(`% ${reason}`);
  process.exit(1);
}

// A retriable error means that the call's outcome is still open, so only the same call may follow.
async function settle(call: () => Promise<k.rd_kafka_error_t | null>): Promise<void> {
  for (let error; (error = await call());) {
    if (!k.rd_kafka_error_is_retriable(error)) throw new Error(k.rd_kafka_error_string(error));
    console.error(`% ${k.rd_kafka_error_string(error)}`);
  }
}

if (process.argv.length !== 5) fail('Usage: exactly-once.js BROKERS INPUT OUTPUT');
const [brokers, input, output] = process.argv.slice(2);
// It names the consumer group and the producer. A second copy of this program fences the first.
const job = `${input}-to-${output}`;

const errstr = { value: '' };
const conf = k.rd_kafka_conf_new();
for (const [name, value] of [
  ['bootstrap.servers', brokers],
  ['transactional.id', job],
]) {
  if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
}
const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
const rkt = k.rd_kafka_topic_new(rk, output, null) ?? fail(k.strerror(k.errno()));
const group = k.rd_kafka_consumer_group_metadata_new(job);

function transform({ key, value }: KafkaMessage): Promise<unknown> {
  const capitals = value?.toString().toUpperCase() ?? null;
  return k.rd_kafka_produce_async(rkt, k.RD_KAFKA_PARTITION_UA, 0, capitals, -1, key, -1, null);
}

async function transact(partition: number, messages: KafkaMessage[]): Promise<void> {
  const next = Number(messages[messages.length - 1].offset) + 1;
  const offsets = k.rd_kafka_topic_partition_list_new(1);
  k.rd_kafka_topic_partition_list_add(offsets, input, partition).offset = next;
  try {
    await settle(async () => k.rd_kafka_begin_transaction(rk));
    await Promise.all(messages.map(transform));
    await settle(() => k.rd_kafka_send_offsets_to_transaction_async(rk, offsets, group, -1));
    await settle(() => k.rd_kafka_commit_transaction_async(rk, -1));
  } catch (error) {
    // This frees the output's readers at once. The next start resumes from the last commit.
    await k.rd_kafka_abort_transaction_async(rk, 10_000);
    fail(`Stopped at ${input} [${partition}] ${messages[0].offset}: ${(error as Error).message}`);
  }
  console.log(`% Committed ${input} [${partition}] up to ${next}`);
}

async function main(): Promise<void> {
  // First, so that the consumer's position is read after an earlier run's transaction has ended.
  await settle(() => k.rd_kafka_init_transactions_async(rk, 30_000));

  const kafka = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.WARN });
  const consumer = kafka.consumer({ groupId: job, maxWaitTimeInMs: 500 });
  await consumer.connect();
  await consumer.subscribe({ topic: input, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    async eachBatch({ batch: { partition, messages }, heartbeat, resolveOffset }) {
      for (let start = 0; start < messages.length; start += MESSAGES_PER_TRANSACTION) {
        const part = messages.slice(start, start + MESSAGES_PER_TRANSACTION);
        await transact(partition, part);
        resolveOffset(part[part.length - 1].offset);
        await heartbeat();
      }
    },
  });
}

main().catch((error: Error) => fail(error.message));

// The benchmark's runner for KafkaJS, which batches by call: a chunk is one `send`.
import { asBuffer, job, loadEvents, loadPackage, measure } from './runner';

// One send is encoded while the other is on its way. More only add garbage to collect.
const LANES = 2;

interface Producer {
  connect(): Promise<void>;
  send(request: { topic: string; messages: object[]; acks: number }): Promise<unknown>;
  disconnect(): Promise<void>;
}

const { Kafka, Partitioners } = loadPackage('kafkajs') as {
  Kafka: new (options: object) => { producer(options: object): Producer };
  Partitioners: { DefaultPartitioner: unknown };
};
const messages = loadEvents(asBuffer);
const producer = new Kafka({ brokers: [job.brokers] }).producer({
  idempotent: job.idempotent,
  createPartitioner: Partitioners.DefaultPartitioner,
});
let delivered = 0;

async function send(first: number, count: number): Promise<void> {
  await producer.send({
    topic: job.topic,
    messages: messages.slice(first, first + count),
    acks: -1,
  });
  delivered += count;
}

async function run(): Promise<void> {
  await producer.connect();
  const close = () => producer.disconnect();
  await measure({ send, lanes: LANES, delivered: () => delivered, close }, messages.length);
}

void run();

// One program for KafkaJS and for our interface to it. It batches by call: a chunk is one `send`.
import {
  asBuffer,
  isService,
  job,
  loadEvents,
  loadPackage,
  loadServiceMessages,
  measure,
  topicNames,
} from './runner';

// One send is encoded while the other is on its way. More only add garbage to collect.
const LANES = 2;

interface Producer {
  connect(): Promise<void>;
  send(request: { topic: string; messages: object[]; acks: number }): Promise<unknown>;
  sendBatch(request: { topicMessages: object[]; acks: number }): Promise<unknown>;
  disconnect(): Promise<void>;
}

/** Runs the job on the package of that name. */
export async function runOn(packageName: string): Promise<void> {
  const { Kafka, Partitioners } = loadPackage(packageName) as {
    Kafka: new (options: object) => { producer(options: object): Producer };
    Partitioners: { DefaultPartitioner: unknown };
  };
  const messages = isService ? loadServiceMessages() : loadEvents(asBuffer);
  const producer = new Kafka({ brokers: [job.brokers] }).producer({
    ...(job.idempotent ? { idempotent: true } : {}),
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  let delivered = 0;

  async function send(first: number, count: number): Promise<void> {
    const chunk = messages.slice(first, first + count);
    if (isService) {
      const topicMessages = topicNames.map((topic, number) => ({
        topic,
        messages: chunk.filter((_, index) => index % job.topics === number),
      }));
      await producer.sendBatch({ topicMessages, acks: -1 });
    } else {
      await producer.send({ topic: job.topic, messages: chunk, acks: -1 });
    }
    delivered += count;
  }

  await producer.connect();
  const close = () => producer.disconnect();
  await measure({ send, lanes: LANES, delivered: () => delivered, close }, messages.length);
}

// The HTTP service on KafkaJS, behind a batcher.
import { SERVICE_NAME } from '../../job';
import { job, loadPackage, topicNames } from '../runner';
import { batcher } from './batcher';
import { serve } from './service';

interface Producer {
  connect(): Promise<void>;
  sendBatch(request: { topicMessages: object[]; acks: number }): Promise<unknown>;
  disconnect(): Promise<void>;
}

interface Message {
  topic: number;
  key: string;
  value: string;
  headers: object;
}

const { Kafka, Partitioners } = loadPackage('kafkajs') as {
  Kafka: new (options: object) => { producer(options: object): Producer };
  Partitioners: { DefaultPartitioner: unknown };
};
const producer = new Kafka({ brokers: [job.brokers] }).producer({
  idempotent: job.idempotent,
  createPartitioner: Partitioners.DefaultPartitioner,
});

const add = batcher<Message>((messages) => {
  const byTopic = topicNames.map((topic) => ({ topic, messages: [] as Message[] }));
  for (const message of messages) byTopic[message.topic].messages.push(message);
  const topicMessages = byTopic.filter((group) => group.messages.length > 0);
  return producer.sendBatch({ topicMessages, acks: -1 });
});

async function run(): Promise<void> {
  await producer.connect();
  await serve({
    send(topic, key, value, traceparent) {
      add({ topic, key, value, headers: { traceparent, source: SERVICE_NAME } });
    },
    close: () => producer.disconnect(),
  });
}

void run();

// The HTTP service on the promise API of Confluent's client, which has librdkafka's linger.
import { SERVICE_NAME } from '../../job';
import { loadPackage, properties, topicNames } from '../runner';
import { countDelivered, serve } from './service';

const LOG_WARNINGS = 4;

interface Producer {
  connect(): Promise<void>;
  send(request: { topic: string; messages: object[] }): Promise<unknown>;
  disconnect(): Promise<void>;
}

const { KafkaJS } = loadPackage('@confluentinc/kafka-javascript') as {
  KafkaJS: { Kafka: new () => { producer(conf: object): Producer } };
};
const producer = new KafkaJS.Kafka().producer({ ...properties, log_level: LOG_WARNINGS });
const countOne = () => countDelivered(1);

async function run(): Promise<void> {
  await producer.connect();
  await serve({
    send(topic, key, value, traceparent) {
      const messages = [{ key, value, headers: { traceparent, source: SERVICE_NAME } }];
      void producer.send({ topic: topicNames[topic], messages }).then(countOne);
    },
    close: () => producer.disconnect(),
  });
}

void run();

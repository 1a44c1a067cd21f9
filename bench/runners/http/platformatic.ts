// The HTTP service on @platformatic/kafka, behind a batcher.
import { SERVICE_NAME } from '../../job';
import { job, loadPackage, topicNames } from '../runner';
import { batcher } from './batcher';
import { serve } from './service';

interface Producer {
  send(request: { messages: object[]; acks: number }): Promise<unknown>;
  close(): Promise<void>;
}

const peer = loadPackage('@platformatic/kafka') as {
  Producer: new (options: object) => Producer;
  stringSerializers: object;
};
const producer = new peer.Producer({
  clientId: 'bench',
  bootstrapBrokers: [job.brokers],
  idempotent: job.idempotent,
  serializers: peer.stringSerializers,
});
const add = batcher<object>((messages) => producer.send({ messages, acks: -1 }));

void serve({
  send(topic, key, value, traceparent) {
    add({ topic: topicNames[topic], key, value, headers: { traceparent, source: SERVICE_NAME } });
  },
  close: () => producer.close(),
});

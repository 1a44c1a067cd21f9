// The benchmark's runner for @platformatic/kafka, which batches by call: a chunk is one `send`.
import {
  asBuffer,
  isService,
  job,
  loadEvents,
  loadPackage,
  loadServiceMessages,
  measure,
} from './runner';

// One send is encoded while the other is on its way. More only add garbage to collect.
const LANES = 2;

interface Producer {
  send(request: { messages: object[]; acks: number }): Promise<unknown>;
  close(): Promise<void>;
}

const peer = loadPackage('@platformatic/kafka') as {
  Producer: new (options: object) => Producer;
  stringSerializers: object;
};
const messages = isService
  ? loadServiceMessages()
  : loadEvents(asBuffer).map(({ key, value }) => ({ topic: job.topic, key, value }));
const producer = new peer.Producer({
  clientId: 'bench',
  bootstrapBrokers: [job.brokers],
  idempotent: job.idempotent,
  ...(isService ? { serializers: peer.stringSerializers } : {}),
});
let delivered = 0;

async function send(first: number, count: number): Promise<void> {
  await producer.send({ messages: messages.slice(first, first + count), acks: -1 });
  delivered += count;
}

void measure(
  { send, lanes: LANES, delivered: () => delivered, close: () => producer.close() },
  messages.length,
);

// The HTTP service on node-rdkafka's plain Producer: the fastest of its interfaces.
import { once, type EventEmitter } from 'node:events';
import { promisify } from 'node:util';
import { SERVICE_NAME } from '../../job';
import { job, loadPackage, properties, topicNames } from '../runner';
import { countDelivered, serve } from './service';

type Done = (error: Error | null) => void;

interface Producer extends EventEmitter {
  connect(metadata: { topic: string }): void;
  setPollInterval(milliseconds: number): void;
  produce(
    topic: string,
    partition: null,
    value: Buffer,
    key: string,
    time: null,
    opaque: undefined,
    headers: object[],
  ): void;
  disconnect(done: Done): void;
}

const peer = loadPackage('node-rdkafka') as { Producer: new (conf: object) => Producer };
const producer = new peer.Producer({ ...properties, dr_cb: true });

producer.on('delivery-report', (error: Error | null) => {
  if (error) throw error;
  countDelivered(1);
});

async function run(): Promise<void> {
  producer.connect({ topic: job.topic });
  await once(producer, 'ready');
  producer.setPollInterval(job.lingerMs);
  await serve({
    send(topic, key, value, traceparent) {
      const headers = [{ traceparent }, { source: SERVICE_NAME }];
      producer.produce(topicNames[topic], null, Buffer.from(value), key, null, undefined, headers);
    },
    close: promisify((done: Done) => producer.disconnect(done)),
  });
}

void run();

// The benchmark's runner for node-rdkafka, on its plain Producer: the fastest of its interfaces.
import { once, type EventEmitter } from 'node:events';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import {
  asBuffer,
  isService,
  job,
  loadEvents,
  loadPackage,
  loadServiceMessages,
  measure,
  properties,
} from './runner';

type Done = (error: Error | null) => void;

interface Producer extends EventEmitter {
  connect(metadata: { topic: string }): void;
  produce(
    topic: string,
    partition: null,
    value: Buffer,
    key: Buffer | string,
    time: null,
    opaque: unknown,
    headers?: object[],
  ): void;
  poll(): void;
  disconnect(done: Done): void;
}

const peer = loadPackage('node-rdkafka') as { Producer: new (conf: object) => Producer };
const events = isService ? [] : loadEvents(asBuffer);
const messages = isService ? loadServiceMessages() : [];
const producer = new peer.Producer({ ...properties, dr_cb: true });
let sent = 0;
let delivered = 0;

producer.on('delivery-report', (error: Error | null, report: { opaque?: unknown }) => {
  if (error) throw error;
  if (report.opaque === undefined) throw new Error('a report has no opaque');
  delivered++;
});

// Reports arrive through the event loop, which must turn.
async function waitForBacklog(backlogMax: number): Promise<void> {
  producer.poll();
  await setImmediate();
  while (sent - delivered > backlogMax) {
    producer.poll();
    await setTimeout(1);
  }
}

function send(first: number, count: number): Promise<void> {
  for (let index = first; index < first + count; index++) {
    if (isService) {
      const { topic, value, key, headers } = messages[index];
      const list = [{ traceparent: headers.traceparent }, { source: headers.source }];
      producer.produce(topic, null, Buffer.from(value), key, null, { index }, list);
    } else {
      producer.produce(job.topic, null, events[index].value, events[index].key, null, index + 1);
    }
  }
  sent += count;
  // Staying under the limit spares it an exception for each refused message.
  return waitForBacklog(job.queueMessages - job.chunk);
}

async function run(): Promise<void> {
  producer.connect({ topic: job.topic });
  await once(producer, 'ready');
  const close = promisify((done: Done) => producer.disconnect(done));
  await measure(
    { send, flush: () => waitForBacklog(0), delivered: () => delivered, close },
    (isService ? messages : events).length,
  );
}

void run();

// The interfaces as a program meets them: imported by name, in a process of their own.
const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { mockCluster } = require('./fixture');
const { RUN_MS } = require('../support/patience');

const root = path.join(__dirname, '../..');

test('a process lives until every result is told, and then ends, with nothing closed', async () => {
  const program = `
    import { KafkaProducer } from 'rdkafka-shim/kafka-python';
    import { KafkaProducer as OpenEdgeProducer } from 'rdkafka-shim/openedge';
    import { KafkaSystemProducer, OutgoingMessageEnvelope, SystemStream } from 'rdkafka-shim/samza';
    import { TalosProducer } from 'rdkafka-shim/talos';
    const conf = JSON.parse(process.argv.at(-1));

    const python = new KafkaProducer({ bootstrap_servers: conf['bootstrap.servers'], buffer_memory: 6 });
    for (let i = 0; i < 50; i++) await python.send('events', { value: 'python' });
    await Promise.all([1, 2, 3].map(() => python.send('events', { value: 'python' })));

    const openedge = new OpenEdgeProducer({ conf });
    await openedge.Send({ TopicName: 'events', Body: 'openedge' });
    await openedge.Flush();

    const samza = new KafkaSystemProducer({ conf });
    samza.register('task');
    samza.start();
    samza.send('task', new OutgoingMessageEnvelope(new SystemStream('kafka', 'events'), 'k', 'samza'));
    await samza.flush('task');

    const onSuccess = ({ messageList }) => console.log(messageList[0].message);
    const properties = { 'galaxy.talos.producer.compression.type': 'GZIP' };
    const talos = new TalosProducer({ topic: 'events', conf, properties, callback: { onSuccess, onError() {} } });
    await talos.ready();
    await talos.addUserMessage([{ message: 'talos' }]);
  `;
  const mock = mockCluster();
  const args = ['--input-type=module', '-e', program, JSON.stringify(mock.conf)];
  const output = await promisify(execFile)(process.execPath, args, { cwd: root, timeout: RUN_MS });
  expect(output).toEqual({ stdout: 'talos\n', stderr: '' });
  expect(mock.stored()).toEqual([...Array(53).fill('python'), 'openedge', 'samza', 'talos']);
});

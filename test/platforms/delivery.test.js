// The command, on each of a platform's Nodes, sends to real Kafka over TLS, and kcat reads it back.
const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { brokerTlsProperties } = require('../../out/test/support/real-kafka/certificates');
const { startCluster } = require('../../out/test/support/real-kafka/cluster');
const { aptProgram, requirePrograms } = require('../../scripts/build/setup');
const { makeCertificates } = require('../support/certificates');
const { noise } = require('../support/noise');
const { CODECS, storedCodecs } = require('../support/stored-codecs');
const { installations } = require('./support/facts');

// Each way of computing a checksum has sizes that it takes on.
const VALUES = [1, 63, 127, 300, 8191, 65_537, 300_000].flatMap((size) => [
  noise(size, size),
  Buffer.alloc(size, 'compressible text\r\n'),
]);

const pki = makeCertificates();
const files = VALUES.map((value, index) => path.basename(pki.write(`value-${index}`, value)));
let cluster;
let kafka;

beforeAll(async () => {
  requirePrograms([aptProgram('kcat', 'kcat')]);
  cluster = await startCluster({
    listeners: [{ name: 'TLS', protocol: 'SSL' }],
    properties: brokerTlsProperties(pki.broker, pki.ca),
  });
  process.env.RDKAFKA_SHIM_TEST_BROKERS = cluster.brokers;
  kafka = require('../support/kafka');
});

afterAll(async () => {
  await cluster?.stop();
  pki.remove();
});

describe.each(installations)('$name', ({ node, root }) => {
  test.each(CODECS)('delivers every byte with compression %s', async (codec) => {
    const topic = await kafka.createTopic();
    const properties = [
      'security.protocol=ssl',
      `ssl.ca.location=${path.basename(pki.ca.certificateFile)}`,
      'enable.idempotence=true',
    ];
    const args = [
      ...[path.join(root, 'dist/cli/main.js'), '-P', '-m', '60', '-b', cluster.brokersOf('TLS')],
      ...['-t', topic, '-z', codec, ...properties.flatMap((one) => ['-X', one]), ...files],
    ];
    const { stderr } = await promisify(execFile)(node, args, { cwd: pki.folder, timeout: 280_000 });

    expect(stderr).toContain(`Delivered ${VALUES.length} messages`);
    const records = await kafka.readBack(topic);
    expect(records.map(({ value }, index) => value.equals(VALUES[index]))).toEqual(
      VALUES.map(() => true),
    );
    expect(storedCodecs(cluster.nodes[0].dataFolder, topic)).toContain(codec);
  });
});

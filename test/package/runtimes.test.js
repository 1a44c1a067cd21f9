const path = require('node:path');
const k = require('rdkafka-shim');
const { installFromConda } = require('../../out/scripts/conda');
const { makeCertificates } = require('../support/certificates');
const { startGateway } = require('../support/gateway');
const { makeProducer } = require('../support/producer');
const { trustCases, whoTrusts } = require('../support/trust');
const { attempt, runApp, scratch } = require('./outside');

const project = scratch('packed');
const nodeOf = (major) => path.join(installFromConda('nodejs', String(major)), 'bin/node');

const certificates = makeCertificates();
afterAll(certificates.remove);

// conda-forge's Node loads OpenSSL and libuv as shared libraries; nodejs.org's has them inside.
test.each([
  ['the running Node', parseInt(process.versions.node), () => process.execPath],
  ...[20, 22, 24, 26].map((major) => [`Node ${major}`, major, () => nodeOf(major)]),
])('the packed binary produces with TLS and zstd on %s', async (_, major, findNode) => {
  const { cluster, stored } = makeProducer();
  const { cert, key } = certificates.broker;
  const gateway = await startGateway(k.rd_kafka_mock_cluster_bootstraps(cluster), {
    tls: { cert, key },
  });
  try {
    const properties = {
      'bootstrap.servers': gateway.address,
      'security.protocol': 'ssl',
      'ssl.ca.location': certificates.ca.certificateFile,
      'compression.codec': 'zstd',
    };
    const result = await runApp(project, properties, { node: findNode() });
    expect(result).toMatchObject({ offset: 0, node: major });
    expect(stored()).toEqual(['hello '.repeat(100)]);
  } finally {
    gateway.close();
  }
});

test('a producer trusts the CAs that Node 24 trusts', async () => {
  const { broker, ca, otherCa } = certificates;
  const gateway = await startGateway(k.rd_kafka_mock_cluster_bootstraps(makeProducer().cluster), {
    tls: { cert: broker.cert, key: broker.key },
  });
  const cases = trustCases(ca.certificateFile, otherCa.certificateFile);
  try {
    for (const [name, isTrusted, , launch] of cases) {
      const verdicts = await whoTrusts(gateway.address, launch, nodeOf(24));
      expect([name, verdicts]).toEqual([name, { node: isTrusted, producer: isTrusted }]);
    }
  } finally {
    gateway.close();
  }
});

async function importPretending(name, version) {
  const script = `Object.defineProperty(process.versions, '${name}', { value: '${version}' });
    try { require('rdkafka-shim'); } catch (error) { console.log(error.message); }`;
  return (await attempt(project, process.execPath, ['-e', script])).stdout;
}

test.each([
  ['node', '18.20.4', 'This is Node.js 18.20.4.'],
  ['electron', '33.0.0', 'This is Electron 33.0.0.'],
])('a runtime that says it is %s %s is refused', async (name, version, ending) => {
  const message = await importPretending(name, version);
  expect(message).toContain('rdkafka-shim needs Node.js 20 or later');
  expect(message).toContain(ending);
});

test.each([
  ['bun', '1.2.0', 'this is Bun 1.2.0.'],
  ['deno', '2.0.0', 'this is Deno 2.0.0.'],
  ['openssl', '1.1.1k', 'with OpenSSL 1.1.1k.'],
  ['openssl', '4.0.0', 'with OpenSSL 4.0.0.'],
])(
  'a host that says it has %s %s is sent to the standalone tarball',
  async (name, version, host) => {
    const message = await importPretending(name, version);
    expect(message).toContain(host);
    expect(message).toMatch(/Install rdkafka-shim-[\d.]+-standalone\.tgz/);
  },
);

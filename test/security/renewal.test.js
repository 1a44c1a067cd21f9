// Certificates, keys and CAs whose files change while a producer runs.
const { execFileSync, spawn } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { makeCertificates } = require('../support/certificates');
const { runProcess } = require('../support/elsewhere');
const { makeProducer } = require('../support/producer');
const { mountSecret } = require('../support/secret-volume');
const { disclosures } = require('../support/secrets');
const { TOPIC, gatewayWith, newProducer } = require('./fixture');

const pki = makeCertificates();
afterAll(pki.remove);

const PASSWORD = 'renewal-password';
const { ca, otherCa, client, misnamed: renewed } = pki;
const encrypted = (name) => pki.openssl(`pkey -in ${name}.key -aes128 -passout pass:${PASSWORD}`);
const storeOf = (name) =>
  pki.openssl(`pkcs12 -export -in ${name}.pem -inkey ${name}.key -passout pass:${PASSWORD}`);
const half = (bytes) => bytes.slice(0, bytes.length >> 1);

async function start(properties) {
  const tls = { cert: pki.broker.cert, key: pki.broker.key, ca: ca.cert, requestCert: true };
  const gateway = await gatewayWith({ tls });
  const producer = newProducer({
    'bootstrap.servers': gateway.address,
    'security.protocol': 'ssl',
    'ssl.ca.location': ca.certificateFile,
    'ssl.certificate.location': client.certificateFile,
    'ssl.key.location': client.keyFile,
    'reconnect.backoff.max.ms': 50,
    debug: 'all',
    ...properties,
  });
  const names = [];
  gateway.server.on('secureConnection', (socket) =>
    names.push(socket.getPeerCertificate().subject.CN),
  );
  return {
    producer,
    /** Delivers on a new connection, and gives the name in the client's certificate. */
    async reconnect() {
      // The first round may use a connection that had begun before the files changed.
      for (let round = 0; round < 2; round++) {
        gateway.dropConnections();
        expect(await producer.deliver(TOPIC)).toBe(0);
      }
      return names.at(-1);
    },
    renewals: (wanted) =>
      producer.logs
        .filter(({ fac, level }) => fac === 'RENEWAL' && level === wanted)
        .map(({ text }) => text),
  };
}

const [WARNING, INFO] = [4, 6];

function pairIn(volume) {
  return {
    'ssl.certificate.location': volume.pathOf('tls.crt'),
    'ssl.key.location': volume.pathOf('tls.key'),
    'ssl.key.password': PASSWORD,
  };
}

const mountPair = () => mountSecret(pki.folder, { 'tls.crt': client.cert, 'tls.key': client.key });

test('a new connection presents the pair behind a swapped link', async () => {
  const volume = mountPair();
  const { reconnect, renewals } = await start(pairIn(volume));
  expect(await reconnect()).toBe('client');
  expect(renewals(INFO)).toEqual([]);
  volume.update({ 'tls.crt': renewed.cert, 'tls.key': encrypted('misnamed') });
  expect(await reconnect()).toBe('misnamed');
  expect(renewals(INFO)).toEqual(['New connections use the renewed client certificate and key']);
});

test.each([
  [/key does not belong to its certificate/, { 'tls.crt': renewed.cert, 'tls.key': client.key }],
  [/ssl.key.location` is cut short/, { 'tls.crt': renewed.cert, 'tls.key': half(renewed.key) }],
  [/certificate.location` holds no certificate/, { 'tls.crt': '', 'tls.key': renewed.key }],
  [/ssl.key.location` cannot be read: no such file/, { 'tls.crt': renewed.cert }],
])('the last good pair stays, with one warning: %s', async (pattern, files) => {
  const volume = mountPair();
  const { producer, reconnect, renewals } = await start(pairIn(volume));
  await reconnect();
  volume.update(files);
  expect(await reconnect()).toBe('client');
  expect(renewals(WARNING)).toEqual([expect.stringMatching(pattern)]);
  volume.update({ 'tls.crt': renewed.cert, 'tls.key': renewed.key });
  expect(await reconnect()).toBe('misnamed');
  for (const secret of [PASSWORD, client.key.split('\n')[1], renewed.key.split('\n')[1]])
    expect(disclosures(producer)).not.toContain(secret);
});

test('a key store that is written in place is renewed once it is whole', async () => {
  const file = pki.write('in-place.p12', storeOf('client'));
  const { reconnect, renewals } = await start({
    'ssl.keystore.location': file,
    'ssl.keystore.password': PASSWORD,
  });
  const store = storeOf('misnamed');
  await reconnect();
  writeFileSync(file, half(store));
  expect(await reconnect()).toBe('client');
  expect(renewals(WARNING)).toEqual([expect.stringMatching(/keystore.location` cannot be opened/)]);
  writeFileSync(file, store);
  expect(await reconnect()).toBe('misnamed');
});

describe.each([
  ['file', (volume) => volume.pathOf('ca.crt')],
  ['folder', (volume) => volume.folder],
])('a CA %s', (_, locationIn) => {
  const holding = (text) => ({ 'ca.crt': text, 'other.crt': pki.misnamed.cert });

  test('gains and loses trust, and keeps it while half written', async () => {
    const volume = mountSecret(pki.folder, holding(otherCa.cert));
    const { producer, reconnect, renewals } = await start({
      'ssl.ca.location': locationIn(volume),
    });
    await producer.failure(TOPIC, /CA is unknown/);
    volume.update(holding(ca.cert));
    await producer.flushAsync();

    volume.update(holding(half(ca.cert)));
    await reconnect();
    expect(renewals(WARNING).at(-1)).toMatch(/keep the last good CAs: .*ssl.ca.location/);

    volume.update(holding(otherCa.cert));
    producer.errors.length = 0;
    const delivery = reconnect();
    await producer.pollUntilAsync(() =>
      producer.errors.some(({ reason }) => /CA is unknown/.test(reason)),
    );
    volume.update(holding(ca.cert));
    await delivery;
  });
});

test('a key file that was removed does not hold up a new CA', async () => {
  const [key, trusted] = [
    pki.write('removed.key', client.key),
    pki.write('new-ca.pem', otherCa.cert),
  ];
  const { reconnect } = await start({ 'ssl.key.location': key, 'ssl.ca.location': trusted });
  rmSync(key);
  writeFileSync(trusted, ca.cert);
  expect(await reconnect()).toBe('client');
});

test('a renewed revocation list refuses a broker that was accepted', async () => {
  const file = pki.write('renewed.crl', readFileSync(pki.crlFile));
  const { producer, reconnect } = await start({ 'ssl.crl.location': file });
  await reconnect();
  pki.openssl('ca -config ca.cnf -revoke broker.pem');
  writeFileSync(file, pki.openssl('ca -config ca.cnf -gencrl'));
  const delivery = reconnect();
  await producer.pollUntilAsync(() => producer.errors.some(({ reason }) => /revoked/.test(reason)));
  writeFileSync(file, readFileSync(pki.crlFile));
  await delivery;
});

test('a relative path is renewed after a chdir, while the JavaScript thread is blocked', async () => {
  const gateway = await gatewayWith({ tls: { cert: pki.broker.cert, key: pki.broker.key } });
  const main = ({ address, folder, topic, wrong, right }) => {
    const fs = require('node:fs');
    process.chdir(folder);
    fs.writeFileSync('relative.pem', wrong);
    const properties = { 'security.protocol': 'ssl', 'ssl.ca.location': 'relative.pem' };
    const producer = makeProducer({ 'bootstrap.servers': address, ...properties }, { topic: null });
    fs.writeFileSync('relative.pem', right);
    process.chdir('..');
    producer.sendTo(topic, 'value');
    console.log(k.rd_kafka_err2name(producer.flush()[0].err));
  };
  const data = { address: gateway.address, folder: pki.folder, topic: TOPIC };
  expect(await runProcess(main, { ...data, wrong: otherCa.cert, right: ca.cert })).toMatchObject({
    status: 0,
    stdout: 'NO_ERROR\n',
  });
});

(process.platform === 'win32' ? describe.skip : describe)('a pipe', () => {
  const newPath = () => join(mkdtempSync(join(pki.folder, 'pipe-')), 'key');

  test('is read only once', async () => {
    const pipe = newPath();
    execFileSync('mkfifo', [pipe]);
    spawn('cp', [client.keyFile, pipe]);
    const { reconnect, renewals } = await start({ 'ssl.key.location': pipe });
    expect(await reconnect()).toBe('client');
    expect(renewals(WARNING)).toEqual([]);
  });

  test("in a file's place, which hangs as a mount can, holds up no message for long", async () => {
    const path = newPath();
    writeFileSync(path, client.key);
    const { producer, reconnect, renewals } = await start({ 'ssl.key.location': path });
    await reconnect();
    rmSync(path);
    execFileSync('mkfifo', [path]);
    expect(await reconnect()).toBe('client');
    expect(renewals(WARNING)).toEqual([expect.stringMatching(/reading the files has taken over/)]);
    k.rd_kafka_destroy(producer.rk);
    writeFileSync(path, client.key); // Lets the reading thread end.
  });
});

// Whether a child process trusts a TLS gateway's CA, by `node:tls` and by a producer, when Node is
// told of that CA in each of the ways that it has.
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const { OFFLINE_ENV } = require('./offline');

const CHILD = `
  const tls = require('node:tls');
  const [entry, address, replacement] = process.argv.slice(-3);
  const k = require(entry);
  if (replacement) tls.setDefaultCACertificates([require('node:fs').readFileSync(replacement, 'utf8')]);

  const [host, port] = address.split(':');
  const byNode = new Promise((resolve) =>
    tls.connect({ host, port }, () => resolve(true)).on('error', () => resolve(false)));
  const byProducer = new Promise((resolve) => {
    const conf = k.rd_kafka_conf_new();
    k.rd_kafka_conf_set(conf, 'bootstrap.servers', address, null);
    k.rd_kafka_conf_set(conf, 'security.protocol', 'ssl', null);
    k.rd_kafka_conf_set_error_cb(conf, (_rk, _err, text) => /CA is unknown/.test(text) && resolve(false));
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
    k.rd_kafka_auto_poll(rk, true);
    k.rd_kafka_ping_async(rk, 50_000).then((err) => resolve(err === 0 || err));
  });
  Promise.all([byNode, byProducer]).then(([node, producer]) => {
    console.log(JSON.stringify({ node, producer }));
    process.exit();
  });`;

/** `[name, isTrusted, the least Node major, launch]`, for a broker whose CA is in the file `ca`. */
function trustCases(ca, otherCa) {
  const [system, extra] = [{ SSL_CERT_FILE: ca }, { NODE_EXTRA_CA_CERTS: ca }];
  const openssl = ['--use-openssl-ca'];
  return [
    ['NODE_EXTRA_CA_CERTS', true, 20, { env: extra }],
    ['--use-bundled-ca', false, 20, { flags: ['--use-bundled-ca'], env: system }],
    ['--use-openssl-ca', true, 20, { flags: openssl, env: system }],
    ['NODE_OPTIONS', true, 20, { env: { ...system, NODE_OPTIONS: '--use-openssl-ca' } }],
    ['--use-openssl-ca and an extra CA', true, 20, { flags: openssl, env: extra }],
    ['--use-openssl-ca alone', false, 20, { flags: openssl }],
    ['--use-system-ca', true, 24, { flags: ['--use-system-ca'], env: system }],
    ['setDefaultCACertificates', true, 24, { replacement: ca }],
    ['a replaced OpenSSL store', false, 24, { flags: openssl, env: system, replacement: otherCa }],
  ];
}

/** Gives `{ node, producer }`. */
async function whoTrusts(address, { flags = [], env, replacement = '' }, node = process.execPath) {
  const args = [...flags, '-e', CHILD, require.resolve('rdkafka-shim'), address, replacement];
  const options = { env: { PATH: process.env.PATH, ...OFFLINE_ENV, ...env } };
  return JSON.parse((await promisify(execFile)(node, args, options)).stdout);
}

module.exports = { trustCases, whoTrusts };

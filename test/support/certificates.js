// Throwaway certificates for the security tests, sound and unsound, made by openssl.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const {
  createAuthority,
  issueCertificate,
} = require('../../out/test/support/real-kafka/certificates');

const AUTHORITY_CONFIG = `[ca]
default_ca = own
[own]
database = index.txt
new_certs_dir = .
rand_serial = yes
certificate = ca.pem
private_key = ca.key
default_md = sha256
default_crl_days = 2
policy = names
[names]
commonName = supplied
`;

/** Each certificate has `certificateFile`, `keyFile`, `keyStoreFile`, and `cert` and `key` text. */
function makeCertificates() {
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-certificates-'));
  const openssl = (line) =>
    execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
  const write = (name, contents) => {
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  };
  const withText = (files) => ({
    ...files,
    cert: readFileSync(files.certificateFile, 'utf8'),
    key: readFileSync(files.keyFile, 'utf8'),
  });
  const ca = withText(createAuthority(folder));
  const otherCa = withText(createAuthority(folder, 'other-ca'));
  const issue = (name, altNames, by = ca) => withText(issueCertificate(folder, name, by, altNames));
  write('ca.cnf', AUTHORITY_CONFIG);
  write('index.txt', '');

  const expiredFiles = issue('expired');
  openssl('req -new -key expired.key -subj /CN=localhost -out expired.csr');
  write('expired.ext', 'subjectAltName=IP:127.0.0.1,DNS:localhost');
  openssl(
    'ca -config ca.cnf -batch -notext -in expired.csr -extfile expired.ext -out expired.pem ' +
      '-startdate 20200101000000Z -enddate 20200102000000Z',
  );
  const expired = withText(expiredFiles);
  writeFileSync(expired.keyStoreFile, expired.key + expired.cert);

  const revoked = issue('revoked');
  openssl('ca -config ca.cnf -revoke revoked.pem');
  return {
    ...{ folder, openssl, write, ca, otherCa, expired, revoked },
    crlFile: write('crl.pem', openssl('ca -config ca.cnf -gencrl')),
    broker: issue('broker'),
    client: issue('client'),
    misnamed: issue('misnamed', ['DNS:elsewhere.invalid']),
    stranger: issue('stranger', undefined, otherCa),
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

module.exports = { makeCertificates };

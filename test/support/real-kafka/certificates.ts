// Throwaway TLS certificates for brokers on loopback and their clients, made by openssl.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Paths of PEM files. */
export interface Certificate {
  certificateFile: string;
  keyFile: string;
  /** The key followed by the certificate. */
  keyStoreFile: string;
}

function create(
  folder: string,
  name: string,
  extensions: string[],
  signing: string[],
): Certificate {
  const certificateFile = join(folder, `${name}.pem`);
  const keyFile = join(folder, `${name}.key`);
  const keyStoreFile = join(folder, `${name}.keystore.pem`);
  const args = [
    ...['req', '-x509', '-days', '2', '-subj', `/CN=${name}`, '-nodes'],
    ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256'],
    ...['-set_serial', `0x${randomBytes(8).toString('hex')}`],
    ...['-keyout', keyFile, '-out', certificateFile],
    ...extensions.flatMap((extension) => ['-addext', extension]),
    ...signing,
  ];
  execFileSync('openssl', args, { stdio: 'pipe', timeout: 30_000 });
  const pems = [keyFile, certificateFile].map((file) => readFileSync(file, 'utf8'));
  writeFileSync(keyStoreFile, pems.join(''), { mode: 0o600 });
  return { certificateFile, keyFile, keyStoreFile };
}

/** Makes a self-signed authority in an existing folder. */
export function createAuthority(folder: string, name = 'ca'): Certificate {
  return create(folder, name, ['keyUsage=critical,keyCertSign,cRLSign'], []);
}

/** Makes a certificate for a broker or a client, valid for loopback unless `altNames` is given. */
export function issueCertificate(
  folder: string,
  name: string,
  authority: Certificate,
  altNames = ['IP:127.0.0.1', 'DNS:localhost'],
): Certificate {
  const extensions = ['basicConstraints=critical,CA:FALSE', `subjectAltName=${altNames.join(',')}`];
  const signing = ['-CA', authority.certificateFile, '-CAkey', authority.keyFile];
  return create(folder, name, extensions, signing);
}

/**
 * The broker properties that serve `certificate`, on all listeners or on one, named in lower case.
 * They hold its text, since Kafka 2 takes a PEM file only if its key is encrypted.
 */
export function keyStoreProperties(
  { certificateFile, keyFile }: Certificate,
  listener?: string,
): Record<string, string> {
  const prefix = `${listener ? `listener.name.${listener}.` : ''}ssl.keystore`;
  return {
    [`${prefix}.type`]: 'PEM',
    [`${prefix}.key`]: readFileSync(keyFile, 'utf8'),
    [`${prefix}.certificate.chain`]: readFileSync(certificateFile, 'utf8'),
  };
}

/** The broker properties that serve `certificate`, and trust clients of `authority`. */
export function brokerTlsProperties(
  certificate: Certificate,
  authority: Certificate,
): Record<string, string> {
  return {
    ...keyStoreProperties(certificate),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': authority.certificateFile,
  };
}

// Certificates and keys in the forms that people keep them, turned into clean PEM text. `source`
// is what a refusal calls the input; no refusal quotes the input itself.
import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { native } from './native';
import { Refusal } from './refusal';

/** What one source holds, as PEM text. */
export interface KeyStore {
  readonly key: string;
  readonly certificate: string;
  readonly others: string;
}

const ENCRYPTION_HEADERS = /Proc-Type: *4,ENCRYPTED\s*DEK-Info: *([\w-]+,[\dA-F]+)/i;
const DER_SEQUENCE = 0x30;

function block(label: string, body: string): string {
  const encryption = ENCRYPTION_HEADERS.exec(body);
  const headers = encryption ? `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${encryption[1]}\n\n` : '';
  const base64 = body.replace(ENCRYPTION_HEADERS, '').replace(/\s+/g, '');
  const lines = base64.replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${lines}-----END ${label}-----\n`;
}

// Environment variables and YAML indent PEM text, join its lines, or spell their ends as `\n`.
function blocks(source: string, bytes: Buffer, wanted: RegExp): string[] {
  const pieces = bytes
    .toString('latin1')
    .replace(/\\[rn]/g, '\n')
    .split('-----');
  return pieces.flatMap((piece, at) => {
    const label = /^BEGIN ([A-Z\d ]{1,40})$/.exec(piece)?.[1];
    if (label === undefined || !wanted.test(label)) return [];
    if (pieces[at + 2] === `END ${label}`) return [block(label, pieces[at + 1])];
    throw new Refusal(`${source} is cut short: a BEGIN line has no END line`);
  });
}

function isDer(bytes: Buffer): boolean {
  return bytes[0] === DER_SEQUENCE && !bytes.includes('-----BEGIN ');
}

/** The certificates in PEM text, which may have none. */
export function findCertificates(source: string, bytes: Buffer): string[] {
  return blocks(source, bytes, /^(TRUSTED |X509 )?CERTIFICATE$/);
}

/** Every certificate in PEM text, or the one in DER. */
export function readCertificates(source: string, bytes: Buffer): string {
  const found = isDer(bytes)
    ? [block('CERTIFICATE', bytes.toString('base64'))]
    : findCertificates(source, bytes);
  if (found.length === 0) throw new Refusal(`${source} holds no certificate in PEM or DER form`);
  try {
    // Only the first certificate is checked here, or a large bundle would be parsed twice.
    new X509Certificate(found[0]);
  } catch {
    throw new Refusal(`${source} holds a damaged certificate, or is not in PEM or DER form`);
  }
  return found.join('');
}

/** Every revocation list in PEM text, or the one in DER. */
export function readRevocations(source: string, bytes: Buffer): string {
  if (isDer(bytes)) return block('X509 CRL', bytes.toString('base64'));
  const found = blocks(source, bytes, /^X509 CRL$/);
  if (found.length === 0) throw new Refusal(`${source} holds no revocation list`);
  return found.join('');
}

// The key, or the code of OpenSSL's error.
function parseKey(pem: string, passphrase: string): KeyObject | string {
  try {
    return createPrivateKey({ key: pem, passphrase });
  } catch (error) {
    return (error as NodeJS.ErrnoException).code ?? '';
  }
}

function whyUnread(
  pem: string,
  codes: readonly string[],
  password: string,
  property: string,
): string {
  if (codes.includes('ERR_OSSL_EVP_UNSUPPORTED')) {
    return (
      "is encrypted with an obsolete cipher, such as DES or RC2, that Node's OpenSSL lacks; convert " +
      'it with `openssl pkey -provider legacy -provider default -aes256 -in OLD -out NEW`'
    );
  }
  if (pem.includes('BEGIN OPENSSH '))
    return "is in OpenSSH's format; convert it with `ssh-keygen -p -m PKCS8 -f FILE`";
  if (!pem.includes('ENCRYPTED'))
    return `holds a damaged key, or one that \`${property}\` does not open`;
  return `is encrypted, and \`${property}\` ${password === '' ? 'is not set' : 'is wrong'}`;
}

/** A private key in PEM or DER form, decrypted. */
export function readKey(
  source: string,
  bytes: Buffer,
  password: string,
  passwordProperty = 'ssl.key.password',
): string {
  const candidates = isDer(bytes)
    ? ['', 'RSA ', 'EC ', 'ENCRYPTED '].map((kind) =>
        block(`${kind}PRIVATE KEY`, bytes.toString('base64')),
      )
    : blocks(source, bytes, /PRIVATE KEY$/).slice(0, 1);
  if (candidates.length === 0)
    throw new Refusal(`${source} holds no private key in PEM or DER form`);
  const codes: string[] = [];
  for (const pem of candidates) {
    const key = parseKey(pem, password);
    if (typeof key !== 'string') return key.export({ type: 'pkcs8', format: 'pem' }).toString();
    codes.push(key);
  }
  throw new Refusal(`${source} ${whyUnread(candidates[0], codes, password, passwordProperty)}`);
}

/** The contents of a PKCS#12 store. */
export function readPkcs12(source: string, bytes: Buffer, password: string): KeyStore {
  if (bytes.length >= 4 && bytes.readUInt32BE() === 0xfeedfeed)
    throw new Refusal(`${source} is a Java key store; convert it to PKCS#12 with keytool`);
  try {
    const [key, certificate, others] = native.openPkcs12(bytes, password);
    return { key, certificate, others };
  } catch (error) {
    throw new Refusal(`${source} cannot be opened: ${(error as Error).message}`);
  }
}

// Certificates and keys in the forms that people keep them, turned into clean PEM text by
// `native/net/tls/pem.cpp`. `source` is what a refusal calls the input; no refusal quotes the input.
import { native } from './native';
import { refusing } from './refusal';

/** What one source holds, as PEM text. */
export interface KeyStore {
  readonly key: string;
  readonly certificate: string;
  readonly others: string;
}

/** Every certificate in PEM text, or the one in DER. */
export function readCertificates(source: string, bytes: Buffer): string {
  return refusing(() => native.readCertificates(source, bytes));
}

/** A private key in PEM or DER form, decrypted. */
export function readKey(
  source: string,
  bytes: Buffer,
  password: string,
  passwordProperty = 'ssl.key.password',
): string {
  return refusing(() => native.readKey(source, bytes, password, passwordProperty));
}

/** The contents of a PKCS#12 store. */
export function readPkcs12(source: string, bytes: Buffer, password: string): KeyStore {
  const [key, certificate, others] = refusing(() => native.readKeyStore(source, bytes, password));
  return { key, certificate, others };
}

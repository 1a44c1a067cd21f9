// The `ssl` option, which KafkaJS passes to `node:tls`.
import { nodeCrypto } from '../../../base/builtins';
import * as k from '../../../index';
import { readProperty } from '../../../channel/properties';
import { checkData, checkText } from '../../common/checks';
import type { Setting } from '../../common/conf';
import { checkOptions, refused, refuseUnless } from './checks';

/** @internal */
export interface Security {
  readonly settings: readonly Setting[];
  /** Sets what no property can. */
  readonly complete: (conf: k.rd_kafka_conf_t) => void;
}

type Options = Record<string, unknown>;

/** A private key or a PKCS#12 store. */
interface Secret {
  readonly bytes: Buffer;
  readonly passphrase: string | undefined;
}

const TEXT_OPTIONS = {
  ciphers: 'ssl.cipher.suites',
  ecdhCurve: 'ssl.curves.list',
  sigalgs: 'ssl.sigalgs.list',
};
const SSL_OPTIONS = [
  ...Object.keys(TEXT_OPTIONS),
  ...['ca', 'cert', 'key', 'pfx', 'passphrase'],
  ...['rejectUnauthorized', 'minVersion', 'checkServerIdentity'],
];

const entriesOf = (given: unknown): unknown[] => [given].flat().filter(Boolean);
const bytesOf = (name: string, given: unknown) => Buffer.from(checkData(name, given) ?? '');
const pemsOf = (name: string, given: unknown) =>
  entriesOf(given).map((entry) => bytesOf(name, entry).toString());

// The library has one identity, so only a list's last entry counts. That is also so in `node:tls`,
// unless the keys differ in their algorithms.
function lastSecretOf(ssl: Options, option: 'key' | 'pfx'): Secret | undefined {
  const entry = entriesOf(ssl[option]).at(-1);
  if (entry === undefined) return undefined;
  const fields = Object(entry) as Options;
  const passphrase = entriesOf([fields.passphrase, ssl.passphrase]).at(0);
  return {
    bytes: bytesOf(`ssl.${option}`, fields[option === 'key' ? 'pem' : 'buf'] ?? entry),
    passphrase: passphrase === undefined ? undefined : checkText('ssl.passphrase', passphrase),
  };
}

function isChainOf({ bytes, passphrase }: Secret, chain: string): boolean {
  try {
    const { createPrivateKey, X509Certificate } = nodeCrypto();
    return new X509Certificate(chain).checkPrivateKey(createPrivateKey({ key: bytes, passphrase }));
  } catch {
    // The library says what is wrong with either, when the producer connects.
    return false;
  }
}

function pairSettings(ssl: Options): Setting[] {
  const key = lastSecretOf(ssl, 'key');
  const chains = pemsOf('ssl.cert', ssl.cert);
  const hasSeveral = key !== undefined && entriesOf(ssl.key).length > 1;
  const chain = hasSeveral ? chains.findLast((each) => isChainOf(key, each)) : undefined;
  const passphrase = key?.passphrase ?? ssl.passphrase;
  const settings: Setting[] = [
    ['ssl.certificate.pem', chain ?? chains.join('\n'), 'ssl.cert'],
    ['ssl.key.pem', key?.bytes.toString(), 'ssl.key'],
    ['ssl.key.password', passphrase, 'ssl.passphrase'],
  ];
  return settings.filter(([, value]) => Boolean(value));
}

function has(conf: k.rd_kafka_conf_t, stem: 'ssl.ca' | 'ssl.certificate' | 'ssl.key'): boolean {
  return ['pem', 'location'].some((form) => readProperty(conf, `${stem}.${form}`) !== '');
}

// `node:tls` shows no certificate if it lacks the key, and ignores a key without a certificate.
function dropUnpaired(conf: k.rd_kafka_conf_t, ssl: Options): void {
  if (ssl.cert && !has(conf, 'ssl.key')) k.rd_kafka_conf_set(conf, 'ssl.certificate.pem', '', null);
  if (ssl.key && !has(conf, 'ssl.certificate')) k.rd_kafka_conf_set(conf, 'ssl.key.pem', '', null);
}

function useKeyStore(conf: k.rd_kafka_conf_t, { bytes, passphrase }: Secret): void {
  const errstr = k.cell('');
  const take = (part: k.rd_kafka_cert_type_t): boolean =>
    !k.rd_kafka_conf_set_ssl_cert(conf, part, k.RD_KAFKA_CERT_ENC_PKCS12, bytes, -1, errstr);
  if (passphrase !== undefined) k.rd_kafka_conf_set(conf, 'ssl.key.password', passphrase, null);
  if (!take(k.RD_KAFKA_CERT_PUBLIC_KEY) || !take(k.RD_KAFKA_CERT_PRIVATE_KEY))
    throw new TypeError(`Invalid ssl.pfx: ${errstr.value}`);
  // The store's other certificates are trusted beside `ca` or, without it, beside Node's roots.
  if (take(k.RD_KAFKA_CERT_CA) && !has(conf, 'ssl.ca'))
    k.rd_kafka_conf_set(conf, 'ssl.ca.location', 'probe', null);
}

/** @internal */
export function tlsOf(given: unknown): Security {
  const ssl = checkOptions('ssl', given === true ? {} : given, SSL_OPTIONS);
  if (ssl.checkServerIdentity != null) {
    const reason =
      'to accept any host name, set conf["ssl.endpoint.identification.algorithm"] to "none"';
    throw refused('ssl.checkServerIdentity', reason);
  }
  refuseUnless('ssl.minVersion', ssl.minVersion, 'TLSv1.2', 'TLS 1.2 and 1.3 are both offered');
  const store = lastSecretOf(ssl, 'pfx');
  const settings = store ? [] : pairSettings(ssl);
  if (ssl.ca) settings.push(['ssl.ca.pem', pemsOf('ssl.ca', ssl.ca).join('\n'), 'ssl.ca']);
  for (const [option, property] of Object.entries(TEXT_OPTIONS))
    if (ssl[option] != null) settings.push([property, ssl[option], `ssl.${option}`]);
  if (ssl.rejectUnauthorized === false) {
    settings.push(['enable.ssl.certificate.verification', false]);
    settings.push(['ssl.endpoint.identification.algorithm', 'none']);
  }
  return {
    settings,
    complete(conf) {
      if (store) useKeyStore(conf, store);
      else dropUnpaired(conf, ssl);
    },
  };
}

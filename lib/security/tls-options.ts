// Gathers what the TLS context needs from the many places that a conf can name.
import { rootCertificates } from 'node:tls';
import type { ResolvedConf } from '../conf/resolve';
import type { GlobalSettings } from '../conf/scope';
import { readAuthoritiesAt, readFileOf } from './files';
import type { TlsOptions } from './native';
import { readCertificates, readKey, readPkcs12, readRevocations } from './pem';
import { orRefusal, Refusal } from './refusal';

type Found = [source: string, pem: string];

function nodeRoots(): string {
  const extraFile = process.env.NODE_EXTRA_CA_CERTS;
  let extra = '';
  // Node has warned of a file that it cannot read, and goes on without it.
  if (extraFile) orRefusal(() => (extra = readAuthoritiesAt('NODE_EXTRA_CA_CERTS', extraFile)));
  return `${rootCertificates.join('\n')}\n${extra}`;
}

/** The CA certificates that `<prefix>.ca.*` name. Empty if they name none. */
export function namedAuthorities(settings: GlobalSettings, prefix: 'ssl' | 'https'): string {
  const location = settings[`${prefix}.ca.location`];
  const pem = settings[`${prefix}.ca.pem`];
  const fromLocation =
    location.trim() === 'probe'
      ? nodeRoots()
      : location && readAuthoritiesAt(`${prefix}.ca.location`, location);
  return fromLocation + (pem && readCertificates(`\`${prefix}.ca.pem\``, Buffer.from(pem)));
}

function fromProperties(
  settings: GlobalSettings,
  stem: 'ssl.key' | 'ssl.certificate',
  read: (source: string, bytes: Buffer) => string,
): Found[] {
  return ([`${stem}.location`, `${stem}.pem`] as const)
    .filter((name) => settings[name] !== '')
    .map((name) => {
      const value = settings[name];
      const bytes = name.endsWith('.pem') ? Buffer.from(value) : readFileOf(name, value);
      return [`\`${name}\``, read(`\`${name}\``, bytes)];
    });
}

// As in librdkafka, the last source counts. `securityNotes` warns of the others.
function identity({ settings, certificates }: ResolvedConf): Pick<TlsOptions, 'chain' | 'key'> {
  const chains = fromProperties(settings, 'ssl.certificate', readCertificates);
  const keys = fromProperties(settings, 'ssl.key', (source, bytes) =>
    readKey(source, bytes, settings['ssl.key.password']),
  );
  const setter = 'rd_kafka_conf_set_ssl_cert';
  if (certificates.ssl_certificate) chains.unshift([setter, certificates.ssl_certificate]);
  if (certificates.ssl_key) keys.unshift([setter, certificates.ssl_key]);
  if (settings['ssl.keystore.location'] !== '') {
    const source = '`ssl.keystore.location`';
    const bytes = readFileOf('ssl.keystore.location', settings['ssl.keystore.location']);
    const store = readPkcs12(source, bytes, settings['ssl.keystore.password']);
    if (!store.key || !store.certificate)
      throw new Refusal(`${source} holds no private key with its certificate`);
    chains.push([source, store.certificate + store.others]);
    keys.push([source, store.key]);
  }
  const chain = chains.at(-1);
  const key = keys.at(-1);
  if (chain && !key) throw new Refusal(`${chain[0]} needs its key: set \`ssl.key.location\``);
  if (key && !chain)
    throw new Refusal(`${key[0]} needs its certificate: set \`ssl.certificate.location\``);
  return { chain: chain?.[1] ?? '', key: key?.[1] ?? '' };
}

/** Reads the files that a conf names. Throws a `Refusal`. */
export function loadTlsOptions(conf: ResolvedConf): TlsOptions {
  const { settings, certificates, callbacks } = conf;
  const deferVerdict = Boolean(callbacks['ssl.certificate.verify_cb']);
  // Parsing Node's roots takes a while, so it is spared where nothing would look at them.
  const needsRoots = deferVerdict || settings['enable.ssl.certificate.verification'];
  const named = namedAuthorities(settings, 'ssl') + (certificates.ssl_ca ?? '');
  const crl = settings['ssl.crl.location'];
  return {
    authorities: named || (needsRoots ? nodeRoots() : ''),
    revocations: crl && readRevocations('`ssl.crl.location`', readFileOf('ssl.crl.location', crl)),
    ...identity(conf),
    deferVerdict,
  };
}

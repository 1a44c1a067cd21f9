// Gathers what the TLS context needs from the many places that a conf can name.
import type { ResolvedConf } from '../conf/resolve/resolve';
import type { GlobalSettings } from '../conf/properties/scope';
import { readAuthoritiesAt, readFileOf } from './files';
import type { TlsOptions } from './native';
import { nodeTrust, type Trust } from './node-trust';
import { readCertificates, readKey, readPkcs12, readRevocations } from './pem';
import { Refusal } from './refusal';

type Found = [source: string, pem: string];

const NO_TRUST: Trust = { authorities: '', opensslStore: false };

/** The CAs that `<prefix>.ca.*` name, if any. */
export function namedTrust(settings: GlobalSettings, prefix: 'ssl' | 'https'): Trust {
  const location = settings[`${prefix}.ca.location`];
  const pem = settings[`${prefix}.ca.pem`];
  const { authorities, opensslStore } =
    location.trim() === 'probe'
      ? nodeTrust()
      : {
          ...NO_TRUST,
          authorities: location && readAuthoritiesAt(`${prefix}.ca.location`, location),
        };
  const inline = pem && readCertificates(`\`${prefix}.ca.pem\``, Buffer.from(pem));
  return { authorities: authorities + inline, opensslStore };
}

function trust({ settings, certificates }: ResolvedConf, isVerifying: boolean): Trust {
  const named = namedTrust(settings, 'ssl');
  const authorities = named.authorities + (certificates.ssl_ca ?? '');
  // Parsing Node's roots takes a while, so it is spared where nothing would look at them.
  return authorities === '' && isVerifying ? nodeTrust() : { ...named, authorities };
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
  const { settings, callbacks } = conf;
  const hasVerifyCallback = Boolean(callbacks['ssl.certificate.verify_cb']);
  const crl = settings['ssl.crl.location'];
  return {
    ...trust(conf, hasVerifyCallback || settings['enable.ssl.certificate.verification']),
    revocations: crl && readRevocations('`ssl.crl.location`', readFileOf('ssl.crl.location', crl)),
    ...identity(conf),
    hasVerifyCallback,
  };
}

// Gathers what the TLS context needs from the many places that a conf can name.
import type { ResolvedConf } from '../conf/resolve/resolve';
import type { GlobalSettings } from '../conf/properties/scope';
import { pathOf } from './files';
import type { TlsOptions } from './native';
import { nodeTrust, type Trust } from './node-trust';
import { readCertificates, readKey } from './pem';
import { Refusal } from './refusal';

type NamedTrust = Trust & Pick<TlsOptions, 'authoritiesPath'>;
type Identity = Pick<TlsOptions, 'chain' | 'key' | 'certificatePath' | 'keyPath' | 'keyStorePath'>;

/** Where the client's certificate or key comes from: PEM text, or else a file. */
interface Source {
  readonly name: string;
  readonly pem?: string;
  readonly path?: string;
}

const NO_TRUST: Trust = { authorities: '', opensslStore: false };

/** The CAs that `<prefix>.ca.*` name, if any. */
export function namedTrust(settings: GlobalSettings, prefix: 'ssl' | 'https'): NamedTrust {
  const location = settings[`${prefix}.ca.location`];
  const pem = settings[`${prefix}.ca.pem`];
  const isProbe = location.trim() === 'probe';
  const { authorities, opensslStore } = isProbe ? nodeTrust() : NO_TRUST;
  const inline = pem && readCertificates(`\`${prefix}.ca.pem\``, Buffer.from(pem));
  const authoritiesPath = isProbe ? '' : pathOf(`${prefix}.ca.location`, location);
  return { authorities: authorities + inline, opensslStore, authoritiesPath };
}

function trust({ settings, certificates }: ResolvedConf, isVerifying: boolean): NamedTrust {
  const named = namedTrust(settings, 'ssl');
  const authorities = named.authorities + (certificates.ssl_ca ?? '');
  const isNamed = authorities !== '' || named.authoritiesPath !== '';
  // Parsing Node's roots takes a while, so it is spared where nothing would look at them.
  return { ...named, ...(!isNamed && isVerifying ? nodeTrust() : { authorities }) };
}

// The order is librdkafka's. `securityNotes` warns of the sources that are passed over.
function chooseSource(
  settings: GlobalSettings,
  stem: 'ssl.key' | 'ssl.certificate',
  fromMemory: string | undefined,
  read: (source: string, bytes: Buffer) => string,
): Source | undefined {
  const [text, location] = [`${stem}.pem`, `${stem}.location`] as const;
  if (settings[text] !== '')
    return { name: `\`${text}\``, pem: read(`\`${text}\``, Buffer.from(settings[text])) };
  if (settings[location] !== '')
    return { name: `\`${location}\``, path: pathOf(location, settings[location]) };
  return fromMemory ? { name: 'rd_kafka_conf_set_ssl_cert', pem: fromMemory } : undefined;
}

function identity({ settings, certificates }: ResolvedConf): Identity {
  const keyStorePath = pathOf('ssl.keystore.location', settings['ssl.keystore.location']);
  if (keyStorePath !== '')
    return { chain: '', key: '', certificatePath: '', keyPath: '', keyStorePath };
  const chain = chooseSource(
    settings,
    'ssl.certificate',
    certificates.ssl_certificate,
    readCertificates,
  );
  const key = chooseSource(settings, 'ssl.key', certificates.ssl_key, (source, bytes) =>
    readKey(source, bytes, settings['ssl.key.password']),
  );
  if (chain && !key) throw new Refusal(`${chain.name} needs its key: set \`ssl.key.location\``);
  if (key && !chain)
    throw new Refusal(`${key.name} needs its certificate: set \`ssl.certificate.location\``);
  return {
    chain: chain?.pem ?? '',
    key: key?.pem ?? '',
    certificatePath: chain?.path ?? '',
    keyPath: key?.path ?? '',
    keyStorePath,
  };
}

/** Throws a `Refusal`. */
export function loadTlsOptions(conf: ResolvedConf): TlsOptions {
  const { settings, callbacks } = conf;
  const hasVerifyCallback = Boolean(callbacks['ssl.certificate.verify_cb']);
  return {
    ...trust(conf, hasVerifyCallback || settings['enable.ssl.certificate.verification']),
    revocationsPath: pathOf('ssl.crl.location', settings['ssl.crl.location']),
    ...identity(conf),
    hasVerifyCallback,
  };
}

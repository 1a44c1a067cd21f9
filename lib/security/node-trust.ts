// The CAs that `node:tls` trusts when it is given none.
import { existsSync } from 'node:fs';
import { nodeTls } from '../base/builtins';
import { isStandalone } from '../binding/addon';
import { readAuthoritiesAt } from './files';
import type { TlsOptions } from './native';
import { orRefusal } from './refusal';

/** The CAs that a TLS context is to trust. */
export type Trust = Pick<TlsOptions, 'authorities' | 'opensslStore'>;

interface NewerTls {
  /** From Node 22.15. It knows of `--use-system-ca` and `tls.setDefaultCACertificates`. */
  getCACertificates?: (type: 'default' | 'extra') => string[];
}

// Some distributions build Node to trust OpenSSL's store by default.
function prefersOpensslStore(): boolean {
  const defaults = process.config.target_defaults as { defines?: unknown[] } | undefined;
  return defaults?.defines?.includes('NODE_OPENSSL_CERT_STORE') ?? false;
}

// Node has no API for this, so the command line and NODE_OPTIONS are read.
function usesOpensslStore(): boolean {
  const flags = [...(process.env.NODE_OPTIONS ?? '').split(/\s+/), ...process.execArgv];
  const last = flags
    .map((flag) => flag.replaceAll('_', '-').replaceAll('"', ''))
    .findLast((flag) => /^--(use-bundled|(no-)?use-openssl)-ca$/.test(flag));
  return last === undefined ? prefersOpensslStore() : last === '--use-openssl-ca';
}

function extraAuthorities(): string {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  let extra = '';
  // Node has warned of a file that it cannot read, and goes on without it.
  if (file) orRefusal(() => (extra = readAuthoritiesAt('NODE_EXTRA_CA_CERTS', file)));
  return extra;
}

// A standalone binary's OpenSSL follows SSL_CERT_FILE and SSL_CERT_DIR, and otherwise looks in
// /etc/ssl. Red Hat's systems keep OpenSSL's file here instead.
const RED_HAT_BUNDLE = '/etc/pki/tls/cert.pem';

function authoritiesOfHostStore(): string {
  const isMissed =
    isStandalone && process.platform === 'linux' && process.env.SSL_CERT_FILE === undefined;
  if (!isMissed || !existsSync(RED_HAT_BUNDLE)) return '';
  return readAuthoritiesAt("the system's CA bundle", RED_HAT_BUNDLE);
}

/** What Node trusts now. */
export function nodeTrust(): Trust {
  const { authorities, opensslStore } = listedTrust();
  return {
    authorities: authorities + (opensslStore ? authoritiesOfHostStore() : ''),
    opensslStore,
  };
}

function listedTrust(): Trust {
  const tls = nodeTls();
  const { getCACertificates } = tls as NewerTls;
  const opensslStore = usesOpensslStore();
  if (!getCACertificates) {
    const bundled = opensslStore ? [] : tls.rootCertificates;
    return { authorities: asPem(bundled) + extraAuthorities(), opensslStore };
  }
  const authorities = asPem(getCACertificates('default'));
  // Beside OpenSSL's store Node lists only the extra CAs, unless the program has replaced them all.
  const isReplaced = authorities !== asPem(getCACertificates('extra'));
  return { authorities, opensslStore: opensslStore && !isReplaced };
}

function asPem(certificates: readonly string[]): string {
  return certificates.map((certificate) => `${certificate}\n`).join('');
}

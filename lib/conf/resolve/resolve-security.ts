// The conflicts among security properties that show without reading a file.
import type { GlobalSettings } from '../properties/scope';
import type { ConfState } from '../state/state';

const MECHANISMS = ['GSSAPI', 'PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'];
const UNSECURED = 'enable.sasl.oauthbearer.unsecure.jwt';
const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url';
const GRANT = 'sasl.oauthbearer.grant.type';
const CLIENT_ID = 'sasl.oauthbearer.client.id';
const CLIENT_SECRET = 'sasl.oauthbearer.client.secret';
const RELOGIN = 'sasl.kerberos.min.time.before.relogin';
// The sources of the client's certificate and of its key. Each replaces those before it.
const IDENTITY_SOURCES = [
  ['ssl_certificate', 'ssl.certificate.location', 'ssl.certificate.pem', 'ssl.keystore.location'],
  ['ssl_key', 'ssl.key.location', 'ssl.key.pem', 'ssl.keystore.location'],
];
const SECURITY_PROPERTY = /^(ssl[._]|sasl\.|oauthbearer_|enable\.sasl\.)/;
// These only tune TLS or Kerberos, so shared templates set them for plaintext clusters too.
const TUNING_PROPERTY =
  /^ssl\.(cipher|curves|sigalgs|endpoint|ca\.certificate\.stores)|^sasl\.kerberos\.(service|min|kinit)/;

/** The properties that each give an assertion, or the key to sign it. */
export const ASSERTION_SOURCES = [
  'sasl.oauthbearer.assertion.file',
  'sasl.oauthbearer.assertion.private.key.file',
  'sasl.oauthbearer.assertion.private.key.pem',
] as const;

/** Whether connections use TLS. */
export function usesTls(settings: GlobalSettings): boolean {
  return settings['security.protocol'].endsWith('ssl');
}

/** The SASL mechanism that connections use. Empty for none. */
export function mechanismOf(settings: GlobalSettings): string {
  return settings['security.protocol'].startsWith('sasl') ? settings['sasl.mechanisms'] : '';
}

/** Whether an assertion takes the place of the secret in the client credentials grant. */
export function usesClientAssertion(settings: GlobalSettings): boolean {
  return (
    settings[GRANT] === 'client_credentials' &&
    settings[CLIENT_SECRET] === '' &&
    ASSERTION_SOURCES.some((name) => settings[name] !== '')
  );
}

function checkTokenSource(settings: GlobalSettings, state: ConfState): string | undefined {
  if (!settings[UNSECURED]) return undefined;
  if (state.callbacks.oauthbearer_token_refresh_cb)
    return `\`${UNSECURED}\` cannot be used with a token refresh callback`;
  if (settings['sasl.oauthbearer.method'] === 'oidc')
    return `\`${UNSECURED}\` cannot be used with \`sasl.oauthbearer.method=oidc\``;
  return undefined;
}

function applyKerberos(settings: GlobalSettings): string | undefined {
  for (const part of ['service.name', 'domain.name', 'principal', 'keytab'] as const)
    settings[`sasl.kerberos.${part}`] = settings[`sasl.kerberos.${part}`].trim();
  if (!/^[^/@]+$/.test(settings['sasl.kerberos.service.name']))
    return '`sasl.kerberos.service.name` must be a name such as kafka, without /host or @REALM';
  return undefined;
}

/** Spells the mechanism as brokers do. Gives the text of a conflict, if there is one. */
export function applySasl(settings: GlobalSettings, state: ConfState): string | undefined {
  settings['sasl.mechanisms'] = settings['sasl.mechanisms'].trim().toUpperCase();
  const mechanism = mechanismOf(settings);
  if (mechanism === '') return undefined;
  if (!MECHANISMS.includes(mechanism))
    return `\`sasl.mechanisms\` must be one of ${MECHANISMS.join(', ')}`;
  if (mechanism === 'GSSAPI') return applyKerberos(settings);
  if (mechanism === 'OAUTHBEARER') return checkTokenSource(settings, state);
  if (settings['sasl.username'] !== '' && settings['sasl.password'] !== '') return undefined;
  return `SASL ${mechanism} needs both \`sasl.username\` and \`sasl.password\``;
}

function givenNames(state: ConfState): string[] {
  const callbacks = Object.entries(state.callbacks).filter(([, callback]) => callback);
  return [
    ...state.values.names(),
    ...Object.keys(state.certificates),
    ...callbacks.map(([name]) => name),
  ];
}

/** Refuses credentials without `security.protocol`, whose default would send records in clear. */
export function checkProtocolIsChosen(
  settings: GlobalSettings,
  state: ConfState,
): string | undefined {
  const given = givenNames(state);
  if (given.includes('security.protocol')) return undefined;
  const values: Readonly<Record<string, unknown>> = settings;
  const credential = given.find(
    (name) =>
      SECURITY_PROPERTY.test(name) &&
      !TUNING_PROPERTY.test(name) &&
      values[name] !== '' &&
      values[name] !== false,
  );
  if (credential === undefined) return undefined;
  return (
    `\`${credential}\` is set but \`security.protocol\` is not. Set it to ssl, sasl_ssl or ` +
    'sasl_plaintext, or to plaintext to send records unencrypted and without a login'
  );
}

// The families of properties that these settings leave unused, each with the reason.
function idleFamilies(settings: GlobalSettings, state: ConfState): [RegExp, string][] {
  const idle: [RegExp, string][] = [];
  const mechanism = mechanismOf(settings);
  const protocol = `\`security.protocol\` is ${settings['security.protocol']}`;
  if (!usesTls(settings))
    idle.push([/^(enable\.)?ssl[._]/, `${protocol}, so nothing is encrypted`]);
  const oidc = /^https\.|^sasl\.oauthbearer\.(?!config|method)/;
  if (mechanism === '') {
    idle.push([/sasl\.|^https\.|^oauth/, `${protocol}, so there is no SASL login`]);
  } else if (mechanism !== 'OAUTHBEARER') {
    idle.push([/oauthbearer|^https\./, `\`sasl.mechanisms\` is ${mechanism}`]);
  } else if (settings['sasl.oauthbearer.method'] !== 'oidc') {
    idle.push([oidc, '`sasl.oauthbearer.method` is not oidc']);
  } else if (state.callbacks.oauthbearer_token_refresh_cb) {
    idle.push([oidc, 'tokens come from the refresh callback']);
  } else if (settings[GRANT] === 'client_credentials') {
    if (!usesClientAssertion(settings))
      idle.push([/\.assertion\./, `\`${CLIENT_SECRET}\` authenticates the client`]);
  } else if (settings[CLIENT_ID] === '' || settings[CLIENT_SECRET] === '') {
    idle.push([
      /oauthbearer\.client\./,
      "this grant sends the client's id and secret only as a pair",
    ]);
  }
  if (mechanism === 'GSSAPI') {
    idle.push([/^sasl\.(username|password)/, '`sasl.mechanisms` is GSSAPI (Kerberos)']);
    if (settings[RELOGIN] === 0) idle.push([/kerberos\.keytab/, `\`${RELOGIN}\` is 0`]);
  } else if (mechanism !== '') {
    idle.push([/kerberos/, `\`sasl.mechanisms\` is ${mechanism}`]);
  }
  return idle;
}

function replacedSources(settings: GlobalSettings, state: ConfState): string[] {
  const values: Readonly<Record<string, unknown>> = { ...settings, ...state.certificates };
  return IDENTITY_SOURCES.flatMap((sources) => {
    const given = sources.filter((name) => values[name]);
    const used = given.pop();
    return given.map((name) => `Property "${name}" is not in use: \`${used}\` replaces it`);
  });
}

/** Warnings of security settings that are not in use, and of a secret that travels in clear. */
export function securityNotes(settings: GlobalSettings, state: ConfState): string[] {
  const given = givenNames(state);
  const notes = idleFamilies(settings, state).flatMap(([family, reason]) => {
    const name = given.find((each) => family.test(each));
    return name === undefined ? [] : [`Property "${name}" is not in use: ${reason}`];
  });
  if (usesTls(settings)) notes.push(...replacedSources(settings, state));
  const inClear = /^http:(?!\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/i;
  if (mechanismOf(settings) === 'OAUTHBEARER' && inClear.test(settings[ENDPOINT]))
    notes.push(`\`${ENDPOINT}\` is not https, so the client's secret travels unencrypted`);
  return notes;
}

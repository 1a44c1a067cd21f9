import {
  bool,
  choice,
  hook,
  INT_MAX,
  integer,
  noted,
  pointer,
  refused,
  secret,
  text,
  withSupport,
} from './property';

const NO_ENGINES = refused(
  "engines and providers are set up in Node's own OpenSSL; the standalone tarball has none",
);

/** TLS and SASL. Each takes effect or is refused; `resolve-security.ts` warns of those not in use. */
export const SECURITY_PROPERTIES = {
  'security.protocol': choice(
    'plaintext',
    ['plaintext', 'ssl', 'sasl_plaintext', 'sasl_ssl'],
    'How connections are protected and authenticated.',
  ),
  'ssl.ca.location': text(
    '',
    "A file or directory of the CA certificates to trust. By default, or with `probe`, Node's.",
  ),
  'ssl.ca.pem': text('', 'The CA certificates to trust, as PEM text.'),
  'ssl.ca.certificate.stores': text('Root', 'The Windows certificate stores to trust.', {
    support: refused('Windows stores are not read; use ssl.ca.location or NODE_EXTRA_CA_CERTS'),
  }),
  'ssl.crl.location': text('', 'A file of revoked certificates.'),
  'ssl.certificate.location': text('', "The client's certificate, as a PEM file."),
  'ssl.certificate.pem': text('', "The client's certificate, as PEM text."),
  'ssl.key.location': text('', "The client's private key, as a PEM file."),
  'ssl.key.pem': secret("The client's private key, as PEM text."),
  'ssl.key.password': secret('The password of the private key.'),
  'ssl.keystore.location': text('', "The client's key and certificate, as a PKCS#12 file."),
  'ssl.keystore.password': secret('The password of the PKCS#12 file.'),
  'ssl.cipher.suites': text('', "The ciphers to allow, in OpenSSL's notation."),
  'ssl.curves.list': text('', "The key-exchange curves to allow, in OpenSSL's notation."),
  'ssl.sigalgs.list': text('', "The signature algorithms to allow, in OpenSSL's notation."),
  'enable.ssl.certificate.verification': bool(true, "Verify the broker's certificate chain."),
  'ssl.endpoint.identification.algorithm': choice(
    'https',
    ['none', 'https'],
    "`https` checks that the certificate names the broker's host.",
  ),
  ssl_key: pointer('rd_kafka_conf_set_ssl_cert'),
  ssl_certificate: pointer('rd_kafka_conf_set_ssl_cert'),
  ssl_ca: pointer('rd_kafka_conf_set_ssl_cert'),
  'ssl.certificate.verify_cb': pointer('rd_kafka_conf_set_ssl_cert_verify_cb'),
  'sasl.mechanisms': text(
    'GSSAPI',
    'GSSAPI (Kerberos), PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.',
    {
      aliases: ['sasl.mechanism'],
    },
  ),
  'sasl.username': secret('The user name for PLAIN and SCRAM.'),
  'sasl.password': secret('The password for PLAIN and SCRAM.'),
  'sasl.oauthbearer.config': secret('Text that is handed to the token refresh callback.'),
  'sasl.oauthbearer.method': choice(
    'default',
    ['default', 'oidc'],
    'Whether tokens come from the refresh callback or from an OIDC endpoint.',
  ),
  'sasl.oauthbearer.token.endpoint.url': text('', 'Where OIDC tokens are fetched.'),
  'sasl.oauthbearer.client.id': text('', "The OIDC client's id.", {
    aliases: ['sasl.oauthbearer.client.credentials.client.id'],
  }),
  'sasl.oauthbearer.client.secret': secret(
    "The OIDC client's secret. Without it, an assertion authenticates the client.",
    {
      aliases: ['sasl.oauthbearer.client.credentials.client.secret'],
    },
  ),
  'sasl.oauthbearer.scope': text(
    '',
    'The scope that is asked for. With `client_credentials`, it may already be form-encoded.',
  ),
  'sasl.oauthbearer.extensions': text(
    '',
    'SASL extensions for the broker, as `name=value` separated by commas. A comma in a value is `\\,`.',
  ),
  'sasl.oauthbearer.sub.claim.name': text('sub', "The token's claim that names the principal."),
  'sasl.oauthbearer.grant.type': choice(
    'client_credentials',
    ['client_credentials', 'urn:ietf:params:oauth:grant-type:jwt-bearer'],
    'The OAuth grant that is used to get a token.',
  ),
  'https.ca.location': text(
    '',
    'A file or directory of the CA certificates to trust for the token endpoint.',
  ),
  'https.ca.pem': text('', 'The CA certificates to trust for the token endpoint, as PEM text.'),
  'enable.sasl.oauthbearer.unsecure.jwt': bool(
    false,
    'Make unsigned tokens, for development only.',
  ),
  oauthbearer_token_refresh_cb: pointer('rd_kafka_conf_set_oauthbearer_token_refresh_cb'),
  'sasl.oauthbearer.assertion.algorithm': choice(
    'RS256',
    ['RS256', 'ES256'],
    'How the JWT assertion is signed.',
  ),
  'sasl.oauthbearer.assertion.private.key.file': text(
    '',
    'The key that signs the assertion, as a PEM file.',
  ),
  'sasl.oauthbearer.assertion.private.key.pem': secret(
    'The key that signs the assertion, as PEM text.',
  ),
  'sasl.oauthbearer.assertion.private.key.passphrase': secret('The password of that key.'),
  'sasl.oauthbearer.assertion.file': text(
    '',
    'A file that holds a ready assertion, in place of a key and claims.',
  ),
  'sasl.oauthbearer.assertion.jwt.template.file': text(
    '',
    "A JSON file with the assertion's header and claims.",
  ),
  'sasl.oauthbearer.assertion.claim.aud': text('', "The assertion's audience."),
  'sasl.oauthbearer.assertion.claim.iss': text('', "The assertion's issuer."),
  'sasl.oauthbearer.assertion.claim.sub': text('', "The assertion's subject."),
  'sasl.oauthbearer.assertion.claim.exp.seconds': integer(
    300,
    [1, INT_MAX],
    'How long the assertion is valid.',
  ),
  'sasl.oauthbearer.assertion.claim.nbf.seconds': integer(
    60,
    [0, INT_MAX],
    'How long before its making the assertion is valid.',
  ),
  'sasl.oauthbearer.assertion.claim.jti.include': bool(
    false,
    'Give each assertion a unique id. Unless this is set, an assertion that stands in for the secret has one.',
  ),
  'sasl.oauthbearer.metadata.authentication.type': choice(
    'none',
    ['none', 'azure_imds'],
    'The cloud identity service that issues tokens.',
    { supportByValue: { azure_imds: refused('get such tokens in the token refresh callback') } },
  ),
  'sasl.kerberos.service.name': text(
    'kafka',
    "The brokers' Kerberos principal, without `/host@REALM`.",
  ),
  'sasl.kerberos.domain.name': text(
    '',
    "The host in the brokers' principal, if it is not each broker's own. librdkafka lacks this property.",
  ),
  'sasl.kerberos.principal': text(
    'kafkaclient',
    "The client's Kerberos principal. Without a keytab, the default stands for that of the ticket cache.",
  ),
  'sasl.kerberos.keytab': text(
    '',
    "The file with the principal's keys. Without it, tickets come from the ticket cache, or else from the keytab that `KRB5_CLIENT_KTNAME` names.",
  ),
  'sasl.kerberos.min.time.before.relogin': integer(
    60_000,
    [0, 86_400_000],
    'The least time between renewals of a ticket that is not about to expire. With 0, `sasl.kerberos.keytab` is not used and no ticket is extended.',
  ),
  'sasl.kerberos.kinit.cmd': secret('The command that renews the ticket.', {
    support: noted('no command is run; tickets come from sasl.kerberos.keytab or the ticket cache'),
  }),
  ...withSupport(NO_ENGINES, {
    'ssl.providers': text('', 'The OpenSSL providers to load.'),
    'ssl.engine.location': text('', 'The OpenSSL engine to load.'),
    'ssl.engine.id': text('dynamic', 'The name of that engine.'),
    ssl_engine_callback_data: hook('Data for that engine.'),
  }),
};

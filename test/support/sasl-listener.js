// What a real broker needs to offer every SASL mechanism to the user `test`, and PLAIN to `guest`.
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'];

/** The broker properties for these listeners, which are named in lower case. */
function saslProperties(listeners, password) {
  const module = (name, options = '') =>
    `org.apache.kafka.common.security.${name}LoginModule required ${options};`;
  const own = Object.entries({
    'sasl.enabled.mechanisms': MECHANISMS.join(),
    'plain.sasl.jaas.config': module(
      'plain.Plain',
      `user_test="${password}" user_guest="${password}"`,
    ),
    'scram-sha-256.sasl.jaas.config': module('scram.Scram'),
    'scram-sha-512.sasl.jaas.config': module('scram.Scram'),
    'oauthbearer.sasl.jaas.config': module(
      'oauthbearer.OAuthBearer',
      'unsecuredLoginStringClaim_sub="broker"',
    ),
  });
  return Object.fromEntries(
    listeners.flatMap((one) => own.map(([name, value]) => [`listener.name.${one}.${name}`, value])),
  );
}

module.exports = { MECHANISMS, saslProperties };

// The library's errors name properties, and a KafkaJS program knows only its options.

const OPTION_BY_PROPERTY = new Map([
  ['bootstrap.servers', 'brokers'],
  ['client.id', 'clientId'],
  ['ssl.ca.pem', 'ssl.ca'],
  ['ssl.certificate.pem', 'ssl.cert'],
  ['ssl.key.pem', 'ssl.key'],
  ['ssl.key.password', 'ssl.passphrase'],
  ['ssl.cipher.suites', 'ssl.ciphers'],
  ['ssl.curves.list', 'ssl.ecdhCurve'],
  ['ssl.sigalgs.list', 'ssl.sigalgs'],
  ['allow.auto.create.topics', 'allowAutoTopicCreation'],
  ['enable.idempotence', 'idempotent'],
  ['max.in.flight', 'maxInFlightRequests'],
  ['socket.timeout.ms', 'requestTimeout'],
  ['transactional.id', 'transactionalId'],
  ['transaction.timeout.ms', 'transactionTimeout'],
]);

/** @internal The text with options in place of properties, except those that `conf` has. */
export function withOptionNames(text: string, conf: object): string {
  return text.replace(/\b[a-z]+(\.[a-z]+)+\b/g, (property) =>
    property in conf ? property : (OPTION_BY_PROPERTY.get(property) ?? property),
  );
}

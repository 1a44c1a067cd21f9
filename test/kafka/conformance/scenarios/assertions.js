// OAuth's jwt-bearer grant. The endpoint of security.test.js keeps each request in a file.
const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { assertionProperties } = require('../../../support/assertions');

function write({ library, setup }, name, text) {
  const file = join(setup.assertions.folder, `${library}-${name}`);
  writeFileSync(file, text);
  return file;
}

function propertiesFor({ library, setup }, name, assertion) {
  return {
    'bootstrap.servers': setup.listeners.LOGIN.address,
    'security.protocol': 'sasl_plaintext',
    ...assertionProperties(`${setup.assertions.url}/${library}-${name}`, assertion),
  };
}

// The report's code, and the request with its times counted from that of its making.
function exchange(kit, name, assertion, more = {}) {
  const { library, setup } = kit;
  const producer = kit.open({ ...propertiesFor(kit, name, assertion), ...more });
  kit.send(producer.topic(setup.topic));
  const [{ err }] = producer.awaitReports(1);
  producer.destroy();
  const request = JSON.parse(readFileSync(join(setup.assertions.folder, `${library}-${name}`)));
  const { iat, exp, nbf, jti, ...claims } = request.payload;
  const payload = { ...claims, exp: exp - iat, nbf: nbf - iat, jti: jti?.length };
  const { authorization, form, header, signature } = request;
  return [{ err, authorization, form, header, payload }, signature, request.assertion];
}

module.exports = {
  'claims, a template and a ready assertion'(kit) {
    const { see, setup } = kit;
    const { keys, passphrase } = setup.assertions;
    const claims = {
      'private.key.pem': keys.RS256,
      'claim.sub': 'test',
      'claim.iss': 'me',
      'claim.aud': 'you',
    };
    const [request, signature, assertion] = exchange(kit, 'claims', claims, {
      'sasl.oauthbearer.scope': 'a+b c&d=%41',
    });
    see('claims', [request, signature]);
    const template = { header: { kid: '1', typ: 'x' }, payload: { sub: 'x', iss: 'kept', exp: 1 } };
    const templated = exchange(kit, 'template', {
      'private.key.file': write(kit, 'key.pem', keys.encrypted),
      'private.key.passphrase': passphrase,
      'jwt.template.file': write(kit, 'template.json', JSON.stringify(template)),
      ...{ 'claim.sub': 'test', 'claim.exp.seconds': 77, 'claim.nbf.seconds': 5 },
      'claim.jti.include': true,
    });
    see('template', templated.slice(0, 2));
    const ready = exchange(kit, 'ready', { file: write(kit, 'ready.jwt', assertion) });
    see('ready', [ready[0], ready[2] === assertion]);
    see('ID token', exchange(kit, 'id_token', claims)[0].err);
  },

  ES256(kit) {
    const key = { algorithm: 'ES256', 'private.key.pem': kit.setup.assertions.keys.ES256 };
    const [request, signature] = exchange(kit, 'ec', { ...key, 'claim.sub': 'test' });
    kit.see('request', request);
    kit.seeDifference('ES256 assertions', signature, { ours: 'valid', librdkafka: 'DER' });
  },

  'settings that fail rd_kafka_new'(kit) {
    const { k, see, seeDifference, conf, setup } = kit;
    const isAccepted = (assertion) => {
      const properties = { ...propertiesFor(kit, 'unused', assertion), 'bootstrap.servers': '' };
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf(properties), {});
      if (rk !== null) k.rd_kafka_destroy(rk);
      return rk !== null;
    };
    const pem = { 'private.key.pem': setup.assertions.keys.RS256 };
    const file = join(setup.assertions.folder, 'absent');
    see('no source', isAccepted({}));
    see('two keys', isAccepted({ ...pem, 'private.key.file': file }));
    see('no file yet', isAccepted({ file }));
    for (const [name, value] of Object.entries({
      ...pem,
      algorithm: 'ES256',
      'private.key.passphrase': 'a',
      'jwt.template.file': file,
      'claim.sub': 'a',
      'claim.exp.seconds': 300,
      'claim.nbf.seconds': 1,
      'claim.jti.include': true,
    })) {
      see(`a file and ${name}`, isAccepted({ file, [name]: value }));
    }
    const unusable = [{ 'private.key.file': file }, { ...pem, 'jwt.template.file': file }];
    seeDifference("An assertion's key or template is unusable", unusable.map(isAccepted), {
      ours: [false, false],
      librdkafka: [true, true],
    });
  },
};

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');
const { readBack } = require('../support/conf');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'properties-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function load(content, conf = k.rd_kafka_conf_new()) {
  const [file, errstr] = [path.join(folder, 'p'), k.cell('')];
  if (content === null) fs.rmSync(file, { force: true });
  else fs.writeFileSync(file, content);
  return {
    result: k.rd_kafka_conf_load(conf, file, errstr),
    error: errstr.value,
    set: conf.toJSON(),
  };
}

function valuesIn(content, ...names) {
  const conf = k.rd_kafka_conf_new();
  expect(load(content, conf).error).toBe('');
  return names.map((name) => readBack(conf, name));
}

test.each([
  'client.id=é=#1\nacks=1\n',
  '\ufeffclient.id=é=#1\r\nacks=1',
  '# a\r\r! b\r  client.id \t=  é=#1  \racks: 1\r',
  'acks=0\nClient.ID=é=#1\nACKS=1',
])('%j is read', (content) => {
  expect(load(content)).toEqual({
    result: 0,
    error: '',
    set: { 'client.id': 'é=#1', 'request.required.acks': 1 },
  });
});

test.each([
  ['linger.ms=soon', -1, /line 3: .*"soon"/],
  ['linger.sm=1', -2, /line 3: .*"linger\.sm"/],
  ['sasl.jaas.config=Module required password="hunter2" \\', -1, /line 3: .*sasl\.username/],
  ['sasl.jaas.config=a.OAuthBearerLoginModule required x="hunter2";', -1, /sasl\.oauthbearer/],
  ['sasl.jaas.config=a.Krb5LoginModule required;', -1, /Kerberos/],
  ['sasl.jaas.config=a.PlainLoginModule required password="hunter2";', -1, /needs a username/],
  ['sasl.jaas.config=a.PlainLoginModule required username=a password="hunter2', -1, /the form/],
  ['sasl.jaas.config=a.PlainLoginModule required username=a password=b hunter2;', -1, /the form/],
  ['sasl.jaas.config=a.ScramLoginModule required password=hunter2 tokenauth=true', -1, /token/],
  ['ssl.truststore.password=hunter2', -2, /line 3: .*ssl\.ca\.location/],
  ['ssl.ca.location=C\\:\\certs', -1, /line 3: .*write it twice/],
  ['client.id=a\\:\\\n  b\nlinger.ms=soon', -1, /line 5: /],
  ['hunter2', -1, /line 3: Expected name=value/],
  ['hunter2==', -2, /line 3: Unknown property$/],
  ['client.id="a"', -1, /line 3: .*quotes/],
  ['client.id=a # mine', -1, /line 3: .*comment/],
  ['bootstrap.servers=a,\\', -1, /line 3: .*backslash/],
])('%j is named by its line, and nothing is set', (line, result, error) => {
  const outcome = load(`acks=1\r\n\r\n${line}\r\n`);
  expect(outcome).toEqual({ result, error: expect.stringMatching(error), set: {} });
  expect(outcome.error).not.toContain('hunter2');
});

test.each([
  ['missing', null, /ENOENT/],
  ['UTF-16', Buffer.from('\ufeffacks=1', 'utf16le'), /line 1: .*not UTF-8/],
  ['huge', '#'.repeat(2 ** 20 + 1), /1 MiB/],
])('a %s file is refused', (_, content, error) => {
  expect(load(content)).toEqual({ result: -1, error: expect.stringMatching(error), set: {} });
});

test('bytes that are not UTF-8 matter only in a setting, which is named by its line', () => {
  const latin1 = (text) => Buffer.from(text, 'latin1');
  expect(valuesIn(latin1('# Zoë\nclient.id=a\n! é\nacks=1'), 'client.id', 'acks')).toEqual([
    'a',
    '1',
  ]);
  const outcome = load(latin1('# Zoë\nacks=1\nsasl.password=hunter2é\n'));
  expect(outcome).toEqual({ result: -1, error: expect.stringMatching(/line 3: .*UTF-8/), set: {} });
  expect(outcome.error).not.toContain('hunter2');
});

describe('a file for Java', () => {
  const PLAIN = 'org.apache.kafka.common.security.plain.PlainLoginModule';
  const SCRAM = 'org.apache.kafka.common.security.scram.ScramLoginModule';

  test('has its escapes read', () => {
    const content = String.raw`#Tue Dec 29 04:27:20 UTC 2026
      bootstrap.servers=127.0.0.1\:9092,\
        [\:\:1]\:9093
      ssl.key.password=\u00E9\\n \#\!\=\\
      ssl.endpoint.identification.algorithm=`;
    const names = [
      'bootstrap.servers',
      'ssl.key.password',
      'ssl.endpoint.identification.algorithm',
    ];
    expect(valuesIn(content, ...names)).toEqual([
      '127.0.0.1:9092,[::1]:9093',
      'é\\n #!=\\',
      'none',
    ]);
  });

  test.each([
    [`${PLAIN} required username="u" password="a b; #c='";`, "a b; #c='"],
    [`${PLAIN}   required username='u'   password='a/b+c=="' ;`, 'a/b+c=="'],
    [`${SCRAM} required \\\r\n    password="p" \\ \r\n    username="u";\r\n`, 'p'],
    [`${SCRAM} required username=u password=p serviceName="kafka"`, 'p'],
    [String.raw`shaded.${PLAIN} required username\="u" password\="a\\"b\\\\c";`, 'a"b\\c'],
    [String.raw`${PLAIN} required username=\"u\" password=\"p\";`, 'p'],
  ])('gives the login in %j', (jaas, password) => {
    const content = `sasl.jaas.config=${jaas}`;
    expect(valuesIn(content, 'sasl.username', 'sasl.password')).toEqual(['u', password]);
  });

  test('is the only kind that loses backslashes', () => {
    const content = String.raw`# a\:b
      ssl.ca.location=C:\new\certs
      sasl.password=a\\b\#`;
    expect(valuesIn(content, 'ssl.ca.location', 'sasl.password')).toEqual([
      String.raw`C:\new\certs`,
      String.raw`a\\b\#`,
    ]);
  });
});

const { inspect } = require('node:util');
const k = require('rdkafka-shim');
const { confs, GLOBAL_SCOPE, addon } = require('../../dist/internals');
const { confWith, readBack, topicConfWith } = require('../support/conf');

const { RD_KAFKA_CONF_INVALID: INVALID, RD_KAFKA_CONF_UNKNOWN: UNKNOWN } = k;

function attempt(name, value, conf = k.rd_kafka_conf_new()) {
  const errstr = k.cell('untouched');
  return [k.rd_kafka_conf_set(conf, name, value, errstr), errstr.value];
}

afterEach(() => jest.restoreAllMocks());

test.each([
  ['batch.size', '0x10', '16'],
  ['batch.size', '010', '8'],
  ['batch.size', ' 12', '12'],
  ['linger.ms', '0.5', '0.5'],
  ['acks', 'ALL', '-1'],
  ['enable.idempotence', 'T', 'true'],
  ['partitioner', 'Murmur2', 'murmur2'],
  ['client.id', '  a ', 'a '],
  ['client.id', '', 'rdkafka'],
  ['client.id', null, 'rdkafka'],
  ['transactional.id', '', UNKNOWN],
  ['debug', 'msg, Broker,eos,-eos', 'broker,msg'],
  ['security.protocol', 'PLAINTEXT', 'plaintext'],
])('%s set to %p reads back as %p', (name, value, text) => {
  const conf = k.rd_kafka_conf_new();
  expect(attempt(name, value, conf)).toEqual([0, 'untouched']);
  expect(readBack(conf, name)).toBe(text);
});

test.each([
  ...['12abc', '1.9', '1e3', '08', '4294967297', '0', '', null].map((v) => ['batch.size', v]),
  ...['yes', 'on', '2', '', null].map((v) => ['enable.idempotence', v]),
  ['partitioner', 'constructor'],
  ['debug', 'msg,nonsense'],
  ['client.id', 'a\0b'],
  ['opaque', 'x'],
])('%s refuses %p and keeps its value', (name, value) => {
  const conf = confWith({ acks: 1 });
  const before = readBack(conf, name);
  expect(attempt(name, value, conf)).toEqual([INVALID, expect.stringContaining(name)]);
  expect(readBack(conf, name)).toBe(before);
});

test.each([
  ['linger.ms', '-1', INVALID, /queue\.buffering\.max\.ms.*0\.\.900000.*-1\n$/],
  ['dr_cb', 'x', INVALID, /rd_kafka_conf_set_dr_cb/],
  ['sasl.oauthbearer.metadata.authentication.type', 'azure_imds', INVALID, /callback/],
  ['plugin.library.paths', 'x', INVALID, /not offered/],
  ['queuing.strategy', 'lifo', INVALID, /order/],
  ['Linger.ms', '1', UNKNOWN, /"Linger\.ms"; did you mean "linger\.ms"/],
  ['__proto__', '1', UNKNOWN, /"__proto__"/],
  ['sasl.jaas.config', 'x', INVALID, /sasl\.username/],
])('%s=%s is explained', (name, value, result, text) => {
  expect(attempt(name, value)).toEqual([result, expect.stringMatching(text)]);
});

test('no security property but a shell command is accepted without effect', () => {
  const security = GLOBAL_SCOPE.properties.filter(({ name }) =>
    /ssl|sasl|https|security|oauth/.test(name),
  );
  expect(security.length).toBeGreaterThan(50);
  const noted = security.filter(({ support }) => support?.level === 'noted');
  expect(noted.map(({ name }) => name)).toEqual(['sasl.kerberos.kinit.cmd']);
});

test('a codec that the binary lacks names its package', () => {
  jest.spyOn(addon, 'codecs').mockReturnValue(['gzip']);
  const features = readBack(confWith({ 'compression.type': 'gzip' }), 'builtin.features');
  expect(features).toMatch(/^gzip,ssl,/);
  for (const name of ['compression.type', 'topic.compression.codec', 'builtin.features']) {
    expect(attempt(name, 'zstd')).toEqual([INVALID, expect.stringContaining('libzstd-dev')]);
  }
});

test('secrets show neither in inspection, JSON nor errstr', () => {
  const conf = confWith({ 'client.id': 'visible' });
  for (const property of GLOBAL_SCOPE.properties.filter(({ secret }) => secret)) {
    // Stores the secret even where the property is refused.
    confs.peek(conf).values.set({ ...property, support: undefined }, 'hunter2');
    expect(readBack(conf, property.name)).toBe('hunter2');
    expect(attempt(property.name, 'hunter2\0')[1]).not.toContain('hunter2');
    expect(attempt(`${property.name}=hunter2`, '')[1]).not.toContain('hunter2');
  }
  for (const shown of [inspect(conf), JSON.stringify(conf)]) expect(shown).toContain('visible');
  expect(
    inspect(conf) +
      JSON.stringify(conf) +
      inspect(conf, { showHidden: true, customInspect: false, depth: null }),
  ).not.toContain('hunter2');
});

test('sizes count bytes and a terminator', () => {
  const [conf, text, size] = [confWith({ 'client.id': 'café' }), k.cell(), k.cell(3)];
  expect(k.rd_kafka_conf_get(conf, 'client.id', text, size)).toBe(0);
  expect([text.value, size.value]).toEqual(['ca', 6]);
  k.rd_kafka_conf_set(conf, 'nonsense', '', text, 8);
  expect(text.value).toBe('Unknown');
});

test('topic properties on the global conf go to the default topic conf', () => {
  const conf = k.rd_kafka_conf_new();
  expect([readBack(conf, 'acks'), k.rd_kafka_conf_get_default_topic_conf(conf)]).toEqual([
    UNKNOWN,
    null,
  ]);
  attempt('topic.acks', '1', conf);
  expect([readBack(conf, 'request.required.acks'), readBack(conf, 'topic.acks')]).toEqual([
    '1',
    UNKNOWN,
  ]);
  const topic = k.rd_kafka_conf_get_default_topic_conf(conf);
  k.rd_kafka_topic_conf_set(topic, 'acks', '0', null);
  expect(readBack(conf, 'acks')).toBe('0');
  expect(k.rd_kafka_topic_conf_set(topic, 'client.id', 'x', null)).toBe(UNKNOWN);
  k.rd_kafka_conf_set_default_topic_conf(conf, topicConfWith());
  expect(readBack(conf, 'acks')).toBe('-1');
});

test('copies are independent, and a filter drops by prefix', () => {
  const conf = confWith({ 'client.id': 'a', 'batch.size': 5, acks: 1 });
  const copies = [
    k.rd_kafka_conf_dup(conf),
    k.rd_kafka_conf_dup_filter(conf, 1, ['batch.', 'client.']),
  ];
  attempt('acks', '0', conf);
  k.rd_kafka_conf_destroy(conf);
  expect(
    copies.map((copy) => ['client.id', 'batch.size', 'acks'].map((name) => readBack(copy, name))),
  ).toEqual([
    ['a', '5', '1'],
    ['a', '1000000', '1'],
  ]);
  const topic = k.rd_kafka_topic_conf_dup(topicConfWith({ acks: 0 }));
  expect(readBack(topic, 'acks', k.rd_kafka_topic_conf_get)).toBe('0');
});

test('dumps and the reference list properties', () => {
  const count = k.cell();
  const dump = k.rd_kafka_conf_dump(confWith({ 'linger.ms': 7 }), count);
  expect([dump.length, dump[dump.indexOf('queue.buffering.max.ms') + 1]]).toEqual([
    count.value,
    '7',
  ]);
  expect(k.rd_kafka_topic_conf_dump(topicConfWith(), count).slice(0, 2)).toEqual([
    'request.required.acks',
    '-1',
  ]);
  const write = jest.fn();
  k.rd_kafka_conf_properties_show({ write });
  expect(write).toHaveBeenCalledWith(expect.stringContaining('`linger.ms` | 0 .. 900000 | 5 |'));
});

test('misuse throws', () => {
  const conf = k.rd_kafka_conf_new();
  expect(() => attempt('linger.ms', 5, conf)).toThrow('rd_kafka_conf_set: value must be a string');
  expect(() => attempt('acks', '1', topicConfWith())).toThrow(TypeError);
  expect(() => k.rd_kafka_conf_set_dr_msg_cb(conf, undefined)).toThrow(TypeError);
  expect(() => k.rd_kafka_conf_set_events(conf, -1)).toThrow(RangeError);
  k.rd_kafka_conf_destroy(conf);
  k.rd_kafka_conf_destroy(conf);
  expect(() => attempt('acks', '1', conf)).toThrow('conf has been destroyed');
});

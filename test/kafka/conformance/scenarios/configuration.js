// Properties: every name, default, range and choice, and how text is parsed.

const UNDOCUMENTED = [
  'client.software.name',
  'client.software.version',
  'enable.sparse.connections',
  'enable_sasl_queue',
  'metadata.request.timeout.ms',
  'test.mock.num.brokers',
  'test.mock.broker.rtt',
];
const UNREADABLE = ['log_cb', 'socket_cb', 'open_cb', 'sasl.kerberos.kinit.cmd'];
const OURS_ONLY = [
  'delivery.report.contents',
  'enable.zero.copy',
  'queue.drain.timeout.ms',
  'queue.spool.directory',
  'queue.spool.max.kbytes',
  'queue.spool.max.producers',
  'queue.spool.sync.ms',
];
const NOT_BUILT = ['plugins', 'regex'];
const REFUSED = [
  ['`topic.blacklist`', /^topic\.blacklist=/],
  ['`queuing.strategy=lifo`', /^queuing\.strategy=lifo/],
  ['Security that is not offered', /^ssl\.(engine|providers)|azure/],
];

const errstrOf = (action) => {
  const errstr = { value: '' };
  return [action(errstr), errstr.value];
};

/** The rows of librdkafka's own table of properties. */
function documentedProperties() {
  let text = '';
  require('../reference').rd_kafka_conf_properties_show({ write: (table) => (text = table) });
  return text
    .split(/^## /m)
    .slice(1)
    .flatMap((section) =>
      [...section.matchAll(/^([a-z][\w.]+) *\|.*?\|(.*?)\|.*?(?:\*Type: (.*)\*)?$/gm)].map(
        ([, name, range, type]) => ({
          name,
          range: range.trim(),
          type,
          isTopic: section.startsWith('Topic'),
        }),
      ),
    );
}

const boundsOf = (range) => /^(\S+) \.\. (\S+)$/.exec(range)?.slice(1).map(Number);

function valuesToTry({ name, range, type }) {
  const bounds = boundsOf(range);
  // Past 32 bits librdkafka wraps around.
  if (bounds) return [...bounds, bounds[0] - 1, bounds[1] + 1].filter((one) => one < 2 ** 31);
  if (range !== '') return [...range.split(', '), 'nonsense'];
  // librdkafka would try to load this one's value.
  return type === undefined || name === 'plugin.library.paths' ? [] : ['text'];
}

const isValid = ({ range }, value) => boundsOf(range)?.includes(value) ?? value !== 'nonsense';

function accessors(k, isTopic = false) {
  const call = (verb) => k[`rd_kafka_${isTopic ? 'topic_' : ''}conf_${verb}`];
  const conf = call('new')();
  const get = (name) => {
    const dest = {};
    return call('get')(conf, name, dest, { value: 512 }) || dest.value;
  };
  const set = (name, value) => call('set')(conf, name, value, { value: '' });
  return { conf, get, set, tryOut: (name, value) => set(name, value) || get(name) };
}

module.exports = {
  'every default'({ k, see, seeDifference }) {
    const names = [...documentedProperties(), ...UNDOCUMENTED.map((name) => ({ name }))];
    for (const { name, isTopic } of names) {
      const value = accessors(k, isTopic).get(name);
      if (UNREADABLE.includes(name)) {
        const row = '`conf_get` on a callback or `sasl.kerberos.kinit.cmd`';
        seeDifference(row, value === k.RD_KAFKA_CONF_UNKNOWN, { ours: true, librdkafka: false });
      } else if (name === 'enable.idempotence') {
        seeDifference('Idempotence', value, { ours: 'auto', librdkafka: 'false' });
      } else if (name === 'client.software.name') {
        seeDifference(`\`${name}\``, value, { ours: 'rdkafka-shim', librdkafka: 'librdkafka' });
      } else if (name === 'builtin.features') {
        const features = value.split(',').sort();
        see(
          name,
          features.filter((feature) => !NOT_BUILT.includes(feature)),
        );
        const extra = features.filter((feature) => NOT_BUILT.includes(feature));
        seeDifference(`\`${name}\``, extra, { ours: [], librdkafka: NOT_BUILT });
      } else {
        see(`${isTopic ? 'topic ' : ''}${name}`, value);
      }
    }
  },

  'every bound and choice'({ k, see, seeDifference }) {
    for (const property of documentedProperties()) {
      const { name, isTopic } = property;
      for (const value of new Set(valuesToTry(property))) {
        const result = accessors(k, isTopic).tryOut(name, `${value}`);
        const [row] = REFUSED.find(([, pattern]) => pattern.test(`${name}=${value}`)) ?? [];
        if (row === undefined || !isValid(property, value)) {
          see(`${isTopic ? 'topic ' : ''}${name}=${value}`, result);
        } else {
          seeDifference(row, result, { ours: k.RD_KAFKA_CONF_INVALID, librdkafka: `${value}` });
        }
      }
    }
  },

  dumps({ k, see, conf, topicConf }) {
    const differing = ['builtin.features', 'client.software.name', 'enable.idempotence'];
    const seenAbove = [...UNREADABLE, ...OURS_ONLY, ...differing];
    const entries = (dump) =>
      dump
        .flatMap((name, i) => (i % 2 || seenAbove.includes(name) ? [] : [`${name}=${dump[i + 1]}`]))
        .sort();
    see('global', entries(k.rd_kafka_conf_dump(conf({ 'linger.ms': 7 }), {})));
    see('topic', entries(k.rd_kafka_topic_conf_dump(topicConf({ acks: 1 }), {})));
  },

  'the conf of a running producer'({ k, see, open }) {
    const { rk } = open({
      'bootstrap.servers': '',
      'transactional.id': 'id',
      'linger.ms': 20,
      partitioner: 'fnv1a',
      'client.software.name': '?my app!',
    });
    for (const name of [
      'enable.idempotence',
      'max.in.flight',
      'socket.timeout.ms',
      'sticky.partitioning.linger.ms',
      'allow.auto.create.topics',
      'partitioner',
      'client.software.name',
    ]) {
      const dest = {};
      see(name, k.rd_kafka_conf_get(k.rd_kafka_conf(rk), name, dest, { value: 512 }) || dest.value);
    }
  },

  parsing({ k, see, seeDifference }) {
    const tryOut = (name, value) => accessors(k).tryOut(name, value);
    for (const [name, values] of Object.entries({
      'enable.idempotence': [
        'true',
        'T',
        '1',
        'FALSE',
        'f',
        '0',
        'yes',
        'no',
        'on',
        'off',
        'y',
        '2',
        '',
        null,
      ],
      'batch.size': ['0x10', '010', ' 5', '+5', '', null, 'abc'],
      'linger.ms': ['0.5', '1e3', '', 'abc'],
      acks: ['all', 'ALL', '-1', 'none'],
      'compression.type': ['GZIP', '', null],
      'client.id': ['  padded  ', '', null],
      debug: ['broker, topic', 'all', 'broker,-broker', 'BROKER'],
      'sasl.password': ['in clear'],
      'Client.Id': ['x'],
    })) {
      for (const value of values) see(`${name}=${value}`, tryOut(name, value));
    }
    const loose = ['12abc', '1.9', '1e3', '4294967297'].map((value) => tryOut('batch.size', value));
    seeDifference('Numbers in properties', loose, {
      ours: [-1, -1, -1, -1],
      librdkafka: ['12', '1', '1', '1'],
    });
  },

  'aliases share a value, and a refused value leaves the old one'({ k, see }) {
    for (const [alias, name, value] of [
      ['bootstrap.servers', 'metadata.broker.list', 'host'],
      ['linger.ms', 'queue.buffering.max.ms', '7'],
      ['retries', 'message.send.max.retries', '7'],
      ['max.in.flight', 'max.in.flight.requests.per.connection', '7'],
      ['compression.type', 'compression.codec', 'gzip'],
      ['acks', 'request.required.acks', '1'],
      ['delivery.timeout.ms', 'message.timeout.ms', '7'],
      ['sasl.mechanism', 'sasl.mechanisms', 'PLAIN'],
    ]) {
      const { get, set } = accessors(k);
      see(alias, [set(alias, value), get(name)]);
    }
    const { get, set } = accessors(k);
    see('refused', [set('retries', '3'), set('retries', '-1'), get('retries')]);
  },

  'what errstr names'({ k, see, seeDifference, conf }) {
    const set = (name, value, size) =>
      errstrOf((errstr) => k.rd_kafka_conf_set(conf(), name, value, errstr, size));
    const naming = ([result, text], ...words) => [result, words.map((word) => text.includes(word))];
    see('unknown', naming(set('no.such', 'x'), '"no.such"'));
    see('choice', naming(set('compression.type', 'rar'), 'compression.codec', 'rar'));
    see('range', naming(set('retries', '-7'), 'message.send.max.retries', '-7', '0', '2147483647'));
    see('pointer', [set('dr_cb', 'x')[0], set('opaque', 'x')[0]]);
    see('cut', set('no.such', 'x', 8)[1].length);
    see('success', set('retries', '1'));
    const [result, text] = set('acks', '1');
    seeDifference('`errstr` after success', [result, text !== ''], {
      ours: [0, false],
      librdkafka: [0, true],
    });
  },

  'topic properties on the global conf'({ k, see, topicConf }) {
    const { conf, get, set } = accessors(k);
    see('before any is set', [get('acks'), k.rd_kafka_conf_get_default_topic_conf(conf)]);
    see('set', [set('acks', '1'), get('acks'), get('partitioner')]);
    see('prefixed', [set('topic.acks', '0'), get('topic.acks'), get('acks')]);
    const topic = accessors(k, true);
    see('on a topic conf', [
      topic.set('topic.acks', '1'),
      topic.get('acks'),
      topic.set('linger.ms', '1'),
    ]);
    k.rd_kafka_conf_set_default_topic_conf(conf, topicConf({ partitioner: 'fnv1a' }));
    see('replaced', [get('acks'), get('partitioner')]);
  },

  'sizes and copies'({ k, see, conf }) {
    const original = conf({ 'client.id': 'näme', retries: 3, acks: 1 });
    const get = (from, name, room = 512) => {
      const [dest, size] = [{}, { value: room }];
      return k.rd_kafka_conf_get(from, name, dest, size) || [dest.value, size.value];
    };
    see('size', [get(original, 'client.id'), get(original, 'client.id', 2)]);
    const copies = [
      k.rd_kafka_conf_dup(original),
      k.rd_kafka_conf_dup_filter(original, 1, ['client.']),
    ];
    see(
      'copies',
      copies.map((copy) => ['client.id', 'retries', 'acks'].map((name) => get(copy, name))),
    );
  },

  'names from Java, and empty values of what is not offered'({ k, see, conf }) {
    for (const name of ['sasl.jaas.config', 'ssl.truststore.location', 'ssl.truststore.password']) {
      see(name, k.rd_kafka_conf_set(conf(), name, 'x', {}));
      see(`topic ${name}`, k.rd_kafka_topic_conf_set(k.rd_kafka_topic_conf_new(), name, 'x', {}));
    }
    for (const name of ['plugin.library.paths', 'topic.blacklist', 'ssl.providers'])
      see(name, k.rd_kafka_conf_set(conf(), name, '', {}));
  },

  'broker addresses'({ k, see, seeDifference, open }) {
    const count = (list) => k.rd_kafka_brokers_add(open({ 'bootstrap.servers': '' }).rk, list);
    see('URLs', ['plaintext://127.0.0.1:1/path', 'ssl://127.0.0.1:1'].map(count));
    seeDifference('Broker addresses', count('127.0.0.1:x'), { ours: 0, librdkafka: 1 });
  },

  'when a setting is checked'({ k, seeDifference, conf }) {
    const isAccepted = (properties) => {
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf(properties), {});
      if (rk !== null) k.rd_kafka_destroy(rk);
      return rk !== null;
    };
    const unused = [
      { 'partition.assignment.strategy': 'none' },
      { 'https.ca.location': '/no/such' },
    ];
    seeDifference('Settings that are not in use', unused.map(isAccepted), {
      ours: [true, true],
      librdkafka: [false, false],
    });
    const unsigned = (config) => ({
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanism': 'OAUTHBEARER',
      'enable.sasl.oauthbearer.unsecure.jwt': true,
      'sasl.oauthbearer.config': config,
    });
    const configs = ['principal=a extension_a=', 'principal=', 'principal=a lifeSeconds=x'];
    seeDifference('Bad tokens', configs.map(unsigned).map(isAccepted), {
      ours: [true, false, false],
      librdkafka: [true, true, true],
    });
  },

  'conflicts fail rd_kafka_new'({ k, see, conf, lastFailure }) {
    const idempotent = { 'enable.idempotence': true };
    const transactional = { 'transactional.id': 'id' };
    for (const properties of [
      { ...idempotent, acks: 1 },
      { ...idempotent, 'max.in.flight': 6 },
      { ...idempotent, 'max.in.flight': 5 },
      { ...idempotent, retries: 0 },
      { ...idempotent, 'queue.buffering.backpressure.threshold': 2 },
      { 'enable.gapless.guarantee': true },
      { ...transactional, 'enable.idempotence': false },
      { ...transactional, 'message.timeout.ms': 60_001 },
      { ...transactional, 'socket.timeout.ms': 60_101 },
      { 'linger.ms': 100, 'message.timeout.ms': 100 },
      { 'linger.ms': 100, 'message.timeout.ms': 0 },
      { 'message.timeout.ms': 2 },
      { 'reconnect.backoff.ms': 20_000 },
      { 'retry.backoff.ms': 2000 },
    ]) {
      const [rk, text] = errstrOf((errstr) =>
        k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf(properties), errstr),
      );
      see(JSON.stringify(properties), rk === null ? [lastFailure(), text !== ''] : 'made');
      if (rk !== null) k.rd_kafka_destroy(rk);
    }
  },

  'a property without effect gets a warning'({ see, open }) {
    for (const [name, value] of [
      ['session.timeout.ms', 9000],
      ['socket.blocking.max.ms', 5],
    ]) {
      const lines = open({ 'bootstrap.servers': '', [name]: value }).finalLog();
      see(
        name,
        lines
          .filter(({ text }) => text.includes(name))
          .map(({ level, facility }) => [level, facility]),
      );
    }
  },
};

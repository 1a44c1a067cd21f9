const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const k = require('rdkafka-shim');
const { confWith, readBack } = require('../support/conf');
const { runProcess } = require('../support/elsewhere');
const { makeProducer } = require('../support/producer');
const { record } = require('./fixture');

const CONFLICT = k.RD_KAFKA_RESP_ERR__CONFLICT;
const addTo = (conf, method, action, opaque = null) =>
  k[`rd_kafka_conf_interceptor_add_${method}`](conf, 'test', action, opaque);

function quietConf() {
  const conf = confWith();
  k.rd_kafka_conf_set_log_cb(conf, null);
  return conf;
}

test.each(['on_new', 'on_conf_set', 'on_conf_dup', 'on_conf_destroy'])('adding %s', (method) => {
  const [conf, action] = [confWith(), () => 0];
  const call = `rd_kafka_conf_interceptor_add_${method}`;
  const repeat = method === 'on_conf_destroy' ? 0 : CONFLICT;
  expect([addTo(conf, method, action), addTo(conf, method, action)]).toEqual([0, repeat]);
  expect([addTo(conf, method, () => 0), k[call](conf, 'other', action, null)]).toEqual([0, 0]);
  expect(() => addTo(conf, method, null)).toThrow(`${call}: ${method} must be a function`);
  expect(() => k[call](conf, 1, action, null)).toThrow(`${call}: ic_name must be a string`);
  expect(() => addTo({}, method, action)).toThrow(`${call}: conf must be an rd_kafka_conf_t`);
});

test('on_conf_set takes, refuses or passes on a property', () => {
  const [conf, taken] = [confWith(), {}];
  const onSet = (_conf, name, value, errstr, _size, own) => {
    if (!name.startsWith('audit.')) return k.RD_KAFKA_CONF_UNKNOWN;
    errstr.value = 'It needs a value';
    if (value === null) return k.RD_KAFKA_CONF_INVALID;
    own[name] = value;
    return k.RD_KAFKA_CONF_OK;
  };
  addTo(conf, 'on_conf_set', onSet, taken);
  const errstr = k.cell('');
  const set = (name, value) => k.rd_kafka_conf_set(conf, name, value, errstr);
  expect([set('audit.file', 'a'), set('client.id', 'b'), errstr.value]).toEqual([0, 0, '']);
  expect([set('audit.file', null), errstr.value]).toEqual([-1, 'It needs a value']);
  expect(set('no.such', 'c')).toBe(k.RD_KAFKA_CONF_UNKNOWN);
  expect([taken, readBack(conf, 'client.id')]).toEqual([{ 'audit.file': 'a' }, 'b']);
});

test('an on_conf_set that throws is logged without the secret, which is still set', async () => {
  const { stdout, stderr } = await runProcess(() => {
    const conf = k.rd_kafka_conf_new();
    const onSet = (_conf, _name, value) => {
      throw new Error(`Bad ${value}`);
    };
    k.rd_kafka_conf_interceptor_add_on_conf_set(conf, 'test', onSet, null);
    console.log(k.rd_kafka_conf_set(conf, 'sasl.password', 'hunter2', null));
  });
  expect(stdout).toBe('0\n');
  expect(stderr).toMatch(/ICFAIL.*"test" failed in on_conf_set/);
  expect(stderr).not.toContain('hunter2');
});

test('a copy has only the interceptors that on_conf_dup gives it', () => {
  const [conf, onNew, onDup] = [quietConf(), jest.fn(() => 0), jest.fn(() => 0)];
  addTo(conf, 'on_new', onNew);
  addTo(conf, 'on_conf_dup', onDup, 'own');
  const copies = [k.rd_kafka_conf_dup(conf), k.rd_kafka_conf_dup_filter(conf, 1, ['ssl.', 'x'])];
  expect(
    onDup.mock.calls.map(([to, from, ...rest]) => [copies.indexOf(to), from === conf, ...rest]),
  ).toEqual([
    [0, true, 0, null, 'own'],
    [1, true, 1, ['ssl.'], 'own'],
  ]);
  k.rd_kafka_destroy(k.rd_kafka_new(k.RD_KAFKA_PRODUCER, copies[0], null));
  expect(onNew).not.toHaveBeenCalled();
});

test.each([0, 1, 2])('on_conf_destroy runs once, after the last of %d producers', (count) => {
  const [conf, onDestroy] = [quietConf(), jest.fn(() => 0)];
  addTo(conf, 'on_conf_destroy', onDestroy, 'own');
  const made = Array.from({ length: count }, () => k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null));
  if (count !== 1) k.rd_kafka_conf_destroy(conf);
  for (const rk of made) {
    expect(onDestroy).not.toHaveBeenCalled();
    k.rd_kafka_destroy(rk);
  }
  expect(onDestroy.mock.calls).toEqual([['own']]);
  k.rd_kafka_conf_destroy(conf);
  expect(onDestroy).toHaveBeenCalledTimes(1);
});

test("a handle takes interceptors only in on_new, whose failure goes to the handle's log", () => {
  const action = () => 0;
  const codes = [];
  const onNew = (rk, _conf, _opaque, errstr) => {
    for (let i = 0; i < 2; i++) codes.push(k.rd_kafka_interceptor_add_on_send(rk, 'a', action, 0));
    errstr.value = 'no luck';
    return k.RD_KAFKA_RESP_ERR__FAIL;
  };
  const p = makeProducer({}, { configure: (conf) => addTo(conf, 'on_new', onNew) });
  expect(codes).toEqual([0, CONFLICT]);
  expect(() => k.rd_kafka_interceptor_add_on_send(p.rk, 'b', action, 0)).toThrow(
    /only from an on_new/,
  );
  p.flush();
  const text = 'Interceptor "test" failed in on_new: _FAIL: no luck';
  expect(p.logs).toContainEqual({ level: 4, fac: 'ICFAIL', text });
});

test('the channel rdkafka-shim:new shows each conf in time, also one that was null', () => {
  const [seen, calls] = [[], []];
  const agent = (conf) => {
    seen.push(conf);
    k.rd_kafka_conf_set(conf, 'log_level', '0', null);
    record(conf, calls);
  };
  subscribe('rdkafka-shim:new', agent);
  try {
    const p = makeProducer();
    p.send('a');
    k.rd_kafka_destroy(k.rd_kafka_new(k.RD_KAFKA_PRODUCER, null, null));
    expect([seen.length, seen[0] === p.conf, calls]).toEqual([2, true, ['send a', 'destroy']]);
  } finally {
    unsubscribe('rdkafka-shim:new', agent);
  }
});

// A conf's interceptors. Those of a handle cannot call back into JavaScript from librdkafka.

module.exports = {
  'a conf asks, tells and does not copy its interceptors'({ k, see, seeDifference, conf, name }) {
    const [own, calls] = [conf({ 'client.id': 'first' }), []];
    const add = (method, action) =>
      name(k[`rd_kafka_conf_interceptor_add_${method}`](own, 'test', action, method));
    const RESULTS = { 'own.good': k.RD_KAFKA_CONF_OK, 'own.bad': k.RD_KAFKA_CONF_INVALID };
    add('on_conf_set', (_conf, property, value, _errstr, _size, opaque) => {
      calls.push([opaque, property, value]);
      return RESULTS[property] ?? k.RD_KAFKA_CONF_UNKNOWN;
    });
    let copiedId;
    add('on_conf_dup', (copy, _old, count, _filter, opaque) => {
      const id = { value: '' };
      k.rd_kafka_conf_get(copy, 'client.id', id, { value: 64 });
      copiedId = id.value;
      calls.push([opaque, count]);
      return 0;
    });
    add('on_conf_destroy', (opaque) => {
      calls.push([opaque]);
      return 0;
    });
    const set = (to, property) => k.rd_kafka_conf_set(to, property, '1', { value: '' });
    see(
      'results',
      ['own.good', 'own.bad', 'own.other'].map((one) => set(own, one)),
    );
    const copy = k.rd_kafka_conf_dup(own);
    seeDifference('`on_conf_dup`', copiedId, { ours: 'first', librdkafka: 'rdkafka' });
    see('on the copy', set(copy, 'own.good'));
    k.rd_kafka_conf_destroy(copy);
    k.rd_kafka_conf_destroy(own);
    see('calls', calls);
  },

  'on_conf_set is asked about a built-in property'({ k, see, seeDifference, conf }) {
    const [own, names] = [conf(), []];
    const onSet = (_conf, property) => {
      names.push(property);
      return k.RD_KAFKA_CONF_UNKNOWN;
    };
    k.rd_kafka_conf_interceptor_add_on_conf_set(own, 'test', onSet, null);
    see('result', k.rd_kafka_conf_set(own, 'linger.ms', '1', { value: '' }));
    seeDifference('`on_conf_set`', [...new Set(names)], {
      ours: ['linger.ms'],
      librdkafka: ['linger.ms', 'queue.buffering.max.ms'],
    });
  },
};

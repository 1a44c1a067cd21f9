const k = require('rdkafka-shim');

test('every function that the property reference names exists', () => {
  let reference = '';
  k.rd_kafka_conf_properties_show({ write: (text) => (reference += text) });
  const names = reference.match(/rd_kafka_\w+/g);
  expect(names).toContain('rd_kafka_conf_set_dr_cb');
  expect(names.filter((name) => !(name in k))).toEqual([]);
});

// A user's program: sends one message with the given properties, and prints what happened as JSON.
const k = require('rdkafka-shim');

const PAYLOAD = 'hello '.repeat(100);

async function produce(properties) {
  const [conf, text] = [k.rd_kafka_conf_new(), k.cell('')];
  k.rd_kafka_conf_get(conf, 'builtin.features', text);
  const features = text.value.split(',');
  const mock = 'bootstrap.servers' in properties ? {} : { 'test.mock.num.brokers': '1' };
  for (const [name, value] of Object.entries({ ...mock, ...properties })) {
    if (k.rd_kafka_conf_set(conf, name, value, text)) return { features, error: text.value };
  }
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, text);
  if (!rk) throw new Error(text.value);
  const rkt = k.rd_kafka_topic_new(rk, 'events', null);
  const { offset } = await k.rd_kafka_produce_async(rkt, 0, 0, PAYLOAD, -1, null, 0, null);
  k.rd_kafka_destroy(rk);
  return { features, offset, node: parseInt(process.versions.node) };
}

produce(JSON.parse(process.argv[2] ?? '{}')).then((result) => console.log(JSON.stringify(result)));

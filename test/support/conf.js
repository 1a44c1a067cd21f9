const k = require('rdkafka-shim');

function filled(conf, set, properties) {
  const errstr = k.cell('');
  for (const [name, value] of Object.entries(properties)) {
    if (set(conf, name, String(value), errstr) !== k.RD_KAFKA_CONF_OK)
      throw new Error(errstr.value);
  }
  return conf;
}

/** A conf with these properties. Throws if one is not accepted. */
function confWith(properties = {}) {
  return filled(k.rd_kafka_conf_new(), k.rd_kafka_conf_set, properties);
}

/** A topic conf with these properties. Throws if one is not accepted. */
function topicConfWith(properties = {}) {
  return filled(k.rd_kafka_topic_conf_new(), k.rd_kafka_topic_conf_set, properties);
}

/** A property's text, or the result code if it has none. */
function readBack(conf, name, get = k.rd_kafka_conf_get) {
  const dest = k.cell();
  return get(conf, name, dest) || dest.value;
}

module.exports = { confWith, readBack, topicConfWith };

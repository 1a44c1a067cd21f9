const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

/** Gives each handle made from `conf` these functions, by method. One that returns nothing gives 0. */
function intercept(conf, methods, name = 'test') {
  const onNew = (rk) => {
    for (const [method, action] of Object.entries(methods))
      k[`rd_kafka_interceptor_add_${method}`](rk, name, (...args) => action(...args) ?? 0, name);
    return 0;
  };
  k.rd_kafka_conf_interceptor_add_on_new(conf, name, onNew, null);
}

/** Records each call of `on_send`, `on_acknowledgement` and `on_destroy` as a line in `calls`. */
function record(conf, calls) {
  const note = (...words) => void calls.push(words.join(' '));
  intercept(
    conf,
    {
      on_send: (_rk, message) => note('send', message.payload),
      on_acknowledgement: (_rk, message) =>
        note('ack', message.payload, k.rd_kafka_err2name(message.err)),
      on_destroy: () => note('destroy'),
    },
    'recorder',
  );
}

/** A `makeProducer` with `calls` as above. `methods` belong to a second interceptor. */
function makeIntercepted(properties, { methods = {}, hasReports = true, ...options } = {}) {
  const calls = [];
  const configure = (conf) => {
    if (!hasReports) k.rd_kafka_conf_set_dr_msg_cb(conf, null);
    record(conf, calls);
    intercept(conf, methods);
  };
  return { ...makeProducer(properties, { ...options, configure }), calls };
}

module.exports = { intercept, makeIntercepted, record };

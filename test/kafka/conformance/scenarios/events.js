// The event interface, and statistics.
const { setTimeout } = require('node:timers/promises');
const { createTopic } = require('../../../support/kafka');
const { WAIT_MS } = require('../kit');

function openWithEvents({ k, open }, events, properties, configure) {
  const producer = open(properties, (conf) => {
    k.rd_kafka_conf_set_dr_msg_cb(conf, null);
    k.rd_kafka_conf_set_error_cb(conf, null);
    k.rd_kafka_conf_set_events(conf, events);
    configure?.(conf);
  });
  return { producer, queue: k.rd_kafka_queue_get_main(producer.rk) };
}

function nextEventName(k, queue, timeoutMs) {
  const event = k.rd_kafka_queue_poll(queue, timeoutMs);
  const name = k.rd_kafka_event_name(event);
  k.rd_kafka_event_destroy(event);
  return name;
}

// Each field as its path and type. The names of brokers, topics and partitions are left out.
function fieldsOf(value, path = '') {
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  const isKeyedByName = /\.(brokers|topics|partitions|toppars|req)$/.test(path);
  return Object.entries(value).flatMap(([name, inner]) =>
    fieldsOf(inner, `${path}.${isKeyedByName ? '*' : name}`),
  );
}

module.exports = {
  async 'a report event holds its messages until it is destroyed'(kit) {
    const { k, see, send, reportOf, name, waitUntil } = kit;
    const batches = { 'linger.ms': 200_000, 'batch.num.messages': 3 };
    const { producer, queue } = openWithEvents(kit, k.RD_KAFKA_EVENT_DR, batches);
    const rkt = producer.topic(await createTopic());
    see('idle', [
      k.rd_kafka_queue_poll(queue, 0),
      k.rd_kafka_event_type(null),
      k.rd_kafka_event_name(null),
    ]);
    for (const value of 'abc') send(rkt, { value, opaque: value });
    waitUntil(() => k.rd_kafka_queue_length(queue) === 1);
    see('waiting', producer.queued());
    const event = k.rd_kafka_queue_poll(queue, WAIT_MS);
    see('event', [
      k.rd_kafka_event_type(event),
      k.rd_kafka_event_name(event),
      name(k.rd_kafka_event_error(event)),
    ]);
    see('count', k.rd_kafka_event_message_count(event));
    see(
      'messages',
      [1, 2, 3].map(() => reportOf(k.rd_kafka_event_message_next(event))),
    );
    see('end', k.rd_kafka_event_message_next(event));
    see('held', [producer.queued(), name(k.rd_kafka_flush(producer.rk, 20))]);
    k.rd_kafka_event_destroy(event);
    see('released', [producer.queued(), name(k.rd_kafka_flush(producer.rk, 0))]);
    k.rd_kafka_queue_destroy(queue);
  },

  'a fatal error as an event, on a queue that it was forwarded to'(kit) {
    const { k, see, name } = kit;
    const properties = { 'enable.idempotence': true };
    const { producer, queue } = openWithEvents(kit, k.RD_KAFKA_EVENT_ERROR, properties);
    const own = k.rd_kafka_queue_new(producer.rk);
    k.rd_kafka_queue_forward(queue, own);
    k.rd_kafka_test_fatal_error(
      producer.rk,
      k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER,
      'why',
    );
    const event = k.rd_kafka_queue_poll(own, WAIT_MS);
    see('event', [
      k.rd_kafka_event_name(event),
      name(k.rd_kafka_event_error(event)),
      k.rd_kafka_event_error_is_fatal(event),
      k.rd_kafka_event_error_string(event).includes('why'),
    ]);
    k.rd_kafka_event_destroy(event);
    k.rd_kafka_queue_forward(queue, null);
    for (const one of [own, queue]) k.rd_kafka_queue_destroy(one);
  },

  'log lines as events'(kit) {
    const { k, see, name, open } = kit;
    const unconnected = { 'bootstrap.servers': '' };
    see('not configured', name(k.rd_kafka_set_log_queue(open(unconnected).rk, null)));
    const properties = { ...unconnected, 'log.queue': true };
    const { producer, queue } = openWithEvents(kit, k.RD_KAFKA_EVENT_LOG, properties);
    see('configured', name(k.rd_kafka_set_log_queue(producer.rk, null)));
    const event = k.rd_kafka_queue_poll(queue, WAIT_MS);
    const [facility, text, level] = [{}, {}, {}];
    see('result', [
      k.rd_kafka_event_name(event),
      k.rd_kafka_event_log(event, facility, text, level),
    ]);
    see('line', [facility.value, text.value.includes('bootstrap.servers'), level.value]);
    k.rd_kafka_event_destroy(event);
    k.rd_kafka_queue_destroy(queue);
  },

  'log events need no mask'(kit) {
    const { k, see } = kit;
    const { producer, queue } = openWithEvents(kit, 0, {
      'bootstrap.servers': '',
      'log.queue': true,
    });
    k.rd_kafka_set_log_queue(producer.rk, queue);
    see('event', nextEventName(k, queue, WAIT_MS));
    k.rd_kafka_queue_destroy(queue);
  },

  'queued log lines that have a callback and no queue yet'({ k, see, seeDifference, open }) {
    let lines = 0;
    const { rk } = open({ 'bootstrap.servers': '', 'log.queue': true }, (conf) =>
      k.rd_kafka_conf_set_log_cb(conf, () => void lines++),
    );
    k.rd_kafka_poll(rk, 0);
    seeDifference('`log.queue` before `set_log_queue`', lines, { ours: 1, librdkafka: 0 });
    k.rd_kafka_set_log_queue(rk, null);
    k.rd_kafka_poll(rk, 0);
    see('afterwards', lines);
  },

  'a kind with a callback, and one that was not asked for'(kit) {
    const { k, seeDifference, send, openOnMock, waitUntil } = kit;
    const both = openOnMock({}, (conf) => k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_DR));
    const queue = k.rd_kafka_queue_get_main(both.rk);
    send(both.topic('mocked'));
    waitUntil(() => k.rd_kafka_queue_length(queue) > 0 && both.queued() === 2);
    seeDifference('Event beside a callback', [nextEventName(k, queue, 0), both.reports.length], {
      ours: ['(NONE)', 1],
      librdkafka: ['DeliveryReport', 0],
    });
    const properties = { 'bootstrap.servers': '', 'statistics.interval.ms': 10 };
    const unasked = openWithEvents(kit, 0, properties).queue;
    const waitMs = kit.library === 'ours' ? 200 : WAIT_MS;
    seeDifference('Which events come', nextEventName(k, unasked, waitMs), {
      ours: '(NONE)',
      librdkafka: 'Stats',
    });
    for (const one of [queue, unasked]) k.rd_kafka_queue_destroy(one);
  },

  'a poll that meets a report event'(kit) {
    const { k, seeDifference, send, waitUntil } = kit;
    const { producer, queue } = openWithEvents(kit, k.RD_KAFKA_EVENT_DR, {
      'test.mock.num.brokers': 1,
    });
    send(producer.topic('mocked'));
    waitUntil(() => producer.queued() === 2);
    k.rd_kafka_poll(producer.rk, 0);
    seeDifference('Report events in other calls', nextEventName(k, queue, 0), {
      ours: 'DeliveryReport',
      librdkafka: '(NONE)',
    });
    k.rd_kafka_queue_destroy(queue);
  },

  async 'the background queue needs no polling'(kit) {
    const { k, see, send, reportOf } = kit;
    const reports = [];
    const { producer, queue } = openWithEvents(kit, k.RD_KAFKA_EVENT_DR, {}, (conf) => {
      k.rd_kafka_conf_set_opaque(conf, 'mine');
      k.rd_kafka_conf_set_background_event_cb(conf, (rk, event, opaque) => {
        reports.push([reportOf(k.rd_kafka_event_message_next(event)), opaque]);
        k.rd_kafka_event_destroy(event);
      });
    });
    const background = k.rd_kafka_queue_get_background(producer.rk);
    k.rd_kafka_queue_forward(queue, background);
    send(producer.topic(await createTopic()));
    while (reports.length === 0) await setTimeout(10);
    see('reports', [reports, producer.queued()]);
    k.rd_kafka_queue_forward(queue, null);
    for (const one of [background, queue]) k.rd_kafka_queue_destroy(one);
  },

  async statistics({ k, see, seeDifference, open }) {
    let latest;
    const properties = { 'statistics.interval.ms': 100, 'enable.idempotence': true };
    const producer = open(properties, (conf) =>
      k.rd_kafka_conf_set_stats_cb(conf, (rk, json) => void (latest = JSON.parse(json))),
    );
    const topic = await createTopic();
    producer.warmTopic(topic);
    // What was already waiting may be from before the message.
    for (let fresh = 0; fresh < 2; fresh++) {
      const before = latest;
      producer.pollUntil(() => latest !== before);
    }
    const fields = new Set(fieldsOf(latest));
    const hasWakeups = fields.delete('.brokers.*.wakeups: number');
    seeDifference('Statistics', hasWakeups, { ours: false, librdkafka: true });
    see('fields', [...fields].sort());
    const { type, client_id, msg_cnt, msg_max, msg_size_max, txmsgs, txmsg_bytes, eos } = latest;
    see('client', { type, client_id, msg_cnt, msg_max, msg_size_max, txmsgs });
    see('idempotence', [eos.idemp_state, eos.txn_state, eos.epoch_cnt]);
    const { leader, txmsgs: sent, txbytes, msgq_cnt } = latest.topics[topic].partitions[0];
    see('partition', { leader, sent, msgq_cnt });
    seeDifference('Statistics', [txmsg_bytes, txbytes], { ours: [72, 72], librdkafka: [4, 4] });
  },
};

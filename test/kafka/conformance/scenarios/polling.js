// Poll, flush, yield, purge and destroy.
const { createTopic, readBack } = require('../../../support/kafka');

// A batch leaves when it is full and at no other time, so its size does not depend on timing.
const batchesOf = (count) => ({ 'linger.ms': 200_000, 'batch.num.messages': count });
const repeat = (count, action) => Array.from({ length: count }, (_, index) => action(index));
const offsets = (reports) => reports.map(({ offset }) => offset);

module.exports = {
  async 'poll counts events, and outq_len counts both'({ k, see, open, send, waitUntil }) {
    const producer = open(batchesOf(3));
    const partitions = [0, 1, 2, 3];
    const rkt = producer.warmTopic(await createTopic({ partitions: 4 }), { partitions });
    see('idle', k.rd_kafka_poll(producer.rk, 20));
    repeat(8, (index) => send(rkt, { partition: index % 4 }));
    see('lingering', producer.queued());
    repeat(4, (partition) => send(rkt, { partition }));
    waitUntil(() => producer.queued() === 12 + 4);
    see('events', k.rd_kafka_poll(producer.rk, 0));
    see('reports', producer.reports.length);
    repeat(3, () => send(rkt, { partition: 0 }));
    see('without a limit', k.rd_kafka_poll(producer.rk, -1));
    see('left', producer.queued());
  },

  'each statistics callback is one event'({ k, see, open, waitUntil }) {
    let calls = 0;
    const producer = open({ 'bootstrap.servers': '', 'statistics.interval.ms': 100 }, (conf) =>
      k.rd_kafka_conf_set_stats_cb(conf, () => void calls++),
    );
    waitUntil(() => producer.queued() >= 2);
    see('counted', [k.rd_kafka_poll(producer.rk, 0) === calls, calls >= 2]);
  },

  async 'flush overrides linger, and keeps what it cannot send'({ k, see, open, send, name }) {
    const producer = open({ ...batchesOf(10), 'message.max.bytes': 1000 });
    const rkt = producer.warmTopic(await createTopic());
    see('empty', name(k.rd_kafka_flush(producer.rk, 0)));
    send(rkt);
    send(rkt, { value: Buffer.alloc(1000) });
    see('without a limit', name(k.rd_kafka_flush(producer.rk, -1)));
    see('last error', name(k.rd_kafka_last_error()));
    see('reports', producer.reports);

    const stranded = open({ 'bootstrap.servers': '' });
    send(stranded.topic('unsent'));
    see(
      'stranded',
      [0, 20].map((timeout) => name(k.rd_kafka_flush(stranded.rk, timeout))),
    );
    see('kept', stranded.queued());
  },

  async 'poll and flush inside a report'({ k, see, seeDifference, open, send, name, waitUntil }) {
    const producer = open(batchesOf(2));
    const rkt = producer.warmTopic(await createTopic());
    repeat(4, () => send(rkt));
    waitUntil(() => producer.queued() === 4 + 2);
    producer.onReport = () => {
      producer.onReport = null;
      see('poll', k.rd_kafka_poll(producer.rk, 0));
      seeDifference('`flush` inside a callback', name(k.rd_kafka_flush(producer.rk, 10)), {
        ours: '_STATE',
        librdkafka: '_TIMED_OUT',
      });
    };
    see('offsets', offsets(producer.drain()));
  },

  async 'yield stops after one report'({ k, see, seeDifference, open, send, name, waitUntil }) {
    const producer = open(batchesOf(3));
    const rkt = producer.warmTopic(await createTopic());
    const acknowledge = (batches) => {
      repeat(3 * batches, () => send(rkt));
      waitUntil(() => producer.queued() === 4 * batches);
    };
    acknowledge(1);
    k.rd_kafka_yield(producer.rk);
    see('outside a callback', [k.rd_kafka_poll(producer.rk, 0), producer.drain().length]);

    acknowledge(1);
    producer.onReport = () => k.rd_kafka_yield(producer.rk);
    see('poll', [k.rd_kafka_poll(producer.rk, 0), producer.reports.length, producer.queued()]);
    see('flush', [name(k.rd_kafka_flush(producer.rk, 60_000)), producer.reports.length]);
    producer.onReport = null;
    k.rd_kafka_poll(producer.rk, 0);
    see('nothing is lost', offsets(producer.drain()));

    acknowledge(2);
    producer.onReport = () => k.rd_kafka_yield(producer.rk);
    k.rd_kafka_poll(producer.rk, 0);
    producer.onReport = null;
    seeDifference('Order after `yield`', offsets(producer.awaitReports(6)), {
      ours: [7, 8, 9, 10, 11, 12],
      librdkafka: [7, 10, 11, 12, 8, 9],
    });
  },

  async 'purging the queue'({ k, see, open, send, name }) {
    const producer = open(batchesOf(10));
    const rkt = producer.warmTopic(await createTopic());
    send(rkt);
    for (const flags of [0, 2, 4, 8, 16, 0x100, 0x200, -1]) {
      see(`flags ${flags}`, [name(k.rd_kafka_purge(producer.rk, flags)), producer.queued()]);
    }
    see('result', name(k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_QUEUE)));
    see('before polling', [producer.reports.length, producer.queued()]);
    see('reports', producer.drain());

    const stranded = open({ 'bootstrap.servers': '' });
    send(stranded.topic('unsent'));
    k.rd_kafka_purge(stranded.rk, k.RD_KAFKA_PURGE_F_QUEUE);
    see('never assigned', stranded.drain());
  },

  async 'destroy with no flush runs no report callback'({
    see,
    seeDifference,
    open,
    send,
    waitUntil,
  }) {
    const topic = await createTopic();
    const producer = open(batchesOf(2));
    const rkt = producer.warmTopic(topic);
    repeat(2, () => send(rkt, { value: 'sent' }));
    waitUntil(() => producer.queued() === 3);
    send(rkt, { value: 'lingering' });
    const warnings = producer.finalLog().filter(({ level }) => level <= 4).length;
    const log = (await readBack(topic)).map(({ value }) => value.toString());
    see('reports', producer.reports);
    seeDifference(
      'Ending with no flush',
      { warnings, log },
      {
        ours: { warnings: 0, log: ['warm', 'sent', 'sent', 'lingering'] },
        librdkafka: { warnings: 1, log: ['warm', 'sent', 'sent'] },
      },
    );
  },

  async 'destroy discards what a flush has timed out on, with one warning'({
    k,
    see,
    open,
    send,
    name,
  }) {
    const producer = open({ 'bootstrap.servers': '' });
    const rkt = producer.topic('stranded');
    repeat(2, () => send(rkt, { value: 'left' }));
    see('flush', name(k.rd_kafka_flush(producer.rk, 10)));
    const warnings = producer.finalLog().filter(({ facility }) => facility === 'TERMINATE');
    see(
      'warnings',
      warnings.map(({ level, text }) => [level, text.match(/\d+(?= (message|byte))/g)]),
    );
    see('reports', producer.reports);
  },
};

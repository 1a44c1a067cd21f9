// Drivers for the interfaces that follow other producers. `sender.js` says what a driver has.
const { setImmediate: nextTurn } = require('node:timers/promises');
const { RD_KAFKA_RESP_ERR__TIMED_OUT } = require('rdkafka-shim');
const { KafkaProducer: PythonProducer } = require('rdkafka-shim/kafka-python');
const { CompressionTypes, Kafka, logLevel } = require('rdkafka-shim/kafkajs');
const { KafkaProducer: OpenEdgeProducer } = require('rdkafka-shim/openedge');
const samza = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { customPartition, idOf, partitionKeyOf } = require('../messages');
const { cannotPlaceAtExit, MAIN_TOPIC } = require('../plan');

// Longer than the test waits, so that a slow machine fails no message.
const PATIENT_MS = 240_000;

const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

class PythonDriver {
  #pending = [];

  constructor({ plan, properties, journal, token }) {
    this.journal = journal;
    const { 'bootstrap.servers': bootstrap_servers, ...conf } = properties;
    delete conf['queue.buffering.max.messages'];
    const { smallQueue } = plan.features;
    const buffer = smallQueue && {
      buffer_memory: 30_000 + 100 * smallQueue,
      max_block_ms: PATIENT_MS,
    };
    this.producer = token
      ? PythonProducer.attach(token)
      : new PythonProducer({ bootstrap_servers, conf, ...buffer });
  }

  send(messages) {
    const { journal, producer } = this;
    for (const { id, topic, key, value, partition, headers, timestamp } of messages) {
      const sent = producer.send(topic, {
        key,
        value,
        partition,
        headers,
        timestamp_ms: timestamp,
      });
      this.#pending.push(
        sent.then(
          (to) => journal.delivered(id, to.partition, to.offset),
          (error) => journal.failed(id, error),
        ),
      );
    }
  }

  share() {
    return this.producer.share();
  }

  flushWithin(limitMs) {
    return succeeds(this.producer.flush(limitMs / 1000));
  }

  async flush() {
    await this.producer.flush();
    await Promise.all(this.#pending.splice(0));
  }

  close() {
    return this.producer.close();
  }
}

class SamzaDriver {
  // A source for each topic, with the messages that its next flush answers for.
  #unflushed = new Map();

  constructor({ properties, journal }) {
    this.journal = journal;
    this.producer = new samza.KafkaSystemProducer({ conf: properties });
    this.producer.start();
  }

  send(messages) {
    const queued = messages.map(({ id, topic, key, value }) => {
      if (!this.#unflushed.has(topic)) {
        this.producer.register(topic);
        this.#unflushed.set(topic, []);
      }
      this.#unflushed.get(topic).push(id);
      const stream = new samza.SystemStream('kafka', topic);
      const envelope = new samza.OutgoingMessageEnvelope(stream, partitionKeyOf(key), key, value);
      return this.producer.send(topic, envelope).then(() => this.journal.queued(id));
    });
    return Promise.all(queued);
  }

  async flush() {
    for (const [source, ids] of this.#unflushed) {
      const settle = (error) => this.journal.settleGroup(ids, error);
      await this.producer.flush(source).then(settle, settle);
    }
    this.#unflushed.clear();
  }

  async close() {
    const settle = (error) => this.journal.settleGroup([...this.#unflushed.values()].flat(), error);
    await this.producer.stop().then(settle, settle);
  }
}

class TalosDriver {
  #unanswered = new Set();
  #onAllAnswered = () => {};

  constructor({ properties, journal }) {
    const answer = ({ partitionId, messageList, cause }) => {
      for (const id of messageList.map(({ message }) => idOf(Buffer.from(message)))) {
        if (cause) journal.failed(id, cause);
        else journal.delivered(id, partitionId);
        this.#unanswered.delete(id);
      }
      if (this.#unanswered.size === 0) this.#onAllAnswered();
    };
    this.producer = new TalosProducer({
      topic: MAIN_TOPIC,
      conf: properties,
      properties: { 'galaxy.talos.producer.max.buffered.milli.secs': 30 },
      callback: { onSuccess: answer, onError: answer },
    });
    this.ready = this.producer.ready();
  }

  send(messages) {
    for (const { id } of messages) this.#unanswered.add(id);
    return this.producer.addUserMessage(
      messages.map(({ key, value }) => ({ partitionKey: key, message: value })),
    );
  }

  async flush() {
    if (this.#unanswered.size > 0) await new Promise((resolve) => (this.#onAllAnswered = resolve));
  }

  close() {
    return this.producer.shutdown();
  }
}

class OpenEdgeDriver {
  #responses = new Map();

  constructor({ properties, journal }) {
    this.journal = journal;
    this.producer = new OpenEdgeProducer({ conf: properties });
  }

  send(messages) {
    const queued = messages.map(({ id, topic, key, value, partition, headers }) => {
      const record = {
        TopicName: topic,
        Key: key,
        Body: value,
        PartitionId: partition,
        Headers: headers,
      };
      const keep = (response) => {
        this.journal.queued(id);
        this.#responses.set(id, response);
      };
      return this.producer.Send(record).then(keep, (error) => this.journal.failed(id, error));
    });
    return Promise.all(queued);
  }

  async flushWithin(limitMs) {
    return this.producer.Flush(limitMs).then(
      () => true,
      (error) => error.code !== RD_KAFKA_RESP_ERR__TIMED_OUT,
    );
  }

  flush() {
    return this.#readResponsesAfter(this.producer.Flush());
  }

  close() {
    return this.#readResponsesAfter(this.producer.Close());
  }

  // `Flush` and `Close` reject if a record has failed, and each response says which.
  async #readResponsesAfter(wait) {
    await succeeds(wait);
    await nextTurn();
    for (const [id, { Completed, Success, PartitionId, Offset, ErrorCode }] of this.#responses) {
      if (!Completed) throw new Error(`The response of message ${id} is not completed`);
      if (Success) this.journal.delivered(id, PartitionId, Offset ?? -1);
      else this.journal.failed(id, { code: ErrorCode });
    }
    this.#responses.clear();
  }
}

const KAFKAJS_CODECS = { gzip: 'GZIP', snappy: 'Snappy', lz4: 'LZ4', zstd: 'ZSTD' };
const MESSAGES_PER_CALL = 40;

class KafkaJSDriver {
  #pending = [];

  constructor({ plan, properties, journal }) {
    const { 'bootstrap.servers': brokers, 'compression.codec': codec, ...conf } = properties;
    Object.assign(this, {
      journal,
      compression: CompressionTypes[KAFKAJS_CODECS[codec] ?? 'None'],
    });
    const partitioner = ({ message: { key, partition }, partitionMetadata }) =>
      partition ?? (key ? customPartition(key, partitionMetadata.length) : 0);
    const kafka = new Kafka({
      brokers: brokers.split(','),
      logLevel: logLevel.WARN,
      // At the exit, a partitioner's lookup of a new topic waits this long for a cluster that is down.
      connectionTimeout: cannotPlaceAtExit(plan) ? 1000 : 60_000,
      requestTimeout: PATIENT_MS,
      retry: { retries: 1000, initialRetryTime: 5, maxRetryTime: 50 },
    });
    this.producer = kafka.producer({
      conf,
      ...(plan.features.partitioner && { createPartitioner: () => partitioner }),
    });
    this.ready = this.producer.connect();
  }

  send(messages) {
    for (let at = 0; at < messages.length; at += MESSAGES_PER_CALL) {
      const part = messages.slice(at, at + MESSAGES_PER_CALL);
      for (const topic of new Set(part.map((message) => message.topic)))
        this.#call(
          topic,
          part.filter((message) => message.topic === topic),
        );
    }
  }

  async flush() {
    await Promise.all(this.#pending.splice(0));
  }

  close() {
    return this.producer.disconnect();
  }

  #call(topic, messages) {
    const { journal, compression } = this;
    const ids = messages.map(({ id }) => id);
    const records = messages.map(({ key, value, partition, headers, timestamp }) => ({
      key,
      value,
      partition,
      headers: Object.fromEntries(headers),
      timestamp: timestamp?.toString(),
    }));
    this.#pending.push(
      recordCall(journal, ids, this.producer.send({ topic, compression, messages: records })),
    );
  }
}

// Outside the driver's method, so that its callbacks do not keep the messages alive.
function recordCall(journal, ids, call) {
  return call.then(
    () => journal.settleGroup(ids, null),
    (error) => ids.forEach((id) => journal.failed(id, error)),
  );
}

module.exports = {
  'kafka-python': PythonDriver,
  samza: SamzaDriver,
  talos: TalosDriver,
  openedge: OpenEdgeDriver,
  kafkajs: KafkaJSDriver,
};

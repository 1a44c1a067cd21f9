// Shorthand for topic administration, on this package or on a library that is shaped like it.
const WAIT_MS = 60_000;

function topicAdminOf(k) {
  const must = (code) => {
    if (code !== 0) throw new Error(k.rd_kafka_err2name(code));
  };

  function assigned(type, change, assignments = []) {
    assignments.forEach((ids, index) => {
      must(k[`rd_kafka_${type}_set_replica_assignment`](change, index, ids, ids.length, null));
    });
    return change;
  }

  function newTopic(name, partitions = 1, replicas = 1, { config = {}, assignments } = {}) {
    const topic = k.rd_kafka_NewTopic_new(name, partitions, replicas, null);
    for (const entry of Object.entries(config))
      must(k.rd_kafka_NewTopic_set_config(topic, ...entry));
    return assigned('NewTopic', topic, assignments);
  }

  const newPartitions = (name, total, assignments) =>
    assigned('NewPartitions', k.rd_kafka_NewPartitions_new(name, total, null), assignments);

  /** From the setters' names, such as `{ request_timeout: 100 }`. */
  function optionsWith(rk, settings) {
    const options = k.rd_kafka_AdminOptions_new(rk, k.RD_KAFKA_ADMIN_OP_ANY);
    for (const [name, value] of Object.entries(settings))
      must(k[`rd_kafka_AdminOptions_set_${name}`](options, value, null) ?? 0);
    return options;
  }

  const topicsOf = (event) =>
    k[`rd_kafka_${k.rd_kafka_event_name(event).replace('Result', '')}_result_topics`](event, {});

  /** The name of the request's error, or else a list with that of each topic's. */
  function outcomeOf(event) {
    const error = k.rd_kafka_event_error(event);
    if (error !== 0) return k.rd_kafka_err2name(error);
    return topicsOf(event).map((one) => k.rd_kafka_err2name(k.rd_kafka_topic_result_error(one)));
  }

  /** Makes a request such as `CreateTopics` as a C program does, and gives its event. */
  function request(rk, kind, changes, settings) {
    const queue = k.rd_kafka_queue_new(rk);
    const options = settings ? optionsWith(rk, settings) : null;
    k[`rd_kafka_${kind}`](rk, changes, changes.length, options, queue);
    const event = k.rd_kafka_queue_poll(queue, WAIT_MS);
    k.rd_kafka_queue_destroy(queue);
    if (event === null) throw new Error(`${kind} gave no result`);
    return event;
  }

  function outcome(...args) {
    const event = request(...args);
    const seen = outcomeOf(event);
    k.rd_kafka_event_destroy(event);
    return seen;
  }

  return {
    newTopic,
    newPartitions,
    optionsWith,
    topicsOf,
    outcomeOf,
    request,
    /** Each takes the producer, a list and the options' settings, and gives the `outcomeOf`. */
    create: (rk, topics, settings) => outcome(rk, 'CreateTopics', topics, settings),
    grow: (rk, topics, settings) => outcome(rk, 'CreatePartitions', topics, settings),
    remove(rk, names, settings) {
      const topics = names.map((name) => k.rd_kafka_DeleteTopic_new(name));
      return outcome(rk, 'DeleteTopics', topics, settings);
    },
    /** The partitions that a broker lists for a topic, or null if it lists no such topic. */
    partitionsOf(rk, name) {
      const metadata = {};
      must(k.rd_kafka_metadata(rk, 1, null, metadata, WAIT_MS));
      return metadata.value.topics.find(({ topic }) => topic === name)?.partitions ?? null;
    },
  };
}

module.exports = { topicAdminOf };

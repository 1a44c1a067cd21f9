const k = require('rdkafka-shim');
const { chosenRelease } = require('../../out/test/support/real-kafka/releases');
const { CLUSTER_WAIT_MS } = require('./producer');

/** The protocols that the broker has, with the cluster's `transaction.version` for each. */
const PROTOCOLS = [
  ['the classic protocol', 1],
  ...(chosenRelease().isAtLeast('4.0') ? [['protocol version 2', 2]] : []),
];

/** A call's result in words: 'ok', or the error's name and flags, as in '_FENCED fatal'. */
function verdict(error) {
  if (error === null) return 'ok';
  const words = [
    k.rd_kafka_error_name(error),
    k.rd_kafka_error_is_retriable(error) && 'retriable',
    k.rd_kafka_error_txn_requires_abort(error) && 'abortable',
    k.rd_kafka_error_is_fatal(error) && 'fatal',
  ];
  return words.filter(Boolean).join(' ');
}

const awaited =
  (call) =>
  async ({ rk }, timeout = CLUSTER_WAIT_MS) =>
    verdict(await call(rk, timeout));

// These take a producer, and give a verdict.
const init = awaited(k.rd_kafka_init_transactions_async);
const commit = awaited(k.rd_kafka_commit_transaction_async);
const abort = awaited(k.rd_kafka_abort_transaction_async);
const begin = ({ rk }) => verdict(k.rd_kafka_begin_transaction(rk));

/** Sends a group's offset in partition 0 of a topic. `group` is its id or its metadata. */
async function sendOffset({ rk }, group, topic, offset, timeout = CLUSTER_WAIT_MS) {
  const offsets = k.rd_kafka_topic_partition_list_new(1);
  k.rd_kafka_topic_partition_list_add(offsets, topic, 0).offset = offset;
  const member = typeof group === 'string' ? k.rd_kafka_consumer_group_metadata_new(group) : group;
  return verdict(await k.rd_kafka_send_offsets_to_transaction_async(rk, offsets, member, timeout));
}

/** Begins a transaction and produces the values, the first to partition 0, the next to 1, ... */
function beginWith(producer, topic, ...values) {
  expect(begin(producer)).toBe('ok');
  values.forEach((value, partition) => producer.sendTo(topic, value, { partition }));
}

module.exports = { abort, begin, beginWith, commit, init, PROTOCOLS, sendOffset, verdict };

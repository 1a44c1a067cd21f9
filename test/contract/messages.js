// Each message follows from the plan and its number, so the program and the checks agree on it.
const k = require('rdkafka-shim');
const { hash } = require('./dice');
const { MAIN_TOPIC } = require('./plan');

const KEYS = 24;
/** With workers, the main thread is thread 0 of this many. */
const THREADS = 3;
const BULK_VALUE_BYTES = 20_000;
// Both sides of the sizes at which the ring's writer and the loans take another path.
const VALUE_SIZES = [0, 0, 9, 16, 17, 24, 25, 100, 100, 700, 3000];
const LARGE_VALUE_BYTES = 9000;
const MESSAGES_PER_BATCH = 16;
const FILLERS = ['abcdefg', 'abcdefg', 'é', 'x€'];
const WITH_FIELDS = ['calls', 'awaited', 'stream', 'kafka-python', 'openedge', 'kafkajs'];

function valueSize({ features }, range, roll) {
  if (range.kind === 'bulk') return BULK_VALUE_BYTES;
  if (range.kind === 'burst') return roll % 30;
  return roll % (features.zeroCopy || features.borrow ? 4 : 40) === 0
    ? LARGE_VALUE_BYTES
    : VALUE_SIZES[roll % VALUE_SIZES.length];
}

/** The message numbered `id`, which is in `range`. Its value starts with that number. */
function messageAt(plan, range, id) {
  const roll = (purpose) => hash(hash(plan.seed, purpose), id);
  // The messages of one batch promise share its flags and its signal.
  const call = plan.features.batch ? Math.floor(id / MESSAGES_PER_BATCH) : id;
  const keyNumber = roll(0) % KEYS;
  const hasFields = WITH_FIELDS.includes(plan.interface);
  const hasHeaders = hasFields && roll(1) % (range.kind === 'burst' ? 16 : 3) === 0;
  const filler = range.kind === 'bulk' ? FILLERS[0] : FILLERS[roll(2) % FILLERS.length];
  const hasTimestamp = hasHeaders && plan.interface !== 'openedge';
  return {
    id,
    call,
    topic: range.faultyTopic && roll(3) % 2 === 0 ? range.faultyTopic : MAIN_TOPIC,
    key: keyNumber === 0 ? null : `key-${keyNumber}`,
    // All messages of a key come from one thread, and either all or none name their partition.
    thread: keyNumber % THREADS,
    partition: hasFields && keyNumber % 5 === 4 ? keyNumber % plan.partitions : undefined,
    text: `${id}:`.padEnd(valueSize(plan, range, roll(4)), filler),
    isBinary: range.kind === 'bulk' || roll(5) % 2 === 0,
    headers: hasHeaders
      ? [
          ['origin', `place-${roll(6) % 2}`],
          ['id', `${id}`],
        ]
      : [],
    timestamp: hasTimestamp ? plan.firstTimestamp + id : undefined,
    isAbortable: Boolean(plan.features.signals) && hash(hash(plan.seed, 7), call) % 5 === 0,
  };
}

function messagesOf(plan, range) {
  return Array.from({ length: range.to - range.from }, (_, i) =>
    messageAt(plan, range, range.from + i),
  );
}

/** The number at the start of a value. */
function idOf(payload) {
  return parseInt(payload?.toString('latin1', 0, 12), 10);
}

/** The partitioner that is written in JavaScript. */
function customPartition(key, count) {
  return (7 * Number(String(key).slice('key-'.length)) + 1) % count;
}

/** Samza's partition key, which differs from the record's key. */
function partitionKeyOf(key) {
  return key && `place of ${key}`;
}

function javaHashCode(text) {
  return [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) | 0, 0);
}

/** Where a message belongs. Undefined if it may go anywhere. */
function partitionOf({ interface: name, features, partitions: count }, { key, partition }) {
  if (partition !== undefined || key === null) return partition;
  if (features.partitioner) return customPartition(key, count);
  if (name === 'samza') return Math.abs(javaHashCode(partitionKeyOf(key))) % count;
  if (name === 'talos')
    return Math.floor((javaHashCode(key) & 0x7fffffff) / Math.floor(0x7fffffff / count)) % count;
  const builtIn = ['kafka-python', 'kafkajs'].includes(name) ? 'murmur2' : 'consistent';
  return k[`rd_kafka_msg_partitioner_${builtIn}`](null, key, -1, count);
}

module.exports = {
  BULK_VALUE_BYTES,
  customPartition,
  idOf,
  messageAt,
  messagesOf,
  partitionKeyOf,
  partitionOf,
  THREADS,
};

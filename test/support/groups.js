// Consumer groups on the shared node, through KafkaJS.
const { Kafka, logLevel } = require('kafkajs');
const { request, string } = require('../../out/test/support/real-kafka/request');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { admin, brokers } = require('./kafka');

const LEAVE_GROUP = { key: 13, version: 1 };
// KafkaJS retries the search for a coordinator, but not what it then asks of it.
const COORDINATOR_NOT_READY = [
  'GROUP_LOAD_IN_PROGRESS',
  'GROUP_COORDINATOR_NOT_AVAILABLE',
  'NOT_COORDINATOR_FOR_GROUP',
];

const kafka = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING, retry: { retries: 10 } });

async function withAdmin(use) {
  const client = kafka.admin();
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.disconnect();
  }
}

async function fetchOffsets(groupId, topic) {
  try {
    const [{ partitions }] = await withAdmin((client) =>
      client.fetchOffsets({ groupId, topics: [topic] }),
    );
    return partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
  } catch (error) {
    if (COORDINATOR_NOT_READY.includes(error.type)) return undefined;
    // kfake refuses a group that has committed nothing yet, where Kafka answers -1.
    if (error.type === 'GROUP_ID_NOT_FOUND') return (await admin.partitions(topic)).map(() => -1);
    throw error;
  }
}

/** A group's committed offsets by partition, -1 where it has none, once it has a coordinator. */
async function committedOffsets(groupId, topic) {
  let offsets;
  await waitUntil(`"${groupId}" has a coordinator`, async () => {
    offsets = await fetchOffsets(groupId, topic);
    return offsets !== undefined;
  });
  return offsets;
}

/** Removes a group's dead members, so that the next need not wait for their sessions to end. */
async function evictMembers(groupId) {
  const { groups } = await withAdmin((client) => client.describeGroups([groupId]));
  for (const { memberId } of groups[0].members) {
    await request(brokers, LEAVE_GROUP, [string(groupId), string(memberId)]);
  }
}

/** Runs `use` with the member id of a new group's only consumer, which is in generation 1. */
async function withMember(groupId, topic, use) {
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 50, sessionTimeout: 60_000 });
  let memberId;
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => ({ memberId } = payload));
  try {
    await consumer.subscribe({ topic });
    await consumer.run({ autoCommit: false, eachMessage: async () => undefined });
    await use(memberId);
  } finally {
    await consumer.disconnect();
  }
}

module.exports = { committedOffsets, evictMembers, withMember };

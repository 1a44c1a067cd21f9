// Consumer groups on the shared node, through KafkaJS.
const { Kafka, logLevel } = require('kafkajs');
const { request, string } = require('../../out/scripts/kafka/request');
const { brokers } = require('./kafka');

const LEAVE_GROUP = { key: 13, version: 1 };

const kafka = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING, retry: { retries: 10 } });

async function withAdmin(use) {
  const admin = kafka.admin();
  await admin.connect();
  try {
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}

/** A group's committed offsets in a topic, by partition; -1 where it has none. */
async function committedOffsets(groupId, topic) {
  const [{ partitions }] = await withAdmin((admin) =>
    admin.fetchOffsets({ groupId, topics: [topic] }),
  );
  return partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => Number(offset));
}

/** Removes a group's dead members, so that the next need not wait for their sessions to end. */
async function evictMembers(groupId) {
  const { groups } = await withAdmin((admin) => admin.describeGroups([groupId]));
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

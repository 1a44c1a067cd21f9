// Each fault sends a round's messages while it lasts, and ends before it returns. A pause only makes
// the fault more likely to hit: no check depends on one.
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { BROKERS } = require('./plan');

const ALL_BROKERS = -1;
const LONG_RTT_MS = 600_000;
const PAUSE_MS = 60;
/** Longer than the metadata's refresh and propagation times in `run.js`. */
const TOPIC_PAUSE_MS = 300;

const RETRIABLE_ERRORS = [
  'NOT_ENOUGH_REPLICAS',
  'NOT_LEADER_FOR_PARTITION',
  'REQUEST_TIMED_OUT',
  '_TRANSPORT',
  'NO_ERROR',
];
const TOPIC_ERRORS = {
  deniedTopic: k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
  missingTopic: k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
};

// The round's flush, or the next one, uses the errors up or clears them.
async function refuseRequests({ cluster, dice, send }, names) {
  const errors = Array.from(
    { length: 1 + dice.below(12) },
    () => k[`RD_KAFKA_RESP_ERR_${dice.pick(names)}`],
  );
  cluster.control('push_request_errors_array', k.RD_KAFKAP_Produce, errors.length, errors);
  await send();
}

async function whileDown(cluster, broker, action) {
  cluster.control('broker_set_down', broker);
  await action();
  cluster.control('broker_set_up', broker);
}

async function whileTopicIsFaulty(cluster, fault, topic, action) {
  cluster.control('topic_set_error', topic, TOPIC_ERRORS[fault]);
  await action();
  await sleep(TOPIC_PAUSE_MS);
  cluster.control('topic_set_error', topic, 0);
}

function topicFault(fault) {
  return ({ cluster, range, send, expectProgress }) =>
    whileTopicIsFaulty(cluster, fault, range.faultyTopic, async () => {
      await send();
      await expectProgress(({ topic }) => topic !== range.faultyTopic);
    });
}

const FAULTS = {
  none: ({ send }) => send(),

  brokerDown({ cluster, dice, send, expectProgress }) {
    const broker = 1 + dice.below(BROKERS);
    return whileDown(cluster, broker, async () => {
      await send();
      await expectProgress(({ partition }) => cluster.leaders[partition] !== broker);
    });
  },

  outage: ({ cluster, send, expectLimits }) =>
    whileDown(cluster, ALL_BROKERS, async () => {
      await send();
      await expectLimits();
    }),

  // The brokers store what arrives, and drop their connections before they have answered.
  async lostReplies({ cluster, send }) {
    cluster.control('broker_set_rtt', ALL_BROKERS, LONG_RTT_MS);
    await send();
    await sleep(PAUSE_MS);
    await whileDown(cluster, ALL_BROKERS, () => cluster.control('broker_set_rtt', ALL_BROKERS, 0));
  },

  retriableRefusals: (round) => refuseRequests(round, RETRIABLE_ERRORS),

  finalRefusals: (round) =>
    refuseRequests(round, [
      'INVALID_RECORD',
      'INVALID_RECORD',
      'TOPIC_AUTHORIZATION_FAILED',
      'NO_ERROR',
    ]),

  async leaderMoves({ cluster, dice, send }) {
    await send();
    for (const partition of cluster.leaders.keys()) {
      cluster.moveLeader(partition, 1 + dice.below(BROKERS));
      await sleep(1);
    }
  },

  deniedTopic: topicFault('deniedTopic'),

  missingTopic: topicFault('missingTopic'),

  // One broker is slow, so that some messages are in flight and some are queued.
  async purge({ cluster, dice, send, purge }) {
    const broker = 1 + dice.below(BROKERS);
    cluster.control('broker_set_rtt', broker, 2 * PAUSE_MS);
    await send();
    await sleep(dice.below(PAUSE_MS));
    await purge();
    cluster.control('broker_set_rtt', broker, 0);
  },
};

module.exports = { ALL_BROKERS, FAULTS, whileDown, whileTopicIsFaulty };

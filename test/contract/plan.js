// Turns a seed into a plan: an interface, its features, and one or more runs of a program.
//
// A run has rounds and then an ending. A round sends a range of messages while one fault lasts.
// Messages are numbered through the whole plan, in the order in which they are sent.
const { hasCodec } = require('../support/codecs');
const { Dice } = require('./dice');

const MAIN_TOPIC = 'main';
const BROKERS = 3;

const COMMON = ['spool', 'codec', 'interceptors', 'opentelemetry', 'smallQueue'];
const OF_C_API = [...COMMON, 'workers', 'partitioner', 'lease', 'steady', 'noContents'];
const EXITS = ['close', 'idle', 'exit', 'throw', 'kill'];

/** What each interface can do. `destroy` ends the producer without waiting for its messages. */
const INTERFACES = {
  calls: {
    features: [...OF_C_API, 'zeroCopy', 'borrow', 'noReports'],
    endings: [...EXITS, 'destroy'],
    purges: true,
  },
  awaited: {
    features: [...OF_C_API, 'zeroCopy', 'borrow', 'signals', 'batch'],
    endings: [...EXITS, 'destroy'],
    purges: true,
  },
  stream: { features: OF_C_API, endings: [...EXITS, 'destroy'], purges: true },
  'kafka-python': { features: [...COMMON, 'workers'], endings: EXITS },
  samza: { features: COMMON, endings: EXITS },
  talos: { features: COMMON, endings: EXITS, hasOneTopic: true },
  openedge: { features: COMMON, endings: EXITS },
  kafkajs: {
    features: ['spool', 'codec', 'interceptors', 'opentelemetry', 'partitioner'],
    endings: EXITS,
  },
  command: {
    features: ['spool', 'codec', 'smallQueue'],
    endings: ['close', 'kill', 'interrupt'],
    hasOneTopic: true,
  },
};

const RETRIABLE_FAULTS = [
  'none',
  'brokerDown',
  'outage',
  'lostReplies',
  'retriableRefusals',
  'leaderMoves',
];
const TOPIC_FAULTS = ['deniedTopic', 'missingTopic'];
/** The faults that may fail a message. */
const FINAL_FAULTS = [...TOPIC_FAULTS, 'finalRefusals', 'purge'];

// The feature `lease` sends bursts that are long and fast enough for the core to lease out a ring.
const RULING_OUT_A_LEASE = ['spool', 'interceptors', 'opentelemetry', 'partitioner', 'smallQueue'];
const LEASED_MESSAGES = 8000;
const BURST_MESSAGES = 2000;
// The feature `steady` sends a few messages in each millisecond, which gets the other kind of lease.
const STEADY_MESSAGES = 240;
const BULK_MESSAGES = 600;

// Any other feature is in one plan of three.
const ONE_IN = { spool: 2, lease: 5, batch: 2 };

function pickFeatures(dice, offered) {
  const chosen = new Set(offered.filter((name) => dice.oneIn(ONE_IN[name] ?? 3)));
  // A signal withdraws only a send that waits for room.
  if (chosen.has('signals') && !dice.oneIn(4)) chosen.add('smallQueue');
  // Only the handle that sent a message learns of its failure from a flush.
  if (chosen.has('noReports')) chosen.delete('workers');
  if (chosen.has('lease')) for (const name of RULING_OUT_A_LEASE) chosen.delete(name);
  const features = Object.fromEntries([...chosen].map((name) => [name, true]));
  const codec = dice.pick(['gzip', 'snappy', 'lz4', 'zstd']);
  if (features.codec) features.codec = hasCodec(codec) ? codec : 'none';
  if (features.smallQueue) features.smallQueue = dice.pick([10, 50, 500]);
  return features;
}

class Planner {
  #messageCount = 0;

  constructor(dice, traits, features) {
    Object.assign(this, { dice, traits, features });
  }

  get messageCount() {
    return this.#messageCount;
  }

  runs() {
    const { dice, features } = this;
    const runs = [
      this.#run(dice.below(features.lease || features.steady ? 2 : 4), this.#pickEnding()),
    ];
    if (runs[0].endsInOutage && dice.oneIn(3)) {
      const faultAtStart = dice.pick(TOPIC_FAULTS);
      runs.push({ faultAtStart, rounds: [], last: this.#range(0), ending: 'kill' });
    }
    // A last run that closes on a healthy cluster sends whatever is still in the spool.
    if (features.spool || dice.oneIn(5)) runs.push(this.#run(dice.below(2), 'close'));
    return runs;
  }

  #pickEnding() {
    const needsSpool = (ending) => ending === 'kill';
    return this.dice.pick(
      this.traits.endings.filter((one) => this.features.spool || !needsSpool(one)),
    );
  }

  #run(roundCount, ending) {
    const rounds = Array.from({ length: roundCount }, () => this.#round());
    // A lease covers only a topic whose partitions are known.
    if (this.features.lease || this.features.steady) rounds.push(...this.#leasedRounds());
    const leavesBacklog =
      this.features.spool && ['exit', 'throw', 'kill', 'destroy'].includes(ending);
    return {
      rounds,
      last: this.#range(1 + this.dice.below(200)),
      ending,
      endsInOutage: Boolean(leavesBacklog) && !this.dice.oneIn(4),
      // Otherwise the program ends in the same turn of the event loop as its last send.
      pausesBeforeEnd: ending === 'kill' || this.dice.oneIn(2),
    };
  }

  #leasedRounds() {
    const warmUp = { fault: 'none', range: this.#range(20), flushes: true, seed: 0 };
    const rounds = [warmUp];
    if (this.features.steady) rounds.push(this.#round(this.#range(STEADY_MESSAGES, 'steady')));
    if (this.features.lease) rounds.push(this.#round(this.#range(LEASED_MESSAGES, 'burst')));
    return rounds;
  }

  #pickRange(fault) {
    const { dice, features } = this;
    if (fault === 'outage' && dice.oneIn(2)) return this.#range(BULK_MESSAGES, 'bulk');
    if (features.smallQueue !== 10 && dice.oneIn(4)) return this.#range(BURST_MESSAGES, 'burst');
    return this.#range(20 + dice.below(300));
  }

  #round(givenRange) {
    const { dice, traits } = this;
    const finalFaults = FINAL_FAULTS.filter((fault) => fault !== 'purge' || traits.purges);
    const fault = dice.pick([...RETRIABLE_FAULTS, ...RETRIABLE_FAULTS.slice(1, 4), ...finalFaults]);
    const range = givenRange ?? this.#pickRange(fault);
    if (TOPIC_FAULTS.includes(fault))
      range.faultyTopic = traits.hasOneTopic ? MAIN_TOPIC : `side-${range.from}`;
    const flushes = FINAL_FAULTS.includes(fault) || range.kind === 'bulk' || dice.oneIn(2);
    return { fault, range, flushes, seed: dice.below(2 ** 30) };
  }

  #range(count, kind = 'mixed') {
    return { from: this.#messageCount, to: (this.#messageCount += count), kind };
  }
}

/** Plain data, so that it can be posted to the program and printed. */
function planOf(seed) {
  const dice = new Dice(seed);
  const names = Object.keys(INTERFACES);
  const name = names[seed % names.length];
  const features = pickFeatures(dice, INTERFACES[name].features);
  const planner = new Planner(dice, INTERFACES[name], features);
  const runs = planner.runs();
  // The first run's backlog is then in another part, which the later runs must adopt. The command
  // does not outlive a flush, so nothing could wait for its adoption.
  if (runs[0].endsInOutage && name !== 'command' && seed % 4 === 0) features.parts = true;
  return {
    seed,
    interface: name,
    features,
    partitions: dice.pick([3, 4, 7]),
    tuning: {
      ...(dice.oneIn(2) && { 'linger.ms': dice.pick([0, 1, 20]) }),
      ...(dice.oneIn(2) && { 'batch.num.messages': dice.pick([10, 100]) }),
      // Only batches that linger get a steady lease.
      ...(features.steady && { 'linger.ms': dice.pick([5, 20]), 'batch.num.messages': 10_000 }),
    },
    runs,
    messageCount: planner.messageCount,
  };
}

/** Whether KafkaJS's partitioner, which takes a topic's metadata, has had none when the first run ends. */
function cannotPlaceAtExit({ interface: name, features, runs: [first] }) {
  return (
    name === 'kafkajs' && features.partitioner && first.endsInOutage && first.rounds.length === 0
  );
}

/** One line that says what a plan does. */
function describePlan({ interface: name, features, runs }) {
  const describeRun = ({ faultAtStart, rounds, ending, endsInOutage }) =>
    [
      ...(faultAtStart ? [`start with ${faultAtStart}`] : []),
      ...rounds.map(({ fault, range }) => `${fault} (${range.kind})`),
      endsInOutage ? `${ending} in an outage` : ending,
    ].join(', ');
  return `${name} with ${Object.keys(features).join(', ') || 'defaults'}: ${runs.map(describeRun).join('; ')}`;
}

module.exports = {
  BROKERS,
  cannotPlaceAtExit,
  describePlan,
  FINAL_FAULTS,
  INTERFACES,
  MAIN_TOPIC,
  planOf,
  RETRIABLE_FAULTS,
};

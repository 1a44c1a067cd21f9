// Carries out one plan, and checks what can only be seen while it runs: progress, limits and memory.
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { addon } = require('../../dist/internals');
const { RUN_MS } = require('../support/patience');
const { audit } = require('./audit');
const { Cluster } = require('./cluster');
const { Dice } = require('./dice');
const { ALL_BROKERS, FAULTS, whileDown, whileTopicIsFaulty } = require('./faults');
const { Journal } = require('./journal');
const { BULK_VALUE_BYTES, idOf, messagesOf, partitionOf } = require('./messages');
const { describePlan, MAIN_TOPIC } = require('./plan');
const { startSubject } = require('./subjects');

// Old enough to tell from the time of the send. A broker would forget a producer whose timestamps
// are a day old, and could then not drop its repeats.
const TIMESTAMP_AGE_MS = 2 * 3_600_000;
const FLUSH_LIMIT_MS = 40;
// Timers round, and count from the start of the event loop's turn.
const EARLY_MS_MAX = 20;
// V8 and the producer may each keep the last few objects that they worked on.
const RETAINED_MAX = 8;
// These hold their sender back. The others take all that they are given, so it is the caller's memory.
const WITH_BACKPRESSURE = ['calls', 'awaited', 'stream', 'samza', 'openedge'];

function propertiesOf({ features, tuning, runs }, servers, folder) {
  const faultsMainTopic = runs.some(({ rounds }) =>
    rounds.some(({ range }) => range.faultyTopic === MAIN_TOPIC),
  );
  return {
    'bootstrap.servers': servers,
    // These only make faults quick to get over, and keep a slow machine from failing a message.
    'retry.backoff.ms': 5,
    'retry.backoff.max.ms': 50,
    'reconnect.backoff.ms': 5,
    'reconnect.backoff.max.ms': 50,
    'topic.metadata.propagation.max.ms': 50,
    'queue.drain.timeout.ms': RUN_MS,
    ...(faultsMainTopic && { 'topic.metadata.refresh.interval.ms': 100 }),
    ...tuning,
    ...(features.spool && { 'queue.spool.directory': join(folder, 'spool') }),
    ...(features.codec && { 'compression.codec': features.codec }),
    ...(features.smallQueue && { 'queue.buffering.max.messages': features.smallQueue }),
    ...(features.zeroCopy && { 'enable.zero.copy': true }),
    ...(features.borrow && { 'enable.zero.copy': 'borrow' }),
    ...(features.noContents && { 'delivery.report.contents': false }),
  };
}

// One stuck partition may rightly fill a small queue, unless its messages wait only in a spool.
function mayFillQueue({ interface: name, features }) {
  const keepsNothingInMemory =
    ['calls', 'command'].includes(name) && !features.interceptors && !features.opentelemetry;
  return features.smallQueue && !(features.spool && keepsNothingInMemory);
}

class Trial {
  violations = [];
  output = '';
  #subject = null;

  constructor(plan, { patienceMs = RUN_MS, debug }) {
    Object.assign(this, { plan, patienceMs });
    this.folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-contract-'));
    this.cluster = new Cluster(plan);
    this.journal = Journal.ofSize(plan.messageCount);
    this.properties = {
      ...propertiesOf(plan, this.cluster.servers, this.folder),
      ...(debug && { debug }),
    };
  }

  async carryOut() {
    try {
      for (const run of this.plan.runs) await this.#run(run);
      this.violations = this.violations.concat(
        audit(this.plan, this.journal, this.cluster.log(), this.output),
      );
    } catch (error) {
      this.#violate(error.kind ?? 'crashed', error.message);
    } finally {
      await this.#subject?.kill();
      this.cluster.stop();
      rmSync(this.folder, { recursive: true });
    }
  }

  async #run(run) {
    const { plan, cluster, journal } = this;
    const orphan = join(this.folder, 'spool', 'part-1');
    const properties = { ...this.properties };
    if (plan.features.parts && run === plan.runs[0]) properties['queue.spool.directory'] = orphan;
    const journalPath = join(this.folder, 'journal');
    this.#subject = startSubject(plan, {
      journal,
      journalPath,
      onOutput: (text) => (this.output += text),
    });
    const usesWorkers = plan.features.workers && run.rounds.length > 0;
    const open = () => this.#ask('open', { plan, properties, journalPath, usesWorkers });
    if (run.faultAtStart) {
      await whileTopicIsFaulty(cluster, run.faultAtStart, MAIN_TOPIC, open);
    } else {
      await open();
      await this.#ask('ready');
    }
    for (const round of run.rounds) await this.#round(round);
    if (run.rounds.length > 0) {
      await this.#flush();
      await this.#ask('closeWorkers');
      await this.#expectNothingRetained();
    }
    if (plan.features.parts && run === plan.runs.at(-1)) await this.#expectAdoption(orphan);
    if (run.endsInOutage) await whileDown(cluster, ALL_BROKERS, () => this.#ask('end', run));
    else await this.#ask('end', run);
  }

  async #round({ fault, range, flushes, seed }) {
    const bytesBefore = range.kind === 'bulk' ? await this.#ask('measureMemory') : null;
    const { features } = this.plan;
    const isBounded =
      features.spool &&
      features.smallQueue &&
      features.smallQueue < 500 &&
      WITH_BACKPRESSURE.includes(this.plan.interface);
    await FAULTS[fault]({
      cluster: this.cluster,
      dice: new Dice(seed),
      range,
      send: () => this.#ask('send', range),
      purge: () => this.#ask('purge'),
      expectProgress: (isHealthy) => this.#expectProgress(range, isHealthy),
      expectLimits: async () => {
        await this.#expectFlushToGiveUp();
        if (isBounded) await this.#expectMemory(bytesBefore, range, 'backlog in memory');
      },
    });
    if (flushes) await this.#flush();
    await this.#expectMemory(bytesBefore, range, 'retained');
  }

  async #flush() {
    await this.#ask('flush');
    this.cluster.control('clear_request_errors', k.RD_KAFKAP_Produce);
  }

  // A flush does not wait for an adopted part, but serves its reports.
  async #expectAdoption(directory) {
    const deadline = performance.now() + this.patienceMs;
    do {
      await this.#flush();
      if (addon.hasUnsent(directory) === false) return;
      await sleep(20);
    } while (performance.now() < deadline);
    this.#violate('stalled', 'The part that the first run left was not sent');
  }

  // The fault lasts until the healthy partitions have this round's messages.
  async #expectProgress(range, isHealthy) {
    const { plan, cluster } = this;
    if (mayFillQueue(plan)) return;
    // A stream stops at its first failure.
    if (plan.interface === 'stream' && range.faultyTopic) return;
    const missing = new Set(
      messagesOf(plan, range)
        .map((message) => ({ ...message, partition: partitionOf(plan, message) }))
        .filter(
          (message) =>
            message.partition !== undefined && !message.isAbortable && isHealthy(message),
        )
        .map(({ id }) => id),
    );
    const deadline = performance.now() + this.patienceMs;
    for (let pauseMs = 10; missing.size > 0 && performance.now() < deadline; pauseMs *= 1.5) {
      await sleep(Math.min(pauseMs, 1000));
      for (const { payload } of cluster.log()) missing.delete(idOf(payload));
    }
    if (missing.size > 0)
      this.#violate(
        'stalled',
        `${missing.size} messages for healthy partitions waited for a stuck one`,
      );
  }

  // The outage lasts until the flush returns, so one that ignored its limit would hang.
  async #expectFlushToGiveUp() {
    const wait = await this.#ask('flushWithin', FLUSH_LIMIT_MS);
    if (wait && !wait.isFlushed && wait.waitedMs < FLUSH_LIMIT_MS - EARLY_MS_MAX)
      this.#violate('limit', `A flush of ${FLUSH_LIMIT_MS} ms gave up after ${wait.waitedMs} ms`);
  }

  async #expectMemory(bytesBefore, range, kind) {
    if (bytesBefore === null) return;
    const grown = (await this.#ask('measureMemory')) - bytesBefore;
    const sent = (range.to - range.from) * BULK_VALUE_BYTES;
    if (grown > sent / 2)
      this.#violate(kind, `JavaScript holds ${grown} more bytes, after ${sent} were sent`);
  }

  async #expectNothingRetained() {
    const counts = await this.#ask('countRetained', RETAINED_MAX);
    if (counts?.retained > RETAINED_MAX)
      this.#violate(
        'retained',
        `${counts.retained} of ${counts.watched} settled messages are still in memory`,
      );
    if (counts?.unacknowledged > 0)
      this.#violate(
        'false report',
        `${counts.unacknowledged} intercepted sends lack exactly one acknowledgement`,
      );
  }

  async #ask(step, argument) {
    let timer;
    const hang = new Promise((_, reject) => {
      const error = Object.assign(new Error(`The step "${step}" did not finish`), { kind: 'hung' });
      timer = setTimeout(reject, this.patienceMs, error);
    });
    try {
      return await Promise.race([this.#subject.ask(step, argument), hang]);
    } finally {
      clearTimeout(timer);
    }
  }

  #violate(kind, text) {
    this.violations.push({ kind, text });
  }
}

function summarize(violations) {
  return [...new Set(violations.map(({ kind }) => kind))].map((kind) => {
    const ofKind = violations.filter((violation) => violation.kind === kind);
    return `  ${kind}: ${ofKind[0].text}${ofKind.length > 1 ? `, and ${ofKind.length - 1} more` : ''}`;
  });
}

/**
 * Gives `failure`, a text or null, and `output`, the program's standard error. The options are
 * `patienceMs` and `debug`.
 */
async function runPlan(plan, options = {}) {
  const trial = new Trial({ ...plan, firstTimestamp: Date.now() - TIMESTAMP_AGE_MS }, options);
  await trial.carryOut();
  const lines = [
    `Seed ${plan.seed}: ${describePlan(plan)}`,
    ...summarize(trial.violations),
    `  Replay: npm run test:contract -- --seed ${plan.seed}`,
  ];
  return {
    failure: trial.violations.length > 0 ? lines.join('\n') : null,
    output: trial.output,
  };
}

module.exports = { runPlan };

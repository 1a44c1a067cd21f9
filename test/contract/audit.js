// Compares the log with what the program sent and was told, after its last run.
const k = require('rdkafka-shim');
const { addedHeaders } = require('./instruments');
const { Outcome, Stage } = require('./journal');
const { idOf, messagesOf, partitionOf } = require('./messages');
const { cannotPlaceAtExit, FINAL_FAULTS, MAIN_TOPIC } = require('./plan');

const OF_A_REPEAT = ['doubled', 'reordered', 'wrong offset'];
const WAITING_ENDINGS = ['close', 'idle'];
// An interface that has no report for an earlier run's message says so on standard error.
const INHERITED_FAILURE = /inherited message|from the spool failed|\|UNDELIVERED\|/;

// Each message of a run, with `mayFail` if a final fault came between the flushes around it.
function messagesOfRun(plan, { rounds, last, ending }) {
  let [all, unflushed] = [[], []];
  // A producer refuses messages for a topic until it learns that the topic's fault has ended.
  let isMainTopicFaulty = false;
  for (const { fault, range, flushes } of rounds) {
    isMainTopicFaulty ||= range.faultyTopic === MAIN_TOPIC;
    const messages = messagesOf(plan, range);
    [all, unflushed] = [all.concat(messages), unflushed.concat(messages)];
    if (FINAL_FAULTS.includes(fault) || isMainTopicFaulty)
      for (const message of unflushed) message.mayFail = true;
    if (flushes) unflushed = [];
  }
  // A program that a signal stops loses what it has not queued yet.
  const isCutOff = ending === 'kill' || ending === 'interrupt';
  // A program that ends at once does not wait to hear that its last messages were refused.
  const isAccountedFor = isMainTopicFaulty && !WAITING_ENDINGS.includes(ending);
  return all.concat(
    messagesOf(plan, last).map((message) => ({
      ...message,
      mayFail: isMainTopicFaulty,
      isCutOff,
      isAccountedFor,
    })),
  );
}

// A spool passes the first run's last messages to the later runs, whose faults can then fail them.
function markInherited(plan, messages, output) {
  const [first, ...later] = plan.runs;
  const isUnplaced = cannotPlaceAtExit(plan) && output.includes('A send was lost at exit');
  if (!plan.features.spool || WAITING_ENDINGS.includes(first.ending)) return;
  const meets = (name) => later.some(({ rounds }) => rounds.some(({ fault }) => fault === name));
  for (const message of messages.slice(first.last.from, first.last.to)) {
    message.mayFail ||= meets('finalRefusals') || meets('purge');
    message.isAccountedFor ||=
      isUnplaced || meets('purge') || (message.mayFail && INHERITED_FAILURE.test(output));
  }
}

function contentFault(plan, message, record) {
  const added = addedHeaders(plan.features);
  const isAdded = ({ name }) => added.includes(name);
  const { headers, timestamp } = record;
  const isRecent = Math.abs(timestamp - Date.now()) < 3_600_000;
  const fields = [
    ['value', record.payload.toString(), message.text],
    ['key', record.key?.toString() ?? null, message.key],
    ['timestamp', isRecent ? 'now' : timestamp, message.timestamp ?? 'now'],
    [
      'headers',
      headers.flatMap((header) => (isAdded(header) ? [] : [header.name, header.value])).join(),
      message.headers.join(),
    ],
    [
      'added headers',
      headers
        .filter(isAdded)
        .map(({ name }) => name)
        .sort()
        .join(),
      added.join(),
    ],
  ];
  const wrong = fields.find(([, stored, sent]) => stored !== sent);
  return wrong && `has the ${wrong[0]} "${String(wrong[1]).slice(0, 60)}" in the log`;
}

function* checkRecord(plan, message, record, told) {
  const place = `${record.topic} [${record.partition}] at ${record.offset}`;
  const fault = contentFault(plan, message, record);
  if (fault) yield ['changed', fault];
  if (
    record.topic !== message.topic ||
    record.partition !== (partitionOf(plan, message) ?? record.partition)
  )
    yield ['misplaced', `is in ${place}`];
  if (told.outcome === Outcome.NotPersisted)
    yield ['false report', `was reported as not persisted, and is in ${place}`];
  const differs = (name) => told[name] >= 0 && told[name] !== record[name];
  if (told.outcome === Outcome.Delivered && (differs('partition') || differs('offset')))
    yield [
      'wrong offset',
      `was reported in [${told.partition}] at ${told.offset}, and is in ${place}`,
    ];
}

function* checkOutcome(message, { stage, outcome, code }, copies) {
  // The program withdrew the message itself, or its produce call did not accept the message.
  const isUnaccepted = message.isAbortable || stage === Stage.Refused;
  if (stage === Stage.Unsent) yield ['unsent', 'was never taken by the interface'];
  if (copies > 1) yield ['doubled', `is in the log ${copies} times`];
  if (outcome === Outcome.ReportedTwice) yield ['false report', 'was reported twice'];
  else if (outcome === Outcome.Delivered && copies === 0)
    yield ['false report', 'was reported as delivered, and is not in the log'];
  else if (outcome > Outcome.Delivered && !message.mayFail && !isUnaccepted)
    yield [
      'failed',
      `failed with ${k.rd_kafka_err2name(code)}, though every fault could be retried`,
    ];
  const isOwed =
    !isUnaccepted && !message.isAccountedFor && (stage === Stage.Queued || !message.isCutOff);
  if (outcome === Outcome.None && copies === 0 && isOwed)
    yield ['lost', 'is not in the log, and the program was not told'];
}

/** Gives the violations, each as `{ kind, text }`. `output` is the standard error of every run. */
function audit(plan, journal, log, output) {
  const messages = plan.runs.flatMap((run) => messagesOfRun(plan, run));
  markInherited(plan, messages, output);
  const violations = [];
  const isRepeatLogged = output.includes('may repeat');
  const note = (id, faults) => {
    // If a restarted broker refuses a batch that it had stored, the batch's fate cannot be learnt.
    const mayRepeat = isRepeatLogged && messages[id]?.mayFail;
    for (const [kind, text] of faults) {
      if (!(mayRepeat && OF_A_REPEAT.includes(kind)))
        violations.push({ kind, text: `Message ${id} ${text}` });
    }
  };
  const copies = new Int32Array(messages.length);
  const latestOfKey = new Map();
  for (const record of log) {
    const id = idOf(record.payload);
    if (!messages[id]) {
      note(id, [['changed', `at offset ${record.offset} was never sent`]]);
    } else if (copies[id]++ === 0) {
      note(id, checkRecord(plan, messages[id], record, journal.entry(id)));
      // No order holds between the parts of a spool.
      const part = plan.features.parts && id < plan.runs[0].last.to;
      const key = `${part} ${record.topic} ${record.partition} ${record.key}`;
      const latest = latestOfKey.get(key) ?? -1;
      if (record.key && latest > id)
        note(id, [['reordered', `follows message ${latest} of its key`]]);
      latestOfKey.set(key, Math.max(latest, id));
    }
  }
  for (const message of messages)
    note(message.id, checkOutcome(message, journal.entry(message.id), copies[message.id]));
  return violations;
}

module.exports = { audit };

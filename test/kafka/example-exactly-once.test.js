const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { text } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { committedOffsets, evictMembers } = require('../support/groups');
const { admin, brokers, createTopic, readSettled } = require('../support/kafka');
const { noise } = require('../support/noise');
const { producersWith } = require('../support/producer');
const { PROTOCOLS } = require('../support/transactions');

const EXAMPLE = path.join(__dirname, '../../out/examples/exactly-once.js');
const KILLS = 10;
const INPUTS_PER_RUN = 600;

const newProducer = producersWith({ 'bootstrap.servers': brokers, 'enable.idempotence': true });

afterAll(() => admin.setTransactionVersion(PROTOCOLS.at(-1)[1]));

// Runs the example, and kills it when `act` is done. `act` is given a wait for the next commit.
async function runExample(input, output, act) {
  const child = spawn(process.execPath, [EXAMPLE, brokers, input, output], {
    timeout: 120_000,
    killSignal: 'SIGKILL',
  });
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextCommit = async () => {
    for (let line; !(line = await lines.next()).done;) {
      if (line.value.startsWith('% Committed')) return;
    }
    throw new Error(`The example ended by itself: ${(await ended)[1]}`);
  };
  try {
    await act(nextCommit);
  } finally {
    child.kill('SIGKILL');
  }
  expect((await ended)[0]).toEqual([null, 'SIGKILL']);
  await evictMembers(`${input}-to-${output}`);
}

// However fast the machine is, this ends at any point of a transaction.
async function partWay(nextCommit, fraction) {
  await nextCommit();
  const start = performance.now();
  await nextCommit();
  await sleep((performance.now() - start) * fraction);
}

test.each(PROTOCOLS)('killed ten times in %s, it writes each input once', async (_, level) => {
  await admin.setTransactionVersion(level);
  const [input, output] = [
    await createTopic({ partitions: 2 }),
    await createTopic({ partitions: 3 }),
  ];
  const source = newProducer();
  const feed = () => {
    for (let i = 0; i < INPUTS_PER_RUN; i++) {
      source.sendTo(input, `input ${source.messages.length}`, { key: `${i}` });
    }
    return source.flushAsync();
  };

  for (const dice of noise(KILLS, level)) {
    await feed();
    await runExample(input, output, (nextCommit) => partWay(nextCommit, dice / 128));
  }
  await feed();
  const ends = String(await admin.endOffsets(input));
  const isDone = async () =>
    String(await committedOffsets(`${input}-to-${output}`, input)) === ends;
  await runExample(input, output, async (nextCommit) => {
    await nextCommit();
    await waitUntil('all the input is committed', isDone);
  });

  const values = (await readSettled(output)).map(({ value }) => String(value));
  expect(values.sort()).toEqual(source.messages.map(({ value }) => value.toUpperCase()).sort());
});

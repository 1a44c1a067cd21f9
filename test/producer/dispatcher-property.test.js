const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const PARTITIONS = 3;
const STEPS = 250;
const SEEDS = Array.from({ length: 40 }, (_, i) => i + 1);

class Thrown extends Error {}

// Gives whole numbers below its argument.
function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return (sides) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * sides);
  };
}

// The seed fixes the program's choices. How the network interleaves with them is left to chance.
test.each(SEEDS)('each accepted message is reported once and in order, seed %d', async (seed) => {
  const roll = dice(seed);
  const pick = (choices) => choices[roll(choices.length)];
  const limit = pick([1, 4, 30, 1000]);
  let isMisbehaving = true;
  const p = makeProducer(
    {
      'queue.buffering.max.messages': limit,
      'batch.num.messages': pick([1, 3, 1000]),
      'linger.ms': pick([0, 1]),
      'enable.idempotence': pick([false, true]),
    },
    { partitions: PARTITIONS, onReport: () => isMisbehaving && callbackActions[roll(24)]?.() },
  );

  // Every message is its own number, as payload and in its opaque.
  let sentCount = 0;
  const accepted = [];
  const awaited = [];
  const idOf = (m) => m._private.id ?? m._private;
  function describeNext(flags) {
    const id = sentCount++;
    const opaque = pick([id, { id }]);
    flags |= pick([0, k.RD_KAFKA_MSG_F_COPY]);
    return [id, Buffer.from(`${id}`), { partition: id % PARTITIONS, flags, opaque }];
  }
  function send(flags = 0) {
    const [id, ...message] = describeNext(flags);
    if (p.send(...message) === 0) accepted.push(id);
  }
  function sendAsync() {
    const [id, ...message] = describeNext(0);
    accepted.push(id);
    awaited.push(p.sendAsync(...message).catch((error) => error.rkmessage));
  }
  const purge = () => k.rd_kafka_purge(p.rk, 1 + roll(3));
  const callbackActions = [
    () => k.rd_kafka_yield(p.rk),
    () => k.rd_kafka_poll(p.rk, -1),
    () => k.rd_kafka_outq_len(p.rk),
    () => roll(4) === 0 && purge(),
    send,
    sendAsync,
    () => {
      throw new Thrown();
    },
  ];
  const actions = [
    ...Array(8).fill(send),
    sendAsync,
    () => send(k.RD_KAFKA_MSG_F_BLOCK),
    () => k.rd_kafka_poll(p.rk, 0),
    () => k.rd_kafka_flush(p.rk, pick([0, 0, 1])),
    () => roll(5) === 0 && purge(),
  ];

  for (let step = 0; step < STEPS; step++) {
    try {
      pick(actions)();
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
    }
  }
  isMisbehaving = false;
  const reports = p.flush();

  // A send that was purged while it waited has a rejection and no report.
  const settled = await Promise.all(awaited);
  const unreported = settled.filter((m) => !reports.includes(m));
  expect(unreported.filter((m) => m.err !== k.RD_KAFKA_RESP_ERR__PURGE_QUEUE)).toEqual([]);
  const all = [...reports, ...unreported];
  expect(all.map(idOf).sort()).toEqual(accepted.toSorted());
  expect(all.map(textOf)).toEqual(all.map((m) => `${idOf(m)}`));

  for (let partition = 0; partition < PARTITIONS; partition++) {
    const own = all.filter((m) => idOf(m) % PARTITIONS === partition);
    const withStatus = (status) => own.filter((m) => k.rd_kafka_message_status(m) === status);
    const delivered = withStatus(k.RD_KAFKA_MSG_STATUS_PERSISTED);
    const stored = p.stored(partition);
    expect(delivered.map(idOf)).toEqual(accepted.filter((id) => delivered.map(idOf).includes(id)));
    expect(delivered.map((m) => stored[m.offset])).toEqual(delivered.map(textOf));
    expect(new Set(stored).size).toBe(stored.length);
    const absent = withStatus(k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED).map(textOf);
    expect(absent.filter((text) => stored.includes(text))).toEqual([]);
  }

  // No room has leaked, in either direction.
  let room = 0;
  while (p.send(null) === 0) room++;
  expect(room).toBe(limit);
});

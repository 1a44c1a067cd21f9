// Each program runs on KafkaJS and on our interface. What they give and store must be equal.
const { randomUUID } = require('node:crypto');
const { readFileSync } = require('node:fs');
const path = require('node:path');
const original = require('kafkajs');
const ours = require('rdkafka-shim/kafkajs');
const { committedOffsets } = require('../support/groups');
const {
  admin,
  brokers,
  createTopic,
  dataFolder,
  readBack,
  readSettled,
  release,
  testIf,
  testOnKafka,
} = require('../support/kafka');
const { until } = require('../support/producer');

const TIME = Date.now() - 60_000;
const RETRY = { initialRetryTime: 50, maxRetryTime: 1000, retries: 30 };
const FEW_RETRIES = { initialRetryTime: 10, retries: 2 };

/** What a program can branch on. Texts are each library's own. */
function describeError(library, error) {
  const { name, retriable, type, code, cause } = error;
  const classes = Object.keys(ours).filter(
    (each) => each.startsWith('KafkaJS') && error instanceof library[each],
  );
  const brokerCause = cause?.type && describeError(library, cause);
  return { name, retriable, type, code, classes, retryCount: error.retryCount, cause: brokerCause };
}

/** One library's run of a program, with topics of its own, which results name by number. */
class Run {
  #topics = [];
  #producers = [];

  constructor(library) {
    this.library = library;
  }

  async topic(options) {
    this.#topics.push(await createTopic(options));
    return this.#topics.at(-1);
  }

  unconnected(producerConfig, clientConfig) {
    const { Kafka, logLevel } = this.library;
    const config = { brokers: [brokers], logLevel: logLevel.NOTHING, connectionTimeout: 20_000 };
    this.#producers.push(
      new Kafka({ ...config, retry: RETRY, ...clientConfig }).producer(producerConfig),
    );
    return this.#producers.at(-1);
  }

  async producer(producerConfig) {
    const producer = this.unconnected(producerConfig);
    await producer.connect();
    return producer;
  }

  /** A call's error, or its result in a fixed order and without the one field that we lack. */
  async outcome(promise) {
    try {
      const results = await promise;
      return results
        ?.map((result) => ({
          ...result,
          topicName: this.#topics.indexOf(result.topicName),
          logStartOffset: undefined,
        }))
        .sort((a, b) => a.topicName - b.topicName || a.partition - b.partition);
    } catch (error) {
      return describeError(this.library, error);
    }
  }

  end() {
    return Promise.all(this.#producers.map((producer) => producer.disconnect()));
  }
}

/** Gives what both runs gave. */
async function compare(program) {
  const outcomes = [];
  for (const library of [original, ours]) {
    const run = new Run(library);
    try {
      outcomes.push(await program(run, library));
    } finally {
      await run.end();
    }
  }
  expect(outcomes[1]).toEqual(outcomes[0]);
  return outcomes[1];
}

const timed = (messages) => messages.map((message) => ({ timestamp: String(TIME), ...message }));
const valued = (...values) => timed(values.map((value) => ({ value })));
const texts = (records) => records.map(({ value }) => String(value));

const KEYS = Array.from({ length: 300 }, (_, index) => {
  const bytes = Buffer.from(Array.from({ length: index % 23 }, (_, at) => index * 37 + at * 101));
  return [bytes, `user-${index}`, `ключ🔑${index}`][index % 3];
});

test.each([undefined, 'DefaultPartitioner', 'LegacyPartitioner', 'JavaCompatiblePartitioner'])(
  'keys land alike with %s',
  async (name) => {
    const { results, log } = await compare(async (run, { Partitioners }) => {
      const topic = await run.topic({ partitions: 7 });
      const producer = await run.producer({ createPartitioner: Partitioners[name] });
      const messages = timed(KEYS.map((key, index) => ({ key, value: String(index) })));
      const send = () => run.outcome(producer.send({ topic, messages }));
      return { results: [await send(), await send()], log: await readBack(topic) };
    });
    expect(results.map(({ length }) => length)).toEqual([7, 7]);
    expect(log).toHaveLength(2 * KEYS.length);
  },
);

test.each([['0'], ['-1'], [new Date(0)], [new Date(TIME)]])(
  'a timestamp of %p is stored alike',
  async (timestamp) => {
    const log = await compare(async (run) => {
      const topic = await run.topic();
      const messages = [{ value: 'a', timestamp }];
      await (await run.producer()).send({ topic, messages, acks: '1', timeout: 0 });
      return readBack(topic);
    });
    expect(log).toMatchObject([{ timestamp: Number(timestamp) }]);
  },
);

test('messages without a key take the partitions in turn', async () => {
  const ends = await compare(async (run) => {
    const topic = await run.topic({ partitions: 3 });
    const producer = await run.producer();
    for (const text of ['ab', 'c', 'defghi'])
      await producer.send({ topic, messages: valued(...text) });
    return admin.endOffsets(topic);
  });
  expect(ends).toEqual([3, 3, 3]);
});

test('every field, in a batch of several topics', async () => {
  const { logs } = await compare(async (run) => {
    const topics = [await run.topic({ partitions: 2 }), await run.topic()];
    const producer = await run.producer({ idempotent: true });
    const headers = {
      text: 'é',
      bytes: Buffer.of(0, 255),
      list: ['1', Buffer.from('2')],
      empty: '',
    };
    const topicMessages = [
      { topic: topics[0], messages: timed([{ value: 'a', partition: 1, key: 'k', headers }]) },
      {
        topic: topics[1],
        messages: [...valued(null, '', Buffer.of(1, 2)), ...timed([{ key: '', value: 'b' }])],
      },
      { topic: topics[0], messages: [{ value: 'c', partition: 1, timestamp: TIME + 5 }] },
    ];
    return {
      isIdempotent: producer.isIdempotent(),
      results: await run.outcome(producer.sendBatch({ topicMessages })),
      empty: [
        await producer.sendBatch({}),
        await producer.send({ topic: topics[0], messages: [] }),
      ],
      logs: await Promise.all(topics.map((topic) => readBack(topic))),
    };
  });
  expect(logs.map(({ length }) => length)).toEqual([2, 4]);
});

testOnKafka()("the broker's time is given back", async () => {
  const isStoredTime = await compare(async (run) => {
    const topic = await run.topic({ config: { 'message.timestamp.type': 'LogAppendTime' } });
    const producer = await run.producer();
    const [{ logAppendTime }] = await producer.send({ topic, messages: valued('a') });
    return logAppendTime === String((await readBack(topic))[0].timestamp);
  });
  expect(isStoredTime).toBe(true);
});

test("a program's own partitioner is asked the same", async () => {
  const { asked } = await compare(async (run, { Partitioners }) => {
    const topic = await run.topic({ partitions: 3 });
    const asked = [];
    const createPartitioner = () => {
      const usual = Partitioners.DefaultPartitioner();
      return (args) => {
        const partitions = args.partitionMetadata.map(
          ({ partitionErrorCode, partitionId, leader, replicas, isr }) => [
            partitionErrorCode,
            partitionId,
            leader,
            replicas,
            isr,
          ],
        );
        asked.push([args.topic === topic, args.message, partitions.sort()]);
        return args.message.tenant ?? usual(args);
      };
    };
    const producer = await run.producer({ createPartitioner });
    const messages = timed([
      { value: 'a', tenant: 2, partition: 0 },
      { value: 'b', key: 'k' },
    ]);
    const results = await run.outcome(producer.send({ topic, messages }));
    return { asked, results, log: await readBack(topic) };
  });
  expect(asked).toHaveLength(2);
});

/** The codec's number in each batch of a topic's first segment. */
function storedCodecs(topic) {
  const segment = readFileSync(path.join(dataFolder, `${topic}-0`, `${'0'.repeat(20)}.log`));
  const codecs = [];
  for (let at = 0; at < segment.length; at += 12 + segment.readInt32BE(at + 8))
    codecs.push(segment.readInt16BE(at + 21) & 7);
  return codecs;
}

testOnKafka()('acks and compression change from call to call', async () => {
  const { results, codecs } = await compare(async (run, { CompressionTypes }) => {
    const topic = await run.topic();
    const producer = await run.producer();
    const results = [];
    const { GZIP } = CompressionTypes;
    for (const call of [
      { acks: 1, compression: GZIP },
      { timeout: 20_000 },
      { acks: 0, compression: GZIP },
    ])
      results.push(
        await run.outcome(producer.send({ topic, messages: valued('a'.repeat(500)), ...call })),
      );
    await admin.waitForEndOffsets(topic, [3]);
    return { results, log: await readBack(topic), codecs: storedCodecs(topic) };
  });
  expect([results[2], codecs]).toEqual([[], [1, 0, 1]]);
});

// KafkaJS has only gzip, so there is nothing to compare.
testOnKafka('2.1')('each codec is built in, also within one transaction', async () => {
  const run = new Run(ours);
  const topic = await run.topic();
  const transaction = await (await run.producer({ transactionalId: randomUUID() })).transaction();
  const values = [...'01234'].map((digit) => digit.repeat(500));
  await Promise.all(
    values.map((value, compression) =>
      transaction.send({ topic, compression, messages: valued(value) }),
    ),
  );
  await transaction.commit();
  await run.end();
  expect(texts(await readSettled(topic))).toEqual(values);
  expect(storedCodecs(topic).slice(0, 5)).toEqual([0, 1, 2, 3, 4]);
});

test('misuse gives the same errors, and stores nothing', async () => {
  const { errors, log } = await compare(async (run) => {
    const topic = await run.topic();
    const record = { topic, messages: valued('a') };
    const [plain, idempotent] = [await run.producer(), await run.producer({ idempotent: true })];
    const closed = await run.producer();
    await closed.disconnect();
    const calls = [
      () => run.unconnected().send(record),
      () => closed.send(record),
      () => plain.send({ messages: record.messages }),
      () => plain.send({ topic }),
      () => plain.send({ topic, messages: [...record.messages, { key: 'no value' }] }),
      () => plain.transaction(),
      () => idempotent.send({ ...record, acks: 1 }),
      async () => plain.on('no such event', () => {}),
      async () => run.unconnected({ idempotent: true, retry: { retries: 0 } }),
      () => run.unconnected({}, { brokers: [] }).connect(),
    ];
    const errors = [];
    for (const call of calls) errors.push(await run.outcome(call()));
    return { errors, log: await readBack(topic) };
  });
  expect(errors.filter(({ name }) => name?.startsWith('KafkaJS'))).toHaveLength(10);
  expect(log).toEqual([]);
});

testOnKafka('2.4')("a broker's refusals give the same errors", async () => {
  const errors = await compare(async (run) => {
    const producer = await run.producer({ allowAutoTopicCreation: false, retry: FEW_RETRIES });
    const send = (topic, value = 'a') =>
      run.outcome(producer.send({ topic, messages: valued(value) }));
    return [
      await send(await run.topic({ config: { 'max.message.bytes': 1000 } }), 'a'.repeat(2000)),
      await send(await run.topic({ config: { 'cleanup.policy': 'compact' } })),
      await send('not a name'),
      await send(`missing-${randomUUID()}`),
    ];
  });
  expect(errors.map(({ type, cause }) => type ?? cause.type)).toEqual([
    'MESSAGE_TOO_LARGE',
    'INVALID_RECORD',
    'INVALID_TOPIC_EXCEPTION',
    'UNKNOWN_TOPIC_OR_PARTITION',
  ]);
});

test('events, the logger, and connecting again', async () => {
  const { events, lines } = await compare(async (run, { logLevel }) => {
    const topic = await run.topic();
    const [events, lines] = [[], []];
    const logCreator = (level) => (entry) => {
      if (entry.log.own)
        lines.push([
          level,
          { ...entry, log: { ...entry.log, timestamp: typeof entry.log.timestamp } },
        ]);
    };
    // In KafkaJS, the end of the old socket can break the new one, and a send is then repeated.
    const producer = run.unconnected({ idempotent: true }, { logLevel: logLevel.WARN, logCreator });
    const note = (event) => events.push([event.type, Object.keys(event), typeof event.id]);
    const remove = producer.on(producer.events.CONNECT, note);
    producer.on(producer.events.DISCONNECT, note);
    for (const value of 'ab') {
      await producer.connect();
      await producer.send({ topic, messages: valued(value) });
      await producer.disconnect();
      remove();
    }
    producer.logger().info('hidden', { own: 1 });
    producer.logger().warn('shown', { own: 2 });
    producer.logger().setLogLevel(logLevel.INFO);
    producer.logger().namespace('Mine').info('shown now', { own: 3 });
    return { names: producer.events, events: [...events], lines, log: await readBack(topic) };
  });
  expect([events.length, lines.length]).toEqual([3, 2]);
});

test('a request is told with the same fields', async () => {
  const told = await compare(async (run) => {
    const topic = await run.topic();
    const producer = await run.producer();
    const requests = [];
    producer.on(producer.events.REQUEST, ({ payload }) => requests.push(payload));
    await producer.send({ topic, messages: valued('a') });
    const payload = await until(() => requests.find(({ apiName }) => apiName === 'Produce'));
    const types = Object.entries(payload).map(([name, value]) => [name, typeof value]);
    const { apiKey, broker, clientId } = payload;
    return { ...Object.fromEntries(types), apiKey, broker, clientId };
  });
  expect(told).toMatchObject({ apiKey: 0, clientId: 'kafkajs', duration: 'number' });
});

describe('transactions', () => {
  test('commit, abort, offsets, and a send beside them', async () => {
    const { log, offsets } = await compare(async (run) => {
      const [topic, input, consumerGroupId] = [await run.topic(), await run.topic(), randomUUID()];
      const producer = await run.producer({
        transactionalId: randomUUID(),
        idempotent: true,
        maxInFlightRequests: 1,
      });
      // KafkaJS gives up on a coordinator that is still loading.
      await committedOffsets(consumerGroupId, input);
      const seen = [];
      for (const [offset, end] of [
        ['41', 'commit'],
        ['42', 'abort'],
      ]) {
        const transaction = await producer.transaction();
        seen.push(await run.outcome(transaction.send({ topic, messages: valued(end) })));
        seen.push(await run.outcome(producer.send({ topic, messages: valued('beside') })));
        await transaction.sendOffsets({
          consumerGroupId,
          topics: [{ topic: input, partitions: [{ partition: 0, offset }] }],
        });
        seen.push(transaction.isActive(), await run.outcome(producer.transaction()));
        await transaction[end]();
        seen.push(transaction.isActive(), await run.outcome(transaction.commit()));
        seen.push(await run.outcome(transaction.send({ topic, messages: valued('late') })));
        await admin.waitForMarkers(topic);
      }
      await (await producer.transaction()).commit();
      let offsets;
      await until(
        () => offsets?.[0] >= 0,
        async () => (offsets = await committedOffsets(consumerGroupId, input)),
      );
      return { seen, offsets, log: await readSettled(topic) };
    });
    expect([texts(log), offsets]).toEqual([['commit', 'beside', 'beside'], [41]]);
  });

  // KafkaJS itself cannot go on from here.
  testIf(!release.isKfake).each(['commit', 'send'])(
    'one can begin after an expiry and a %s',
    async (call) => {
      const run = new Run(ours);
      try {
        const topic = await run.topic();
        const producer = await run.producer({
          transactionalId: randomUUID(),
          transactionTimeout: 5000,
        });
        const expired = await producer.transaction();
        await expired.send({ topic, messages: valued('expired') });
        await admin.waitForMarkers(topic);
        await expect(expired[call]({ topic, messages: valued('late') })).rejects.toThrow();
        await expired.abort().catch(() => {});
        const next = await producer.transaction();
        await next.send({ topic, messages: valued('next') });
        await next.commit();
        expect(texts(await readSettled(topic))).toEqual(['next']);
      } finally {
        await run.end();
      }
    },
  );

  testIf(!release.isKfake)('a fenced producer cannot commit', async () => {
    const { error, log } = await compare(async (run) => {
      const [topic, transactionalId] = [await run.topic(), randomUUID()];
      const begin = async (value) => {
        const transaction = await (await run.producer({ transactionalId })).transaction();
        await transaction.send({ topic, messages: valued(value) });
        return transaction;
      };
      const [fenced, successor] = [await begin('fenced'), await begin('successor')];
      const error = await run.outcome(fenced.commit());
      await successor.commit();
      return { error, log: await readSettled(topic) };
    });
    expect([error.type, texts(log)]).toEqual(['INVALID_PRODUCER_EPOCH', ['successor']]);
  });
});

// The calls' order, their waiting, and how they meet callbacks and awaited sends.
const { once } = require('node:events');
const k = require('rdkafka-shim');
const { startWorker } = require('../support/elsewhere');
const { outcomes } = require('../support/audit');
const { confWith } = require('../support/conf');
const { ID, TOPIC, useTransactionalCluster } = require('../support/mock-transactions');
const { blockUntil, makeProducer } = require('../support/producer');
const calls = require('../support/transactions');

const { abort, begin, beginWith, commit, init, sendOffset, verdict } = calls;

const mock = useTransactionalCluster(2);
const offsetCall = (producer) => sendOffset(producer, 'group', TOPIC, 1);
const CALLS = [init, begin, offsetCall, commit, abort];
const handles = [];

afterEach(() => handles.splice(0).forEach((rk) => k.rd_kafka_destroy(rk)));

// A producer in a transaction, with a report callback of the test's own.
function openWith(onReport, properties = {}) {
  const conf = confWith({
    'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(mock.cluster),
    'transactional.id': ID,
    log_level: 0,
    ...properties,
  });
  if (onReport) k.rd_kafka_conf_set_dr_msg_cb(conf, onReport);
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
  handles.push(rk);
  expect(k.rd_kafka_init_transactions(rk, -1)).toBeNull();
  expect(k.rd_kafka_begin_transaction(rk)).toBeNull();
  const rkt = k.rd_kafka_topic_new(rk, TOPIC, null);
  return {
    rk,
    produce: (value) => k.rd_kafka_produce(rkt, 0, 0, value, -1, null, 0, null),
    send: (value, partition = 0) =>
      k.rd_kafka_produce_async(rkt, partition, 0, value, -1, null, 0, null).then(
        () => 'ok',
        ({ code }) => k.rd_kafka_err2name(code),
      ),
  };
}

function attachTo({ rk }) {
  handles.push(k.rd_kafka_attach(k.rd_kafka_share(rk), null));
  return { rk: handles.at(-1) };
}

describe('order', () => {
  test('without a transactional.id each call is _NOT_CONFIGURED', async () => {
    const producer = makeProducer();
    for (const call of CALLS) expect(await call(producer)).toBe('_NOT_CONFIGURED');
  });

  test('a call out of turn is _STATE, and changes nothing', async () => {
    const producer = mock.producer();
    const expectRefused = async (...refused) => {
      for (const call of refused) expect(await call(producer)).toBe('_STATE');
    };
    await expectRefused(begin, offsetCall, commit, abort);
    expect(await init(producer)).toBe('ok');
    await expectRefused(init, offsetCall, commit, abort);
    beginWith(producer, TOPIC, 'a');
    await expectRefused(init, begin);
    expect(await commit(producer)).toBe('ok');
    await expectRefused(init, offsetCall, commit, abort);
    expect(mock.committed()).toEqual(['a']);
  });

  test('produce is refused outside a transaction', async () => {
    const producer = mock.producer();
    const rkt = k.rd_kafka_topic_new(producer.rk, TOPIC, null);
    for (const steps of [[], [init], [begin, commit], [begin, abort]]) {
      for (const step of steps) expect(await step(producer)).toBe('ok');
      expect(k.rd_kafka_produce(rkt, 0, 0, 'v', -1, null, 0, null)).toBe(-1);
      expect([k.errno(), k.rd_kafka_last_error()]).toEqual([k.ENOEXEC, k.RD_KAFKA_RESP_ERR__STATE]);
    }
  });

  test('one call waits at a time', async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a');
    const first = commit(producer);
    const others = [commit(producer), abort(producer), begin(producer)];

    expect(await Promise.all(others)).toEqual([
      '_PREV_IN_PROGRESS retriable',
      '_CONFLICT',
      '_CONFLICT',
    ]);
    expect(await first).toBe('ok');
  });

  test('a conflict with another thread is retriable', async () => {
    const producer = await mock.readyProducer();
    k.rd_kafka_mock_partition_set_leader(mock.cluster, TOPIC, 0, -1);
    beginWith(producer, TOPIC, 'a');
    const first = commit(producer);
    const worker = startWorker((token, post) => {
      const error = k.rd_kafka_abort_transaction(k.rd_kafka_attach(token, null), 0);
      post([k.rd_kafka_error_name(error), k.rd_kafka_error_is_retriable(error)]);
    }, k.rd_kafka_share(producer.rk));

    expect(await once(worker, 'message')).toEqual([['_CONFLICT', 1]]);
    k.rd_kafka_mock_partition_set_leader(mock.cluster, TOPIC, 0, 1);
    expect(await first).toBe('ok');
  });

  test('another handle cannot swap the transaction under a waiting commit', async () => {
    const producer = await mock.readyProducer();
    const other = attachTo(producer);
    beginWith(producer, TOPIC, 'a');
    const first = commit(producer);
    const others = [commit(other), abort(other), begin(other)];

    expect(await Promise.all(others)).toEqual([
      '_PREV_IN_PROGRESS retriable',
      '_CONFLICT',
      '_CONFLICT',
    ]);
    expect([await first, mock.committed()]).toEqual(['ok', ['a']]);
    expect(begin(other)).toBe('ok');
  });

  test.each([0, 1])(
    'a commit resumed too late, after %i waiting sends, leaves the next transaction alone',
    async (waiting) => {
      const producer = await mock.readyProducer({ 'queue.buffering.max.messages': 1 });
      const other = attachTo(producer);
      k.rd_kafka_mock_broker_set_down(mock.cluster, -1);
      beginWith(producer, TOPIC, 'aborted');
      const withdrawal = new AbortController();
      const rkt = k.rd_kafka_topic_new(producer.rk, TOPIC, null);
      const sends = Array.from({ length: waiting }, () =>
        k.rd_kafka_produce_async(rkt, 0, 0, 'waits', -1, null, 0, null, withdrawal.signal),
      );
      expect(await commit(producer, 0)).toBe('_TIMED_OUT retriable');
      withdrawal.abort();
      await Promise.allSettled(sends);
      const aborted = abort(other);
      k.rd_kafka_mock_broker_set_up(mock.cluster, -1);
      expect(await aborted).toBe('ok');
      expect(begin(other)).toBe('ok');
      k.rd_kafka_poll(producer.rk, 0);
      producer.sendTo(TOPIC, 'later');

      expect([await commit(producer), mock.committed()]).toEqual(['_STATE', []]);
      expect([await commit(other), mock.committed()]).toEqual(['ok', ['later']]);
    },
  );

  test('a handle that ends while its commit waits leaves it to the others', async () => {
    const producer = await mock.readyProducer();
    const other = attachTo(producer);
    beginWith(producer, TOPIC, 'a');
    const first = commit(other);
    k.rd_kafka_destroy(other.rk);

    expect([await first, await commit(producer)]).toEqual(['_DESTROY', 'ok']);
    expect(mock.committed()).toEqual(['a']);
  });
});

describe('waiting', () => {
  test('init, offsets and abort time out, and resume when called again', async () => {
    const producer = mock.producer();
    const expectResumes = async (call) => {
      k.rd_kafka_mock_broker_set_down(mock.cluster, -1);
      expect(await call(producer, 10)).toBe('_TIMED_OUT retriable');
      k.rd_kafka_mock_broker_set_up(mock.cluster, -1);
      expect(await call(producer)).toBe('ok');
    };
    await expectResumes(init);
    expect(begin(producer)).toBe('ok');
    await expectResumes((_, timeout) => sendOffset(producer, 'group', TOPIC, 1, timeout));
    await expectResumes(abort);
  });

  test('a signal ends the wait, not the commit', async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a');
    const controller = new AbortController();
    const waiting = k.rd_kafka_commit_transaction_async(producer.rk, -1, controller.signal);
    controller.abort('enough');

    await expect(waiting).rejects.toBe('enough');
    expect(await commit(producer)).toBe('ok');
    expect(mock.committed()).toEqual(['a']);
  });

  test('destroy settles a call that waits', async () => {
    k.rd_kafka_mock_broker_set_down(mock.cluster, -1);
    const producer = mock.producer();
    const waiting = init(producer);
    k.rd_kafka_destroy(producer.rk);

    expect(await waiting).toBe('_DESTROY');
  });

  test('commit does not linger, and abort purges what does', async () => {
    const producer = await mock.readyProducer({
      'linger.ms': 800_000,
      'transaction.timeout.ms': 900_000,
    });
    beginWith(producer, TOPIC, 'a');
    expect(await commit(producer)).toBe('ok');
    expect(outcomes(producer)).toEqual({ NO_ERROR: 1 });
    beginWith(producer, TOPIC, 'b');
    expect(await abort(producer)).toBe('ok');

    const purged = {
      err: k.RD_KAFKA_RESP_ERR__PURGE_QUEUE,
      partition: 0,
      offset: -1001,
      status: 0,
    };
    expect(producer.messages[1].reports).toMatchObject([purged]);
  });

  test('a purge forces an abort', async () => {
    const producer = await mock.readyProducer({ 'linger.ms': 50_000 });
    beginWith(producer, TOPIC, 'a');
    k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_QUEUE);

    expect(await commit(producer)).toBe('_PURGE_QUEUE abortable');
  });
});

describe('callbacks', () => {
  const blocking = ({ rk }) => verdict(k.rd_kafka_commit_transaction(rk, -1));
  const COMMITS = [
    ['blocking', blocking],
    ['awaited', commit],
  ];

  test.each(COMMITS)(
    'the %s commit can be called again after a callback throws',
    async (_, call) => {
      const reported = [];
      const producer = openWith((_rk, m) => {
        reported.push(String(m.payload));
        if (reported.length === 1) throw new Error('from the callback');
      });
      producer.produce('a');
      producer.produce('b');

      await expect(async () => call(producer)).rejects.toThrow('from the callback');
      expect(await call(producer)).toBe('ok');
      expect([reported, mock.committed()]).toEqual([
        ['a', 'b'],
        ['a', 'b'],
      ]);
    },
  );

  test.each(COMMITS)('the %s commit serves every report, though each yields', async (_, call) => {
    let reports = 0;
    const producer = openWith((rk) => {
      reports++;
      k.rd_kafka_yield(rk);
    });
    for (let i = 0; i < 500; i++) producer.produce(`${i}`);

    expect(await call(producer)).toBe('ok');
    expect(reports).toBe(500);
  });

  test("an answer that a callback's throw held back is not given for the next transaction", () => {
    const producer = openWith(() => {
      throw new Error('from the callback');
    });
    const other = attachTo(producer);
    producer.produce('a');
    expect(verdict(k.rd_kafka_commit_transaction(other.rk, 0))).toBe('_TIMED_OUT retriable');
    const isCommitted = () => mock.committed().length === 1;
    blockUntil(isCommitted);
    // A round trip, so that the commit's reply has come too.
    k.rd_kafka_query_watermark_offsets(other.rk, TOPIC, 0, k.cell(), k.cell(), -1);
    expect(() => blocking(producer)).toThrow('from the callback');
    blocking(other);

    expect(begin(other)).toBe('ok');
    expect(verdict(k.rd_kafka_abort_transaction(other.rk, -1))).toBe('ok');
    expect(blocking(producer)).toBe('_STATE');
  });

  test('commit and abort are refused inside a callback', () => {
    const verdicts = [];
    const producer = openWith((rk) => {
      verdicts.push(blocking({ rk }), verdict(k.rd_kafka_abort_transaction(rk, -1)));
    });
    producer.produce('a');
    k.rd_kafka_flush(producer.rk, -1);

    expect(verdicts).toEqual(['_STATE', '_STATE']);
    expect(blocking(producer)).toBe('ok');
  });

  test('a failure forces an abort though there is no report callback', () => {
    const producer = openWith(null);
    mock.refuse('Produce', 'INVALID_RECORD');
    producer.produce('a');

    expect(blocking(producer)).toBe('INVALID_RECORD abortable');
  });
});

describe('sends that wait for room', () => {
  const VALUES = ['a', 'b', 'c', 'd', 'e'];
  const crowded = () => openWith(null, { 'queue.buffering.max.messages': 1 });

  test('are part of the commit', async () => {
    const producer = crowded();
    const sends = VALUES.map((value) => producer.send(value));

    expect(k.rd_kafka_commit_transaction(producer.rk, -1)).toBeNull();
    expect(mock.committed()).toEqual(VALUES);
    expect(await Promise.all(sends)).toEqual(VALUES.map(() => 'ok'));
  });

  test('are rejected by an abort', async () => {
    const producer = crowded();
    const [, ...waiting] = VALUES.map((value) => producer.send(value));

    expect(await abort(producer)).toBe('ok');
    expect(await Promise.all(waiting)).toEqual(waiting.map(() => '_PURGE_QUEUE'));
  });

  test('do not hold up the commit of a failed transaction', async () => {
    const producer = crowded();
    mock.refuse('Produce', 'INVALID_RECORD');
    const sends = VALUES.map((value) => producer.send(value));

    expect(await commit(producer)).toBe('INVALID_RECORD abortable');
    expect(await Promise.all(sends)).not.toContain('ok');
  });

  test('force an abort if one is refused when its turn comes', async () => {
    const producer = crowded();
    const sends = [producer.send('a'), producer.send('nowhere', 9)];

    expect(await commit(producer)).toBe('_UNKNOWN_PARTITION abortable');
    expect(await Promise.all(sends)).toEqual(['ok', '_UNKNOWN_PARTITION']);
    expect(mock.committed()).toEqual([]);
  });
});

test("an attached handle's messages are part of the owner's transaction", async () => {
  const owner = openWith(null, { 'linger.ms': 50_000 });
  expect(await commit(owner)).toBe('ok');
  const attached = k.rd_kafka_attach(k.rd_kafka_share(owner.rk), null);
  handles.push(attached);
  const rkt = k.rd_kafka_topic_new(attached, TOPIC, null);

  for (const end of [abort, commit]) {
    expect(k.rd_kafka_produce(rkt, 0, 0, 'outside', -1, null, 0, null)).toBe(-1);
    expect(begin(owner)).toBe('ok');
    expect(k.rd_kafka_produce(rkt, 0, 0, 'inside', -1, null, 0, null)).toBe(0);
    expect(await end(owner)).toBe('ok');
  }
  expect(mock.committed()).toEqual(['inside']);
});

describe('offsets', () => {
  const group = k.rd_kafka_consumer_group_metadata_new('group');

  test('a list with no valid offset sends nothing, with a warning', async () => {
    const producer = await mock.readyProducer();
    expect(begin(producer)).toBe('ok');

    expect(await sendOffset(producer, 'group', TOPIC, k.RD_KAFKA_OFFSET_INVALID)).toBe('ok');
    expect(await commit(producer)).toBe('ok');
    expect(mock.requests('TxnOffsetCommit')).toBe(0);
    expect(producer.logs.map(({ text }) => text).join()).toContain('no valid offset');
  });

  test('a plain object is a list, whose invalid offsets are skipped', () => {
    const { rk } = openWith(null);
    const elems = [5, -1, 7n].map((offset, partition) => ({ topic: TOPIC, partition, offset }));

    expect(k.rd_kafka_send_offsets_to_transaction(rk, { cnt: 3, elems }, group, -1)).toBeNull();
    expect(k.rd_kafka_commit_transaction(rk, -1)).toBeNull();
    expect([0, 1, 2].map((p) => mock.native.committedOffset('group', TOPIC, p))).toEqual([
      5, -1, 7,
    ]);
  });

  test.each([
    [{ offset: '5' }, TypeError],
    [{ offset: 2n ** 60n }, RangeError],
    [{ topic: 'x'.repeat(40_000) }, RangeError],
    [{ metadata: 'x'.repeat(40_000) }, RangeError],
  ])('bad element %# throws', (fields, type) => {
    const { rk } = openWith(null);
    const list = { cnt: 1, elems: [{ topic: TOPIC, partition: 0, offset: 1, ...fields }] };

    expect(() => k.rd_kafka_send_offsets_to_transaction(rk, list, group, -1)).toThrow(type);
  });
});

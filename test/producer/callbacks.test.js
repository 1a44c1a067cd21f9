const k = require('rdkafka-shim');
const { blockUntil, makeProducer, textOf } = require('../support/producer');

// Three messages are acknowledged as one batch, and wait for a poll.
function withReports(onReport, properties = {}) {
  const p = makeProducer(
    { 'linger.ms': 100_000, 'batch.num.messages': 3, ...properties },
    { onReport },
  );
  for (const text of 'abc') p.send(text, { opaque: { text } });
  blockUntil(() => k.rd_kafka_outq_len(p.rk) === 4);
  return p;
}

describe('arguments', () => {
  const opaque = { conf: true };

  test('dr_cb has the older ones', () => {
    const dr_cb = jest.fn();
    const p = makeProducer(
      {},
      {
        configure(conf) {
          k.rd_kafka_conf_set_dr_msg_cb(conf, null);
          k.rd_kafka_conf_set_dr_cb(conf, dr_cb);
          k.rd_kafka_conf_set_opaque(conf, opaque);
        },
      },
    );
    const held = Buffer.from('held');
    p.send('é', { opaque: 1 });
    p.send(null, { opaque });
    p.send(held, { flags: 0 });
    p.flush();
    expect(dr_cb.mock.calls).toEqual([
      [p.rk, Buffer.from('é'), 2, 0, opaque, 1],
      [p.rk, null, 0, 0, opaque, opaque],
      [p.rk, held, 4, 0, opaque, undefined],
    ]);
    expect(dr_cb.mock.calls[2][1]).toBe(held);
  });

  test('dr_msg_cb takes the place of dr_cb', () => {
    const [dr_cb, dr_msg_cb] = [jest.fn(), jest.fn()];
    const p = makeProducer(
      {},
      {
        configure(conf) {
          k.rd_kafka_conf_set_dr_msg_cb(conf, dr_msg_cb);
          k.rd_kafka_conf_set_dr_cb(conf, dr_cb);
          k.rd_kafka_conf_set_opaque(conf, opaque);
        },
      },
    );
    p.send('a');
    p.flush();
    const [[rk, message, given]] = dr_msg_cb.mock.calls;
    expect([rk === p.rk, textOf(message), given === opaque]).toEqual([true, 'a', true]);
    expect(dr_cb).not.toHaveBeenCalled();
  });

  test('delivery.report.only.error reports the failures', () => {
    const p = makeProducer({ 'delivery.report.only.error': true });
    p.send('delivered', { opaque: {} });
    p.flush();
    const error = k.RD_KAFKA_RESP_ERR_INVALID_RECORD;
    k.rd_kafka_mock_push_request_errors(p.cluster, k.RD_KAFKAP_Produce, 1, error);
    p.send('failed', { opaque });
    expect(p.flush().map((m) => [textOf(m), m.err, m._private])).toEqual([
      ['failed', error, opaque],
    ]);
  });
});

describe('a callback that throws', () => {
  test.each([k.rd_kafka_poll, k.rd_kafka_flush])('frees its slot, and loses no report', (call) => {
    const p = withReports(
      (m) => {
        throw m._private;
      },
      { 'queue.buffering.max.messages': 3 },
    );
    for (const text of 'abc') {
      expect(() => call(p.rk, 0)).toThrow(expect.objectContaining({ text }));
      expect(p.reports.at(-1)._private.text).toBe(text);
    }
    expect([p.reports.length, k.rd_kafka_outq_len(p.rk)]).toEqual([3, 0]);
    expect([...'defg'].map((text) => p.send(text))).toEqual([0, 0, 0, -1]);
  });

  test('as error_cb, is not given its error again', () => {
    const error_cb = jest.fn(() => {
      throw new Error('from error_cb');
    });
    const { rk } = makeProducer(
      {},
      { configure: (conf) => k.rd_kafka_conf_set_error_cb(conf, error_cb) },
    );
    k.rd_kafka_test_fatal_error(rk, k.RD_KAFKA_RESP_ERR__FAIL, 'a test');
    expect(() => k.rd_kafka_poll(rk, 0)).toThrow('from error_cb');
    expect([k.rd_kafka_poll(rk, 0), error_cb.mock.calls.length]).toEqual([0, 1]);
  });

  test('as log_cb, does not keep destroy from ending the producer', () => {
    const log_cb = () => {
      throw new Error('from log_cb');
    };
    const p = makeProducer(
      { 'linger.ms': 100_000, 'queue.drain.timeout.ms': 0 },
      { configure: (conf) => k.rd_kafka_conf_set_log_cb(conf, log_cb) },
    );
    p.send('a');
    const threads = k.rd_kafka_thread_cnt();
    expect(() => k.rd_kafka_destroy(p.rk)).toThrow('from log_cb');
    expect(k.rd_kafka_thread_cnt()).toBe(threads - 1);
  });
});

describe('inside a report callback', () => {
  test('produce works, and a surrounding flush waits for it', () => {
    const p = withReports((m) => m.offset < 9 && p.send('more'));
    expect(p.flush().map((m) => m.offset)).toEqual([...Array(12).keys()]);
  });

  test('a message holds its room until its own callback returns', () => {
    const results = [];
    const p = withReports((m) => m.offset < 3 && results.push(p.send('more')), {
      'queue.buffering.max.messages': 3,
    });
    p.flush();
    expect(results).toEqual([-1, 0, 0]);
  });

  test('outq_len counts this message and the later ones', () => {
    const lengths = [];
    withReports((_, rk) => lengths.push(k.rd_kafka_outq_len(rk))).flush();
    expect(lengths).toEqual([3, 2, 1]);
  });

  test('poll gives 0 and flush gives _STATE, at once', () => {
    const results = [];
    const p = withReports((_, rk) =>
      results.push([k.rd_kafka_poll(rk, -1), k.rd_kafka_flush(rk, -1), p.reports.length]),
    );
    p.flush();
    expect(results).toEqual([1, 2, 3].map((count) => [0, k.RD_KAFKA_RESP_ERR__STATE, count]));
  });

  test('purge fails the later messages only', () => {
    const p = withReports((_, rk) => k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE));
    p.send('d');
    k.rd_kafka_poll(p.rk, 0);
    expect(p.flush().map((m) => m.err)).toEqual([0, 0, 0, k.RD_KAFKA_RESP_ERR__PURGE_QUEUE]);
  });

  test.each([
    [k.rd_kafka_poll, 1],
    [k.rd_kafka_flush, k.RD_KAFKA_RESP_ERR__DESTROY],
  ])('destroy takes effect when the callback returns', (call, result) => {
    let length;
    const p = withReports((_, rk) => {
      k.rd_kafka_destroy(rk);
      length = k.rd_kafka_outq_len(rk);
    });
    expect([call(p.rk, -1), length, p.reports.length]).toEqual([result, 3, 1]);
    expect(() => k.rd_kafka_poll(p.rk, 0)).toThrow('destroyed');
  });

  test('destroy takes effect even if the callback then throws', () => {
    const p = withReports((_, rk) => {
      k.rd_kafka_destroy(rk);
      throw new Error('after destroy');
    });
    expect(() => k.rd_kafka_poll(p.rk, 0)).toThrow('after destroy');
    expect(() => k.rd_kafka_poll(p.rk, 0)).toThrow('destroyed');
  });

  test('another producer can be used and flushed', () => {
    const other = makeProducer();
    withReports((m) => {
      other.send(m.payload);
      other.flush();
    }).flush();
    expect(other.stored()).toEqual([...'abc']);
  });
});

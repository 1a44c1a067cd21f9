// A directory for one test's spool, and a mock cluster that outlasts its producers.
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');
const { mockCluster } = require('../facades/fixture');
const { runProcess } = require('../support/elsewhere');
const { makeProducer } = require('../support/producer');

const folder = fs.mkdtempSync(path.join(tmpdir(), 'spool-'));
afterAll(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
let made = 0;

/** A producer with these properties reaches no broker. */
const OFFLINE = { 'bootstrap.servers': '' };

function makeSpool(defaults = {}, clusterOptions = {}) {
  const mock = mockCluster(clusterOptions);
  const directory = path.join(folder, String(made++), 'spool');
  const conf = {
    'bootstrap.servers': mock.address,
    'queue.spool.directory': directory,
    ...defaults,
  };
  const files = (extension = '') =>
    fs
      .readdirSync(directory)
      .filter((name) => name.endsWith(extension))
      .sort()
      .map((name) => path.join(directory, name));
  const open = (properties, options) => makeProducer({ ...conf, ...properties }, options);
  return {
    mock,
    directory,
    conf,
    files,
    open,
    bytes: () =>
      files().reduce(
        (sum, file) => sum + (fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0),
        0,
      ),
    snapshot: () => files().map((file) => [file, fs.readFileSync(file)]),
    /** Leaves these values in the spool, as a producer that was destroyed does. */
    leave(values, properties) {
      const p = open({ ...OFFLINE, ...properties });
      for (const value of values) expect(p.send(value)).toBe(0);
      k.rd_kafka_destroy(p.rk);
      return p;
    },
    /** The same, as one that was killed does. */
    async leaveByKill(values) {
      const { stderr } = await runProcess(
        ({ properties, values }) => {
          const p = makeProducer(properties);
          for (const value of values) p.send(value);
          process.kill(process.pid, 'SIGKILL');
        },
        // Without a sync, the progress does not count the messages, however slow the machine.
        { properties: { ...conf, ...OFFLINE, 'queue.spool.sync.ms': 600_000 }, values },
      );
      expect(stderr).toBe('');
    },
    /** Has a new producer send what is there, and gives that producer, destroyed. */
    drain(properties, options) {
      const p = open(properties, options);
      p.flush();
      k.rd_kafka_destroy(p.rk);
      return p;
    },
  };
}

const logOf = ({ logs }) => logs.map(({ text }) => text).join('\n');

module.exports = { logOf, makeSpool, OFFLINE };

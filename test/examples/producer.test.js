const { spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { OFFLINE_ENV } = require('../support/offline');
const { SANITIZER_ENV } = require('../support/sanitizer');

const example = join(__dirname, '../../out/examples/producer.js');
const run = (args, options) =>
  spawnSync(process.execPath, [example, ...args], { encoding: 'utf8', ...options });

let folder, rk, cluster, brokers;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'example-'));
  const conf = k.rd_kafka_conf_new();
  k.rd_kafka_conf_set_log_cb(conf, null);
  rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
  cluster = k.rd_kafka_mock_cluster_new(rk, 1);
  k.rd_kafka_mock_topic_create(cluster, 'lines', 1, 1);
  brokers = k.rd_kafka_mock_cluster_bootstraps(cluster);
});

afterEach(() => {
  k.rd_kafka_destroy(rk);
  rmSync(folder, { recursive: true });
});

const logged = () =>
  k.rd_kafka_mock_records(cluster, 'lines', 0).map(({ payload }) => payload.toString('latin1'));

test('without arguments it prints a report for each message on the embedded cluster', () => {
  const { status, stdout } = run([]);
  expect(stdout.match(/^% Message \d delivered/gm)).toHaveLength(3);
  expect(status).toBe(0);
});

test("it sends a file's lines as bytes, whatever ends them", () => {
  writeFileSync(join(folder, 'in.txt'), 'one\r\n\r\ncaf\xe9\n\nlast', 'latin1');
  const { status } = run([brokers, 'lines', 'in.txt'], {
    env: { ...SANITIZER_ENV, ...OFFLINE_ENV, INIT_CWD: folder },
  });
  expect(logged()).toEqual(['one', 'caf\xe9', 'last']);
  expect(status).toBe(0);
});

test('without a file it reads standard input', () => {
  expect(run([brokers, 'lines'], { input: 'a\nb\n' }).status).toBe(0);
  expect(logged()).toEqual(['a', 'b']);
});

test('a missing file is named', () => {
  const { status, stderr } = run([brokers, 'lines', join(folder, 'absent.txt')]);
  expect(stderr).toMatch(/Cannot read .*absent\.txt: ENOENT/);
  expect(status).toBe(1);
});

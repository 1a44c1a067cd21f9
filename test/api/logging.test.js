const { execFileSync, spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { topicConfWith } = require('../support/conf');
const { makeProducer } = require('../support/producer');
const { preloading } = require('../support/sanitizer');

const BAD_BROKER = 'nonsense://host';

function runNode(script, env = {}) {
  const source = `const k = require('rdkafka-shim'); ${script}`;
  const options = { cwd: __dirname, encoding: 'utf8', env: { ...process.env, ...env } };
  return spawnSync(process.execPath, ['-e', source], options);
}

test('set_logger replaces the log callback, and null silences it', () => {
  const { rk, logs } = makeProducer();
  const lines = [];
  k.rd_kafka_set_logger(rk, (own, level, fac) => lines.push([own, level, fac]));
  k.rd_kafka_brokers_add(rk, BAD_BROKER);
  k.rd_kafka_poll(rk, 0);
  k.rd_kafka_set_logger(rk, null);
  k.rd_kafka_brokers_add(rk, BAD_BROKER);
  k.rd_kafka_destroy(rk);
  expect(lines).toEqual([[rk, 4, 'BROKER']]);
  expect(logs).toEqual([]);
});

test('set_logger takes over from standard error', () => {
  const { stdout, stderr } = runNode(`
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, null, null);
    k.rd_kafka_set_logger(rk, (rk, level, fac) => console.log(fac));
    k.rd_kafka_brokers_add(rk, '${BAD_BROKER}');
    k.rd_kafka_destroy(rk);`);
  expect(stdout).toBe('BROKER\n');
  expect(stderr).not.toContain('nonsense');
});

// A preloaded library stands in for the system log, so nothing reaches the real one.
const SYSLOG_TO_STDOUT = `
  #include <stdarg.h>
  #include <stdio.h>
  #define PRINT va_list v; va_start(v, f); printf("<%d>", level); vprintf(f, v); fflush(stdout)
  void syslog(int level, const char *f, ...) { PRINT; }
  void __syslog_chk(int level, int flag, const char *f, ...) { PRINT; }`;

(process.platform === 'linux' ? test : test.skip)('log_syslog passes its text on as text', () => {
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-syslog-'));
  try {
    const [source, library] = ['syslog.c', 'syslog.so'].map((file) => join(folder, file));
    writeFileSync(source, SYSLOG_TO_STDOUT);
    execFileSync('cc', ['-shared', '-fPIC', source, '-o', library]);
    const script = `k.rd_kafka_log_syslog(null, 4, 'FAC', '100%s %n')`;
    expect(runNode(script, preloading(library)).stdout).toBe('<4>FAC: : 100%s %n');
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('a message comparator is accepted with a warning', () => {
  const { rk, logs } = makeProducer();
  const tconf = topicConfWith({});
  k.rd_kafka_topic_conf_set_msg_order_cmp(tconf, () => 0);
  expect(k.rd_kafka_topic_new(rk, 'ordered', tconf)).not.toBeNull();
  k.rd_kafka_poll(rk, 0);
  expect(logs.map(({ text }) => text)).toEqual([expect.stringMatching(/msg_order_cmp.*no effect/)]);
});

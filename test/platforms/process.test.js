// Runs on the platform's own Node: how a process that holds the binary starts and ends.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');
const { binaryPath } = require('../../out/scripts/release/platforms');
const { runProcess, startWorker } = require('../support/elsewhere');
const { RUN_MS } = require('../support/patience');
const { makeProducer } = require('../support/producer');
const { edition, isFirst, through } = require('./support/facts');

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
// Under qemu, a process takes seconds to start.
const EXITS = through === 'qemu' ? 8 : isFirst ? 200 : 24;

// The IO, compression and mock cluster's threads are at work, and in some rounds a worker too.
async function endUnderLoad({ codec, throws, withWorker }) {
  makeProducer({ 'bootstrap.servers': '', 'client.id': 'stranded' }).send('a');
  const busy = makeProducer({ 'compression.codec': codec, 'linger.ms': 0 }, { partitions: 8 });
  if (withWorker) {
    const work = (token, post) => {
      const rkt = k.rd_kafka_topic_new(k.rd_kafka_attach(token, null), 'events', null);
      post();
      for (;;) k.rd_kafka_produce(rkt, -1, k.RD_KAFKA_MSG_F_BLOCK, 'a', -1, null, 0, null);
    };
    await require('node:events').once(startWorker(work, k.rd_kafka_share(busy.rk)), 'message');
  }
  while (busy.reports.length === 0) {
    busy.send(Buffer.alloc(10_000));
    k.rd_kafka_poll(busy.rk, 0);
  }
  for (let i = 0; i < 100; i++) busy.send(Buffer.alloc(100_000));
  if (throws) throw new Error('uncaught');
  process.exit(7);
}

test(
  `${EXITS} exits under load all end, and warn of what is undelivered`,
  async () => {
    for (let round = 0; round < EXITS; round++) {
      const way = {
        codec: CODECS[round % 4],
        throws: round % 3 === 1,
        withWorker: round % 5 === 2,
      };
      const { status, stderr } = await runProcess(endUnderLoad, way);
      expect({ round, status, stderr }).toEqual({
        round,
        status: way.throws ? 1 : 7,
        stderr: expect.stringMatching(/stranded#producer-1\| .*terminating with 1 message/),
      });
    }
  },
  EXITS * RUN_MS,
);

// Elsewhere a binary does not name the program that it takes functions from.
const onWindows = process.platform === 'win32' ? test : test.skip;

onWindows('a renamed node.exe produces', () => {
  const folder = fs.mkdtempSync(path.join(tmpdir(), 'renamed-'));
  try {
    const renamed = path.join(folder, 'service.exe');
    fs.copyFileSync(process.execPath, renamed);
    const app = require.resolve('../package/app');
    const { stdout, stderr } = spawnSync(renamed, [app], { encoding: 'utf8', timeout: RUN_MS });
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toMatchObject({ offset: 0 });
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
});

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux("the binary that is loaded is the one for this Node's C library", () => {
  const { header, sharedObjects } = process.report.getReport();
  const libc = header.glibcVersionRuntime ? 'glibc' : 'musl';
  expect(sharedObjects.filter((file) => /rdkafka.shim[.\w]*\.node$/.test(file))).toEqual([
    path.resolve(binaryPath({ os: 'linux', arch: process.arch, libc }, edition)),
  ]);
  if (through?.startsWith('glibc')) expect(`glibc ${header.glibcVersionRuntime}`).toBe(through);
});

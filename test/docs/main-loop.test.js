const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { RUN_MS } = require('../support/patience');

const ROOT = path.join(__dirname, '../..');
const guide = fs.readFileSync(path.join(ROOT, 'docs/porting.md'), 'utf8');
const [, LOOP] = /## Signals and the main loop.*?```ts\r?\n(.*?)```/s.exec(guide);

test.each([100, 0])("the guide's loop ends on Ctrl-C, polling for %i ms", async (timeout) => {
  const produce = "if (sent++ === 0) console.log('running'); send('v');";
  const program = `
    const k = require('rdkafka-shim');
    const { rk, send, reports } = require('./test/support/producer').makeProducer({
      'queue.buffering.max.messages': 0,
    });
    let sent = 0;
    (async () => {
      ${LOOP.replace('// produce', produce).replace('rk, 100)', `rk, ${timeout})`)}
      await k.rd_kafka_flush_async(rk, -1);
      process.exitCode = reports.filter(({ err }) => !err).length === sent ? 0 : 1;
    })();`;
  const options = { cwd: ROOT, timeout: RUN_MS, killSignal: 'SIGKILL' };
  const child = spawn(process.execPath, ['-e', program], options);
  child.stdout.once('data', () => child.kill('SIGINT'));
  expect(await once(child, 'close')).toEqual([0, null]);
});

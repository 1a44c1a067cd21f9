// Kills a series of producers on one spool at random moments, and judges what reached the log.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { noise } = require('./noise');
const { RUN_MS } = require('./patience');

const BREACHES_MAX = 10;
const isWindows = process.platform === 'win32';

/**
 * Works in `folder`, and ends with a producer that drains the spool. Gives how many messages each
 * round had accepted. `node` may be a launcher, and `root` the package that it must load.
 */
async function killRepeatedly({
  kills,
  folder,
  brokers,
  topic,
  lifeMsMax = 150,
  node = process.execPath,
  root = path.join(__dirname, '../..'),
}) {
  const start = (...round) => {
    const args = [path.join(root, 'test/support/spool-victim.js'), brokers, topic, ...round];
    const env = { ...process.env, TMPDIR: folder };
    // In a group of its own, so that a launcher's child is killed with it.
    const child = spawn(node, args, {
      cwd: folder,
      env,
      detached: !isWindows,
      stdio: ['ignore', 'ignore', 'inherit'],
      timeout: 4 * RUN_MS,
    });
    return [child, once(child, 'exit')];
  };
  const accepted = [];
  for (const [round, luck] of noise(kills, 1).entries()) {
    const [child, ended] = start(String(round));
    const counter = path.join(folder, `accepted-${round}`);
    while (!fs.existsSync(counter) && child.exitCode === null && child.signalCode === null)
      await sleep(1);
    await sleep((luck / 256) * lifeMsMax);
    if (child.exitCode !== null) throw new Error(`Round ${round} ended by itself`);
    process.kill(isWindows ? child.pid : -child.pid, 'SIGKILL');
    await ended;
    accepted.push(counter);
  }
  const [status] = await start()[1];
  if (status !== 0) throw new Error('The spool was not drained');
  return accepted.map((counter) => Number(fs.readFileSync(counter, 'utf8')));
}

/** The first few breaches. `partitions` has each partition's values, in the log's order. */
function auditKills(accepted, partitions) {
  const breaches = accepted.some((count) => count > 0) ? [] : ['nothing was accepted'];
  const seen = new Set();
  for (const values of partitions) {
    let last = -1;
    for (const value of values) {
      const [round, number] = value.split(' ').map(Number);
      // The call in which a producer died may have stored its message.
      if (!(number <= accepted[round])) breaches.push(`${value} was never produced`);
      if (seen.has(value)) breaches.push(`${value} is doubled`);
      else if (round * 1e6 + number < last) breaches.push(`${value} is out of order`);
      seen.add(value);
      last = round * 1e6 + number;
    }
  }
  for (const [round, count] of accepted.entries()) {
    for (let number = 0; number < count; number++) {
      if (!seen.has(`${round} ${number}`)) breaches.push(`${round} ${number} is lost`);
    }
  }
  return breaches.slice(0, BREACHES_MAX);
}

module.exports = { auditKills, killRepeatedly };

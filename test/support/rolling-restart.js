// Restarts four `node:cluster` workers that share a spool's directory, on real Kafka.
const nodeCluster = require('node:cluster');
const { once } = require('node:events');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { createTopic, readBack } = require('./kafka');

const WORKERS = 4;
const CUT_EVERY_REQUESTS = 23;
/** Long enough for a neighbour to adopt the part of a worker that has ended. */
const ADOPTION_MS = 2500;

class Service {
  folder = fs.mkdtempSync(path.join(tmpdir(), 'rolling-'));
  workers = [];
  started = 0;

  constructor(brokers, topic) {
    this.topic = topic;
    this.properties = {
      'bootstrap.servers': brokers,
      'queue.spool.directory': path.join(this.folder, 'spool'),
      'queue.spool.max.producers': WORKERS,
      'reconnect.backoff.max.ms': 500,
      log_level: 0,
    };
    nodeCluster.setupPrimary({ exec: require.resolve('./cluster-worker'), args: [], execArgv: [] });
  }

  async start() {
    const { topic, properties } = this;
    const name = this.started++;
    const WORKER = JSON.stringify({ name, topic, properties, countPath: this.#countPath(name) });
    const worker = nodeCluster.fork({ WORKER });
    worker.ended = once(worker, 'exit');
    this.workers.push(worker);
    const [first] = await Promise.race([once(worker, 'message'), worker.ended]);
    expect(first).toBe('started');
  }

  async endOldest(isKilled) {
    const worker = this.workers.shift();
    expect(worker.isDead()).toBe(false);
    if (isKilled) worker.process.kill('SIGKILL');
    else worker.send('exit');
    await worker.ended;
  }

  async pause() {
    for (const worker of this.workers) worker.send('pause');
    await Promise.all(this.workers.map((worker) => once(worker, 'message')));
  }

  /** For each worker that ever ran, how many messages are known to have been accepted. */
  accepted() {
    const countOf = (_, name) => Number(fs.readFileSync(this.#countPath(name), 'utf8'));
    return Array.from({ length: this.started }, countOf);
  }

  async stop() {
    for (const worker of this.workers) worker.process.kill('SIGKILL');
    await Promise.all(this.workers.map(({ ended }) => ended));
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  #countPath(name) {
    return path.join(this.folder, `count-${name}`);
  }
}

// Gives the numbers that each worker has in the log, and the records that are repeats or late.
function audit(records, workerCount) {
  const numbers = Array.from({ length: workerCount }, () => new Set());
  const latest = new Map();
  const misplaced = [];
  for (const { key, value } of records) {
    const [name, number] = String(value).split(' ').map(Number);
    if (number <= (latest.get(`${name} ${key}`) ?? -1)) misplaced.push(String(value));
    latest.set(`${name} ${key}`, number);
    numbers[name].add(number);
  }
  return { numbers, misplaced };
}

/** Each round replaces every worker, and half of them in an outage. */
async function expectRollingRestartIsHarmless({ cluster, proxy }, rounds) {
  const topic = await createTopic({ cluster, partitions: 3, replicas: 3 });
  const service = new Service(proxy.brokers, topic);
  let [requests, isOutage] = [0, false];
  proxy.decide = ({ apiKey }) => {
    if (isOutage) return 'lose request';
    const isCut = apiKey === k.RD_KAFKAP_Produce && ++requests % CUT_EVERY_REQUESTS === 0;
    return isCut ? 'lose reply' : undefined;
  };
  try {
    await Promise.all(Array.from({ length: WORKERS }, () => service.start()));
    await waitUntil('the workers are sending', () => requests > CUT_EVERY_REQUESTS);
    for (let step = 0; step < rounds * WORKERS; step++) {
      isOutage = step % WORKERS >= WORKERS / 2;
      await sleep(200);
      await service.endOldest(step % 3 !== 1);
      if (step % 3 === 2) await sleep(ADOPTION_MS);
      await service.start();
    }
    // No worker takes the place of these two, so only their neighbours can send what they leave.
    await service.endOldest(true);
    await service.endOldest(false);
    isOutage = false;
    await service.pause();

    const accepted = service.accepted();
    let found;
    await waitUntil('every accepted message is in the log', async () => {
      found = audit(await readBack(topic, { cluster }), accepted.length);
      const isWhole = (count, name) =>
        Array.from({ length: count }).every((_, number) => found.numbers[name].has(number));
      return accepted.every(isWhole);
    });
    expect(found.misplaced).toEqual([]);
    return `${service.started} workers, ${accepted.reduce((sum, count) => sum + count)} messages`;
  } finally {
    await service.stop();
  }
}

module.exports = { expectRollingRestartIsHarmless };

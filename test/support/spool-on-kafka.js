// The kill test on real Kafka, behind a proxy that drops replies.
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');
const { createTopic, readBack } = require('./kafka');
const { auditKills, killRepeatedly } = require('./spool-kills');

const PARTITIONS = 3;
const CUT_EVERY_REQUESTS = 23;

/** `options` go to `killRepeatedly`. */
async function expectKillsAreHarmless({ cluster, proxy }, options) {
  const topic = await createTopic({ cluster, partitions: PARTITIONS, replicas: 3 });
  const folder = fs.mkdtempSync(path.join(tmpdir(), 'kills-'));
  const lostBefore = proxy.repliesLost;
  let requests = 0;
  // An emulated run makes only a few requests, so each is cut until a reply has been lost.
  const isCut = () => ++requests % CUT_EVERY_REQUESTS === 0 || proxy.repliesLost === lostBefore;
  proxy.decide = ({ apiKey }) =>
    apiKey === k.RD_KAFKAP_Produce && isCut() ? 'lose reply' : undefined;
  try {
    const accepted = await killRepeatedly({ folder, brokers: proxy.brokers, topic, ...options });
    const partitions = Array.from({ length: PARTITIONS }, () => []);
    for (const { partition, value } of await readBack(topic, { cluster }))
      partitions[partition].push(String(value));
    expect(auditKills(accepted, partitions)).toEqual([]);
    expect(proxy.repliesLost).toBeGreaterThan(lostBefore);
    return `${options.kills} kills, ${partitions.flat().length} messages, ${proxy.repliesLost - lostBefore} replies lost`;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

module.exports = { expectKillsAreHarmless };

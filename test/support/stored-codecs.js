// A topic keeps its batches as they came, so a real broker's file shows their codecs.
const { readFileSync } = require('node:fs');
const path = require('node:path');

/** In the order of their numbers in a batch's attributes. */
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

/** The codecs in partition 0 of a topic. */
function storedCodecs(dataFolder, topic) {
  const log = readFileSync(path.join(dataFolder, `${topic}-0`, `${'0'.repeat(20)}.log`));
  const codecs = new Set();
  for (let at = 0; at < log.length; at += 12 + log.readInt32BE(at + 8)) {
    codecs.add(CODECS[log.readInt16BE(at + 21) & 7]);
  }
  return [...codecs];
}

module.exports = { CODECS, storedCodecs };

const { createHash } = require('node:crypto');

/** Bytes that do not compress, the same for the same seed. */
function noise(size, seed) {
  return createHash('shake128', { outputLength: size }).update(String(seed)).digest();
}

module.exports = { noise };

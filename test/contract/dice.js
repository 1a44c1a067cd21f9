// Seeded choices that are the same on every platform.

// Bound once, as a global is slow to look up under Jest.
const { imul } = Math;

/** Scrambles two 32-bit numbers into one. */
function hash(first, second) {
  let bits = imul(first ^ 0x2545f491, 0x9e3779b1) + second;
  for (const factor of [0x85ebca6b, 0xc2b2ae35]) bits = imul(bits ^ (bits >>> 15), factor);
  return (bits ^ (bits >>> 16)) >>> 0;
}

class Dice {
  #rolls = 0;

  constructor(seed) {
    this.seed = seed;
  }

  below(bound) {
    return hash(this.seed, this.#rolls++) % bound;
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }
}

module.exports = { Dice, hash };

// Keys in hex, and where kafka-python 2.0.2 and 2.2.15 put each among 13 partitions:
//   DefaultPartitioner()(bytes.fromhex(key), list(range(13)), list(range(13)))
const PARTITIONS = 13;
const PLACEMENTS = {
  '': 11,
  61: 5,
  6162: 10,
  616263: 12,
  61626364: 11,
  '6772c3b6c39f65f09f9880': 0,
  44: 5,
  2082: 7,
  '3cfde6': 11,
  f1c26b30: 0,
  f90ec7dd01: 5,
  e4887534a20f: 4,
  '0b0d04c36ed80e': 4,
  '71e0fd77b07670eb': 11,
  '940bd5335f973daad8': 7,
  '619b91ffc911f57cced4': 1,
  '58bbbf2ce03753c9bdfa0f': 6,
  f0169dc9575674066676cfb0: 7,
};

module.exports = { PARTITIONS, PLACEMENTS };

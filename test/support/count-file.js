// A count that outlives a process which is killed.
const { openSync, writeSync } = require('node:fs');

/** Gives a function that stores a count in the file. The count may only grow. */
function openCountFile(path) {
  const file = openSync(path, 'w');
  return (count) => {
    // As bytes, since Deno ignores the position that is given with a string.
    const digits = Buffer.from(String(count));
    writeSync(file, digits, 0, digits.length, 0);
  };
}

module.exports = { openCountFile };

// The porting guide is the one list of what may differ or be missing, so the tests read it.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const guide = readFileSync(join(__dirname, '../../../docs/porting.md'), 'utf8');

/** The cells of each row in the tables of a second-level section, without the headings. */
function tableOf(heading) {
  const section = guide.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  const rows = section.replace(/^\|.*\n\| -.*\n/gm, '').match(/^\|.*/gm);
  return rows.map((row) =>
    row
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

module.exports = { tableOf };

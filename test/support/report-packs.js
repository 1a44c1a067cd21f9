// Shows whether delivered messages are copied to JavaScript for their reports.
const { ReportBatch } = require('../../dist/internals');

/** Until `stop`, `seen` gets whether each delivered batch came with its contents. */
function watchContents(onBatch = () => {}) {
  const seen = [];
  const { unpack } = ReportBatch;
  ReportBatch.unpack = (...args) => {
    const batches = unpack(...args);
    for (const { hasContents } of batches.filter(({ hasOffsets }) => hasOffsets)) {
      seen.push(hasContents);
      onBatch(hasContents);
    }
    return batches;
  };
  return { seen, stop: () => (ReportBatch.unpack = unpack) };
}

module.exports = { watchContents };

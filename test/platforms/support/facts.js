// What scripts/platforms/steps.ts says of the binary under test, and of the Node that runs it.
const facts = process.env.PLATFORM_TEST_FACTS;
if (!facts) throw new Error('Run this test with `npm run test:platforms`');

module.exports = JSON.parse(facts);

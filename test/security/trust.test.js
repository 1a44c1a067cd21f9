// test/package/runtimes.test.js has the cases that need a newer Node.
const { makeCertificates } = require('../support/certificates');
const { trustCases, whoTrusts } = require('../support/trust');
const { gatewayWith } = require('./fixture');

const pki = makeCertificates();
afterAll(pki.remove);

const cases = trustCases(pki.ca.certificateFile).filter(([, , major]) => major === 20);

test.each(cases)('with %s, both Node and a producer trust the CA: %s', async (...row) => {
  const [, isTrusted, , launch] = row;
  const { cert, key } = pki.broker;
  const { address } = await gatewayWith({ tls: { cert, key } });
  expect(await whoTrusts(address, launch)).toEqual({ node: isTrusted, producer: isTrusted });
});

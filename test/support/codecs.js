// A build may lack codecs. Set-up names them, and their tests are skipped, except in CI.
const { confWith, readBack } = require('./conf');

const built = ['none', ...readBack(confWith(), 'builtin.features').split(',')];

/** Whether tests may use this codec. */
function hasCodec(codec) {
  return built.includes(codec) || Boolean(process.env.RDKAFKA_SHIM_REQUIRE_CODECS);
}

/** `test`, or `test.skip` without the codec. */
function testWithCodec(codec) {
  return hasCodec(codec) ? test : test.skip;
}

module.exports = { hasCodec, testWithCodec };

// Shows the leases of the producers that a test makes.
const { addon, clientOf } = require('../../dist/internals');

// Fields of `RingControl`.
const [TAIL, WRITTEN, IS_STEADY] = [0, 1, 5];

/** Call at the top of a test file. */
function spyOnRings() {
  const controls = new Map();
  beforeEach(() => {
    const { create } = addon;
    jest.spyOn(addon, 'create').mockImplementation((settings, options, ...rest) => {
      const port = create(settings, options, ...rest);
      controls.set(port, options.ringControl);
      return port;
    });
  });
  afterEach(() => jest.restoreAllMocks());

  // By the handle too, so that a ring can still be read once its handle is destroyed.
  const read = (rk, field) => {
    if (!controls.has(rk)) controls.set(rk, controls.get(clientOf('test', rk).port));
    return controls.get(rk)[field];
  };
  const isLeased = (rk) => read(rk, TAIL) !== 0;
  return {
    isLeased,
    isSteady: (rk) => isLeased(rk) && read(rk, IS_STEADY) !== 0,
    /** How many messages the last lease has taken. */
    written: (rk) => read(rk, WRITTEN),
  };
}

module.exports = { spyOnRings };

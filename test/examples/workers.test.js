const { hostCluster, startExample } = require('../support/example');
const { textOf } = require('../support/producer');

const WORKERS = [0, 1, 2, 3];
const NUMBERS = Array.from({ length: 5000 }, (_, number) => `${number}`);

test('without arguments every worker delivers on the embedded cluster', async () => {
  const stdout = WORKERS.map((worker) => `% Worker ${worker}: 5000 of 5000 delivered\n`).join('');
  expect(await startExample('workers').ended).toEqual({ status: 0, stdout, stderr: '' });
});

test("each worker's messages are stored once, in order", async () => {
  const { args, records } = hostCluster();
  expect((await startExample('workers', args).ended).status).toBe(0);
  const log = records();
  for (const worker of WORKERS) {
    expect(log.filter(({ key }) => `${key}` === `worker ${worker}`).map(textOf)).toEqual(NUMBERS);
  }
});

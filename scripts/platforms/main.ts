// npm run test:platforms: tests the tarballs that `npm run release` made, on each platform.
import { parseArgs } from 'node:util';
import { chooseEditions, choosePlatforms } from '../release/platforms';
import { STEP_OPTIONS, testTargets } from './run';
import { runtimesOf } from './runtimes';

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { ...STEP_OPTIONS, edition: { type: 'string' }, node: { type: 'string' } },
    allowPositionals: true,
  });
  const targets = chooseEditions(values.edition).flatMap((edition) =>
    choosePlatforms(positionals).map((platform) => ({
      title: `${platform.name}, ${edition}`,
      platform,
      edition,
      runtimes: runtimesOf(platform).filter(
        ({ major }) => values.node === undefined || String(major) === values.node,
      ),
    })),
  );
  await testTargets(targets, values);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

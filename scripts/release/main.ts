// npm run release -- [--edition NAME] [PLATFORM...]: builds every platform's binary, or those named,
// into a tarball for each edition.
import { relative } from 'node:path';
import { parseArgs } from 'node:util';
import { buildBinary } from './binary';
import { chooseEditions, choosePlatforms, type Platform } from './platforms';
import { pack, tarballOf } from './tarball';

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { edition: { type: 'string' } },
    allowPositionals: true,
  });
  const platforms = choosePlatforms(positionals);
  const names = platforms.map(({ name }) => name).join(', ');
  for (const edition of chooseEditions(values.edition)) {
    const binaries = new Map<Platform, string>();
    for (const platform of platforms) binaries.set(platform, await buildBinary(platform, edition));
    const megabytes = (pack(binaries, edition) / 1e6).toFixed(1);
    console.log(`Made ${relative('.', tarballOf(edition))} (${megabytes} MB) for ${names}`);
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

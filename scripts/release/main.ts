// npm run release -- [PLATFORM...]: builds every platform's binary, or those named, into one tarball.
import { relative } from 'node:path';
import { buildBinary } from './binary';
import { choosePlatforms, type Platform } from './platforms';
import { pack, TARBALL } from './tarball';

async function main(): Promise<void> {
  const binaries = new Map<Platform, string>();
  for (const platform of choosePlatforms(process.argv.slice(2))) {
    binaries.set(platform, await buildBinary(platform));
  }
  const megabytes = (pack(binaries) / 1e6).toFixed(1);
  const names = Array.from(binaries.keys(), ({ name }) => name).join(', ');
  console.log(`Made ${relative('.', TARBALL)} (${megabytes} MB) for ${names}`);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

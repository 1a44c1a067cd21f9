// npm run test:platforms: tests the tarballs that `npm run release` made, on each platform.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import {
  binaryPath,
  chooseEditions,
  choosePlatforms,
  type Edition,
  type Platform,
} from '../release/platforms';
import { tarballOf } from '../release/tarball';
import { installForTests } from './install';
import { type Runtime, runtimesOf } from './runtimes';
import { type Installation, STEPS } from './steps';

function parseOptions() {
  const { values, positionals } = parseArgs({
    options: {
      step: { type: 'string', multiple: true, default: Object.keys(STEPS) },
      edition: { type: 'string' },
      node: { type: 'string' },
      jest: { type: 'string', multiple: true, default: [] },
    },
    allowPositionals: true,
  });
  const unknown = values.step.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown)
    throw new Error(`There is no step ${unknown}. Choose from ${Object.keys(STEPS).join(', ')}`);
  return {
    ...values,
    editions: chooseEditions(values.edition),
    platforms: choosePlatforms(positionals),
  };
}

function expectPacked(platforms: Platform[], edition: Edition): void {
  const tarball = tarballOf(edition);
  // Some builds of tar take a Windows drive for a host, so the path is kept from it.
  const options = { cwd: dirname(tarball), encoding: 'utf8' } as const;
  const listing = existsSync(tarball)
    ? execFileSync('tar', ['-tf', basename(tarball)], options)
    : '';
  const absent = platforms.find((platform) => !listing.includes(binaryPath(platform, edition)));
  if (absent)
    throw new Error(`No binary for ${absent.name} is in ${tarball}: run \`npm run release\``);
}

async function install(
  runtimes: Runtime[],
  folder: string,
  edition: Edition,
): Promise<Installation[]> {
  const installations: Installation[] = [];
  let root: string | undefined;
  for (const runtime of runtimes) {
    const node = await runtime.install();
    root ??= installForTests(folder, node, tarballOf(edition));
    installations.push({ major: runtime.major, through: runtime.through, node, root });
  }
  return installations;
}

/** Gives a line of the summary for each step. */
async function testPlatform(
  platform: Platform,
  edition: Edition,
  options: ReturnType<typeof parseOptions>,
) {
  const runtimes = runtimesOf(platform).filter(
    ({ major }) => options.node === undefined || String(major) === options.node,
  );
  const steps = options.step.filter((name) => STEPS[name].appliesTo(platform, runtimes));
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'rdkafka-shim-platform-')));
  try {
    const used = Math.max(0, ...steps.map((name) => STEPS[name].nodes));
    const installations = await install(runtimes.slice(0, used), folder, edition);
    return steps.map((name) => {
      const title = `${platform.name}, ${edition}: ${name}`;
      console.log(`=== ${title}`);
      const started = performance.now();
      const passed = STEPS[name].run({ platform, edition, installations, jestArgs: options.jest });
      if (!passed) process.exitCode = 1;
      const seconds = ((performance.now() - started) / 1000).toFixed(0).padStart(4);
      return `${passed ? 'ok    ' : 'FAILED'} ${seconds} s  ${title}`;
    });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function main(): Promise<void> {
  const options = parseOptions();
  for (const edition of options.editions) expectPacked(options.platforms, edition);
  const summary: string[] = [];
  for (const edition of options.editions) {
    for (const platform of options.platforms)
      summary.push(...(await testPlatform(platform, edition, options)));
  }
  if (summary.length === 0) throw new Error('None of the chosen steps can run on this machine');
  console.log(['', ...summary].join('\n'));
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

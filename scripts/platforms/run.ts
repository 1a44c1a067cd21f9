// Installs a release's tarball for each target, and takes it through the chosen steps.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { binaryPath, type Edition, type Platform } from '../release/platforms';
import { tarballOf } from '../release/tarball';
import { installForTests } from './install';
import type { Runtime } from './runtimes';
import { type Installation, STEPS } from './steps';

/** One binary, and what runs it. */
export interface Target {
  title: string;
  platform: Platform;
  edition: Edition;
  runtimes: Runtime[];
}

/** The command line's options that `testTargets` takes, for `parseArgs`. */
export const STEP_OPTIONS = {
  step: { type: 'string', multiple: true },
  jest: { type: 'string', multiple: true },
} as const;

function expectPacked({ platform, edition }: Target): void {
  const tarball = tarballOf(edition);
  // Some builds of tar take a Windows drive for a host, so the path is kept from it.
  const options = { cwd: dirname(tarball), encoding: 'utf8' } as const;
  const listing = existsSync(tarball)
    ? execFileSync('tar', ['-tf', basename(tarball)], options)
    : '';
  if (!listing.includes(binaryPath(platform, edition)))
    throw new Error(`No binary for ${platform.name} is in ${tarball}: run \`npm run release\``);
}

async function install(runtimes: Runtime[], folder: string, edition: Edition) {
  const installations: Installation[] = [];
  let root: string | undefined;
  for (const runtime of runtimes) {
    const node = await runtime.install();
    root ??= installForTests(folder, node, tarballOf(edition));
    const { major, through, host } = runtime;
    installations.push({ major, through, host, node, root });
  }
  return installations;
}

/** Gives a line of the summary for each step. */
async function testTarget(target: Target, chosenSteps: string[], jestArgs: string[]) {
  const { platform, edition, runtimes } = target;
  const steps = chosenSteps.filter((name) => STEPS[name].appliesTo(platform, runtimes));
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'rdkafka-shim-platform-')));
  try {
    const used = Math.max(0, ...steps.map((name) => STEPS[name].nodes));
    const installations = await install(runtimes.slice(0, used), folder, edition);
    return steps.map((name) => {
      console.log(`=== ${target.title}: ${name}`);
      const started = performance.now();
      const passed = STEPS[name].run({ platform, edition, installations, jestArgs });
      if (!passed) process.exitCode = 1;
      const seconds = ((performance.now() - started) / 1000).toFixed(0).padStart(4);
      return `${passed ? 'ok    ' : 'FAILED'} ${seconds} s  ${target.title}: ${name}`;
    });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Prints a summary, and sets the exit code if a step fails. */
export async function testTargets(
  targets: Target[],
  { step = Object.keys(STEPS), jest = [] }: { step?: string[]; jest?: string[] },
): Promise<void> {
  const unknown = step.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown)
    throw new Error(`There is no step ${unknown}. Choose from ${Object.keys(STEPS).join(', ')}`);
  targets.forEach(expectPacked);
  const summary: string[] = [];
  for (const target of targets) summary.push(...(await testTarget(target, step, jest)));
  if (summary.length === 0) throw new Error('None of the chosen steps can run on this machine');
  console.log(['', ...summary].join('\n'));
}

// What `npm run test:platforms` and `npm run test:runtimes` can do with a platform's binary.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../build/manifest';
import { npm } from '../npm';
import { type Edition, LINUX_X64, type Platform } from '../release/platforms';
import { HOSTS } from './hosts';
import type { Runtime } from './runtimes';

/** A Node, and the package as it was installed for it. */
export interface Installation extends Pick<Runtime, 'major' | 'through' | 'host'> {
  node: string;
  root: string;
}

export interface Trial {
  platform: Platform;
  edition: Edition;
  installations: Installation[];
  jestArgs: string[];
}

interface Step {
  /** How many of the platform's Nodes it uses. */
  nodes: number;
  appliesTo(platform: Platform, runtimes: Runtime[]): boolean;
  /** Says whether it passed. */
  run(trial: Trial): boolean;
}

const JEST = 'node_modules/jest/bin/jest.js';
const PLATFORM_TESTS = ['--config', 'jest.platforms.config.js'];
const BENCHMARK_CASES = '100b,gzip,snappy,lz4,zstd';
// A process takes seconds to start there, so the tests wait this many times as long for anything.
const EMULATED_SLOWDOWN = '5';

export function describe({ major, through, host }: Installation): string {
  if (host) return `${HOSTS[host].title} ${HOSTS[host].version}`;
  return `Node ${major}${through ? ` on ${through}` : ''}`;
}

/** `facts` reaches the tests as test/platforms/support/facts.js. */
function runNode({ node, root, through }: Omit<Installation, 'major'>, args: string[], facts = {}) {
  const env = {
    ...process.env,
    RDKAFKA_SHIM_TEST_SLOWDOWN: through === 'qemu' || through === 'Wine' ? EMULATED_SLOWDOWN : '1',
    RDKAFKA_SHIM_REQUIRE_CODECS: '1',
    PLATFORM_TEST_FACTS: JSON.stringify(facts),
  };
  return spawnSync(node, args, { cwd: root, env, stdio: 'inherit' }).status === 0;
}

function testFromOutside(file: string, trial: Trial): boolean {
  const { platform, edition, installations, jestArgs } = trial;
  const args = [JEST, ...PLATFORM_TESTS, `test/platforms/${file}`, ...jestArgs];
  const named = installations.map((one) => ({ ...one, name: describe(one) }));
  return runNode({ node: process.execPath, root: ROOT }, args, {
    platform,
    edition,
    installations: named,
  });
}

function testInside(trial: Trial, args: string[], index = 0): boolean {
  const installation = trial.installations[index];
  console.log(`With ${describe(installation)}`);
  const skipping = ['--env', './test/platforms/support/skipping-environment.js'];
  const { through, host } = installation;
  const facts = { through, host, edition: trial.edition, isFirst: index === 0 };
  return runNode(installation, [JEST, ...skipping, ...args, ...trial.jestArgs], facts);
}

let isCheckoutBuilt = false;

// Some steps load the checkout's own package beside the installed one.
function buildCheckout(): void {
  if (!isCheckoutBuilt) npm(ROOT, ['run', '--silent', 'build']);
  isCheckoutBuilt = true;
}

const isRunnable = (_: Platform, runtimes: Runtime[]) => runtimes.length > 0;
const isLinuxX64 = (platform: Platform, runtimes: Runtime[]) =>
  platform === LINUX_X64 && runtimes.length > 0;
const isOtherHost = (_: Platform, runtimes: Runtime[]) => runtimes.some(({ host }) => host);

export const STEPS: Record<string, Step> = {
  binary: {
    nodes: 0,
    appliesTo: (...target) => !isOtherHost(...target),
    run: (trial) => testFromOutside('binary', trial),
  },
  host: {
    nodes: 1,
    appliesTo: isOtherHost,
    run(trial) {
      buildCheckout();
      return testFromOutside('host', trial);
    },
  },
  process: {
    nodes: Infinity,
    appliesTo: isRunnable,
    run: (trial) =>
      trial.installations
        .map((_, index) => testInside(trial, [...PLATFORM_TESTS, 'platforms/process'], index))
        .every(Boolean),
  },
  suite: {
    nodes: 1,
    appliesTo: isRunnable,
    run: (trial) => testInside(trial, []),
  },
  delivery: {
    nodes: Infinity,
    appliesTo: isRunnable,
    run: (trial) => testFromOutside('delivery', trial),
  },
  spool: {
    nodes: 1,
    appliesTo: isRunnable,
    run(trial) {
      buildCheckout();
      return testFromOutside('spool', trial);
    },
  },
  kafka: {
    nodes: 1,
    appliesTo: isLinuxX64,
    run: (trial) => testInside(trial, ['--config', 'jest.kafka.config.js']),
  },
  // Its figures are for a person to read. The baseline is the checkout's own build.
  benchmark: {
    nodes: 1,
    appliesTo: (...target) => isLinuxX64(...target) && !isOtherHost(...target),
    run({ installations: [first] }) {
      buildCheckout();
      const args = ['--cases', BENCHMARK_CASES, '--clients', 'rdkafka-shim', '--baseline', ROOT];
      return runNode(first, [join(first.root, 'out/bench/main.js'), ...args]);
    },
  },
};

// npm run test:brokers -- [NAME[,NAME...] [jest's arguments]]
// Runs test/kafka/ on each broker in turn: by default on all but the one that test:kafka uses.
import { spawnSync } from 'node:child_process';
import { ROOT } from '../../../scripts/build/manifest';
import { BROKER_NAMES, BROKER_VARIABLE, releaseNamed } from './releases';

function passesOn(name: string, jestArgs: string[]): boolean {
  console.log(`=== ${name}`);
  const args = [require.resolve('jest/bin/jest'), '--config', 'jest.kafka.config.js', ...jestArgs];
  const env = { ...process.env, [BROKER_VARIABLE]: name };
  return spawnSync(process.execPath, args, { cwd: ROOT, env, stdio: 'inherit' }).status === 0;
}

function main([list = BROKER_NAMES.slice(1).join(), ...jestArgs]: string[]): void {
  const releases = list.split(',').map(releaseNamed);
  const failed = releases.map(({ name }) => name).filter((name) => !passesOn(name, jestArgs));
  if (failed.length > 0) throw new Error(`Failed on ${failed.join(', ')}`);
}

try {
  main(process.argv.slice(2));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}

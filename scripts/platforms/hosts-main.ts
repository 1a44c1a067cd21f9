// npm run test:runtimes -- [bun|deno]: tests the standalone tarball on Bun and Deno.
import { parseArgs } from 'node:util';
import { LINUX_X64 } from '../release/platforms';
import { HOSTS, installHost, isHost } from './hosts';
import { STEP_OPTIONS, type Target, testTargets } from './run';

function targetOf(host: string): Target {
  if (!isHost(host)) throw new Error(`There is no runtime ${host}. Choose bun or deno`);
  const { title, version } = HOSTS[host];
  const runtime = { host, major: parseInt(version), install: () => installHost(host) };
  return { title, platform: LINUX_X64, edition: 'standalone', runtimes: [runtime] };
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: STEP_OPTIONS, allowPositionals: true });
  const hosts = positionals.length > 0 ? positionals : Object.keys(HOSTS);
  await testTargets(hosts.map(targetOf), values);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

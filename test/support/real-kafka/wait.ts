import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 120_000;
const INTERVAL_MS = 10;

/** Resolves once the condition holds; rejects if it throws, or still fails after two minutes. */
export async function waitUntil(
  what: string,
  condition: () => boolean | Promise<boolean>,
): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting until ${what}`);
    await sleep(INTERVAL_MS);
  }
}

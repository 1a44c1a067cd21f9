// Finds a new producer its own part of the spool's directory.
import { closeSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { spoolPart } from '../../base/spool-parts';
import type { Port, SpoolOptions } from '../../binding/addon';

const OWNER_ONLY = 0o700;

/** Makes a native producer on a spool, or throws. */
export type OpenSpool = (spool: SpoolOptions) => Port;

/** Whether an exception says that another producer has a spool. */
export function isInUse(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | null)?.code === 'EBUSY';
}

// A new directory outlasts a power cut only once its parent has been synced.
function syncParent(directory: string): void {
  let parent;
  try {
    parent = openSync(dirname(directory), 'r');
    fsyncSync(parent);
  } catch {
    // Windows and some network volumes cannot sync a directory, and the spool still works there.
  } finally {
    if (parent !== undefined) closeSync(parent);
  }
}

function makeDirectory(directory: string): void {
  try {
    const firstMade = mkdirSync(directory, { recursive: true, mode: OWNER_ONLY });
    if (firstMade === undefined) return;
    for (let made = directory; made !== dirname(made); made = dirname(made)) {
      syncParent(made);
      if (made === firstMade) break;
    }
  } catch (cause) {
    throw new Error(`Cannot make the spool directory: ${(cause as Error).message}`, { cause });
  }
}

/** Opens the first free part below `count`, or else the first that a neighbour is only draining. */
export function takePart(
  root: SpoolOptions,
  count: number,
  open: OpenSpool,
): { port: Port; index: number } {
  let refusal = '';
  for (const claim of ['ifFree', 'fromAdopter'] as const) {
    for (let index = 0; index < count; index++) {
      const { directory } = spoolPart(root.directory, index);
      makeDirectory(directory);
      try {
        return { port: open({ ...root, directory, claim }), index };
      } catch (error) {
        if (!isInUse(error)) throw error;
        if (index === 0) refusal = (error as Error).message;
      }
    }
  }
  const text = `${refusal}. No part of it is free, as \`queue.spool.max.producers\` is ${count}`;
  throw Object.assign(new Error(text), { code: 'EBUSY' });
}

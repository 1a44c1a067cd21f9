// Finds a new producer its own part of the spool's directory.
import { mkdirSync } from 'node:fs';
import { spoolPart } from '../../base/spool-parts';
import type { Port, SpoolOptions } from '../../binding/addon';

const OWNER_ONLY = 0o700;

/** Makes a native producer on a spool, or throws. */
export type OpenSpool = (spool: SpoolOptions) => Port;

/** Whether an exception says that another producer has a spool. */
export function isInUse(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | null)?.code === 'EBUSY';
}

function makeDirectory(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true, mode: OWNER_ONLY });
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

// The parts of the directory that a verb works on.
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listSpoolParts, type SpoolFiles, spoolFiles } from '../../binding/spool-files';
import type { Display } from '../display';
import { UsageError } from '../usage';

export interface Part extends SpoolFiles {
  readonly directory: string;
}

/** At least one part. It creates nothing, and throws if the directory is missing or no spool. */
export function findParts(given: string): Part[] {
  const root = resolve(given);
  let parts: Part[];
  try {
    parts = listSpoolParts(root).flatMap(({ directory }) => {
      const files = spoolFiles.describeSpoolFiles(directory);
      return files ? [{ directory, ...files }] : [];
    });
  } catch (cause) {
    throw new UsageError(`Cannot read the spool ${root}: ${(cause as Error).message}`, { cause });
  }
  if (parts.length === 0) throw new UsageError(`${root} is not a spool`);
  return parts;
}

/** Who has a part that is held. */
export function holderOf({ pid }: Part): string {
  return pid === 0 ? 'another process' : `process ${pid}`;
}

// A spool's files are for their owner only, so the service could not read a file that root made.
function refuseRootAsStranger({ directory }: Part): void {
  const owner = statSync(join(directory, 'spool.lock'), { throwIfNoEntry: false })?.uid ?? 0;
  if (process.geteuid?.() !== 0 || owner === 0) return;
  throw new UsageError(
    `The spool ${directory} belongs to user ${owner}, who could not read files that root makes. Run this as that user`,
  );
}

/** The parts that the command may change: those that nobody holds. It names the other parts' holders. */
export function freeParts(parts: readonly Part[], display: Display): Part[] {
  for (const part of parts) {
    refuseRootAsStranger(part);
    if (part.isHeld) display.problem(`The spool ${part.directory} is in use by ${holderOf(part)}`);
  }
  return parts.filter((part) => !part.isHeld);
}

export function sumOf<Item>(items: readonly Item[], numberOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + numberOf(item), 0);
}

// The parts of a spool's directory. The directory itself is part 0, and part K is its subdirectory
// `part-K`. Each part is a whole spool, with a lock of its own.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const PART_NAME = /^part-([1-9]\d{0,8})$/;

export interface SpoolPart {
  readonly index: number;
  readonly directory: string;
}

/** Where a part is, or would be. */
export function spoolPart(root: string, index: number): SpoolPart {
  return { index, directory: index === 0 ? root : join(root, `part-${index}`) };
}

/** The parts that exist, in ascending order. Throws if the directory cannot be read. */
export function listSpoolParts(root: string): SpoolPart[] {
  const indexes = readdirSync(root).flatMap((name) => PART_NAME.exec(name)?.[1] ?? []);
  return [0, ...indexes.map(Number)].sort((a, b) => a - b).map((index) => spoolPart(root, index));
}

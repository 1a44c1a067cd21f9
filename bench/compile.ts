// Building the benchmark's own small programs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../scripts/build/manifest';

/** A path inside bench/. */
export const sourcePath = (...parts: string[]) => join(ROOT, 'bench', ...parts);

/** Runs `command` unless the program is newer than all its sources, and returns the program's path. */
export function compile(
  name: string,
  sources: string[],
  command: (program: string) => string[],
): string {
  const folder = join(ROOT, 'out', 'bench', 'bin');
  const program = join(folder, name);
  const changed = (file: string) => statSync(file).mtimeMs;
  if (existsSync(program) && sources.every((file) => changed(file) < changed(program)))
    return program;

  console.error(`Compiling ${name}`);
  mkdirSync(folder, { recursive: true });
  const [compiler, ...args] = command(program);
  execFileSync(compiler, args, { stdio: ['ignore', 2, 2], timeout: 600_000 });
  return program;
}

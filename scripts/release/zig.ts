// The cross-compiler, which brings every platform's C and C++ libraries with it.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../build/manifest';
import { cachePath } from '../cache';
import { unpackWheel } from '../pypi';
import type { Platform } from './platforms';

/** Its makers' own build. */
export const ZIG = {
  name: 'ziglang',
  version: '0.15.2',
  platform: 'manylinux2010_x86_64',
  sha256: '806316453d1ede7174ed3fefb8e5348154629089c3bb5fe812dfd0e172fac130',
};

/** Runs a program that finds zig on its PATH. The program's output shows only if it fails. */
export async function runWithZig(cwd: string, program: string, args: string[]): Promise<void> {
  const cache = cachePath('zig-cache');
  const env = {
    ...process.env,
    PATH: join(await installZig(), 'ziglang') + delimiter + process.env.PATH,
    ZIG_GLOBAL_CACHE_DIR: cache,
    ZIG_LOCAL_CACHE_DIR: cache,
    // OpenSSL would otherwise hold the time of its build.
    SOURCE_DATE_EPOCH: '0',
  };
  await promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity });
}

/** Runs zig in the checkout, and installs it first if need be. */
export const zig = (args: string[]) => runWithZig(ROOT, 'zig', args);

let installed: Promise<string> | undefined;

function installZig(): Promise<string> {
  if (process.platform !== 'linux' || process.arch !== 'x64')
    throw new Error(`A release is built on Linux x64, not ${process.platform} ${process.arch}`);
  return (installed ??= unpackWheel(ZIG));
}

/** What every file of a platform's binary is compiled with. */
export function commonFlags({ target, arch }: Platform): string[] {
  return [
    ...['-target', target, '-O3', '-g0', '-fPIC', '-fno-sanitize=undefined'],
    ...['-fvisibility=hidden', '-ffunction-sections', '-fdata-sections'],
    // zig keeps frame pointers unless told; Apple's ABI needs them.
    ...(target.includes('macos') ? [] : ['-fomit-frame-pointer']),
    // Lets the functions that are chosen at run time use AVX-512. It enables nothing elsewhere.
    ...(arch === 'x64' ? ['-mevex512'] : []),
  ];
}

export interface Compilation {
  source: string;
  object: string;
  flags: string[];
}

/** Compiles one file per core at a time. */
export async function compileAll(compilations: Compilation[]): Promise<void> {
  const queue = compilations.values();
  const work = async () => {
    for (const { source, object, flags } of queue) {
      await zig([/\.(cc|cpp)$/.test(source) ? 'c++' : 'cc', ...flags, '-c', source, '-o', object]);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
}

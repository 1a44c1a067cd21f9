// Compiles a library for a platform from pinned sources, without the library's own build system.
import { copyFileSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cachedFolder, sha256 } from '../cache';
import { type DebianSource, fetchSource } from '../debian';
import type { Platform } from './platforms';
import { commonFlags, compileAll, ZIG } from './zig';

export interface Library {
  source: DebianSource;
  /** The headers that the addon includes. */
  headers: string[];
  /** Matches the files to compile. */
  files: RegExp;
  /** Those that end in `=` keep its symbols from export. */
  flags: string[];
  /** The folders of its sources in which its own files look for headers. */
  includes?: string[];
  /** Writes the headers that its build system would generate into `folder`. */
  configure?(sources: string, platform: Platform, folder: string): void;
}

/** Gives a folder that holds the library's headers and objects. */
export function buildLibrary(library: Library, platform: Platform): Promise<string> {
  const { name, version } = library.source;
  const flags = [...commonFlags(platform), ...library.flags];
  const inputs = sha256(JSON.stringify([ZIG, library, library.files.source, flags])).slice(0, 12);
  return cachedFolder(`${name}-${version}-${platform.name}-${inputs}`, async (folder) => {
    const sources = await fetchSource(library.source);
    console.log(`Compiling ${name} for ${platform.name}`);
    for (const header of library.headers)
      copyFileSync(join(sources, header), join(folder, basename(header)));
    library.configure?.(sources, platform, folder);
    const includes = (library.includes ?? []).map((path) => `-I${join(sources, path)}`);
    await compileAll(
      readdirSync(sources, { recursive: true, encoding: 'utf8' })
        .filter((file) => library.files.test(file))
        .map((file) => ({
          source: join(sources, file),
          object: join(folder, `${file.replaceAll('/', '_')}.o`),
          flags: [...flags, `-I${folder}`, ...includes],
        })),
    );
  });
}

/** The objects in a folder from `buildLibrary`. */
export function objectsIn(folder: string): string[] {
  const names = readdirSync(folder).filter((file) => file.endsWith('.o'));
  return names.sort().map((file) => join(folder, file));
}

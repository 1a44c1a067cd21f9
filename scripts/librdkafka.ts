// The real librdkafka: the reference in tests, and the baseline in benchmarks.
import { join } from 'node:path';
import { installFromConda } from './conda';

export const LIBRDKAFKA_VERSION = '2.14.1';

export interface Librdkafka {
  /** The folder that holds librdkafka/rdkafka.h. */
  includeFolder: string;
  /** The shared library, for loading at run time. */
  library: string;
  /** What a C compiler needs, after the source files, to build a program that runs on it. */
  compilerFlags: string[];
}

/** Installs librdkafka unless it is cached. */
export function installLibrdkafka(): Librdkafka {
  const prefix = installFromConda('librdkafka', LIBRDKAFKA_VERSION);
  const includeFolder = join(prefix, 'include');
  const lib = join(prefix, 'lib');
  const library = join(lib, process.platform === 'darwin' ? 'librdkafka.dylib' : 'librdkafka.so');
  return {
    includeFolder,
    library,
    compilerFlags: [`-I${includeFolder}`, library, `-Wl,-rpath,${lib}`],
  };
}

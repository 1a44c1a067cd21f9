// Which C library this Node runs on. A system may have both, so only the process can say.
import { readFileSync } from 'node:fs';

const GLIBC_MAPPED = /\/libc(\.so\.6|-2\.\d+\.so)\b/;

/** Only for Linux. */
export function runningLibc(): 'glibc' | 'musl' {
  try {
    return GLIBC_MAPPED.test(readFileSync('/proc/self/maps', 'latin1')) ? 'glibc' : 'musl';
  } catch {
    // A report needs no /proc, but it is slow, and may look up the names of open sockets' peers.
    const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return header.glibcVersionRuntime ? 'glibc' : 'musl';
  }
}

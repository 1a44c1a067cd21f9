// How the Windows binary reaches Node. An import table would name node.exe, and so fail in a
// renamed Node, and zig cannot delay-load. So host-imports.c fills a table of our own.
import { execFileSync } from 'node:child_process';
import { aptProgram, requirePrograms } from '../build/setup';

/** The functions that a glibc binary takes from Node: glibc's have versions, and weak ones none. */
export function importsFromNode(glibcBinary: string): string[] {
  requirePrograms([aptProgram('nm', 'binutils')]);
  const listing = execFileSync('nm', ['-D', '--undefined-only', glibcBinary], { encoding: 'utf8' });
  return Array.from(listing.matchAll(/ U (\w+)$/gm), ([, name]) => name);
}

/**
 * Assembly for the table. Code reaches a function through `__imp_NAME` if its header declares it
 * as imported, and through `NAME` if not.
 */
export function importTable(names: string[]): string {
  const lines = (line: (name: string) => string) => names.map(line).join('\n');
  return `.text
${lines((name) => `.globl ${name}\n${name}: jmp *__imp_${name}(%rip)`)}
.data
.balign 8
.globl shim_host_imports
shim_host_imports:
${lines((name) => `.globl __imp_${name}\n__imp_${name}: .quad 0, .Lname_${name}`)}
.quad 0, 0
.section .rdata, "dr"
${lines((name) => `.Lname_${name}: .asciz "${name}"`)}
`;
}

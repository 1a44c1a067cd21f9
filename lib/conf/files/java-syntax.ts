// The escapes and continued lines of java.util.Properties.

const ESCAPE = /\\(u[\da-fA-F]{4}|.?)/gs;
const CONTROLS: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r', f: '\f' };
const STANDS_FOR_ITSELF = /^[:=#! \\"']$/;

/** Whether a line shows that its file is meant for Java. Other files keep their backslashes. */
export function isJavaLine(line: string): boolean {
  return /\\[:=]|^sasl\.jaas\.config\b/i.test(line);
}

/** Whether the value goes on in the next line: it ends in a backslash that is not escaped. */
export function isContinued(line: string): boolean {
  return line.replaceAll('\\\\', '').endsWith('\\');
}

/** The text that a value stands for. Nothing if Java would drop a backslash, as in `C:\certs`. */
export function unescapeJava(value: string): string | undefined {
  const meaningOf = (escape: string): string | undefined => {
    if (escape.length > 1) return String.fromCharCode(parseInt(escape.slice(1), 16));
    return STANDS_FOR_ITSELF.test(escape) ? escape : CONTROLS[escape];
  };
  for (const [, escape] of value.matchAll(ESCAPE)) {
    if (meaningOf(escape) === undefined) return undefined;
  }
  return value.replace(ESCAPE, (_, escape: string) => meaningOf(escape) ?? '');
}

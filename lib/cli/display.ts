// Everything that the command says, on standard error.

const PROGRESS_INTERVAL_MS = 200;
const CLEAR_LINE = '\r\x1b[K';

/** Lines of text, above one line of progress if standard error is a terminal. */
export class Display {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly quiet: boolean) {}

  /** Prints a line, even with -q. */
  problem(text: string): void {
    process.stderr.write(`${this.timer ? CLEAR_LINE : ''}% ${text}\n`);
  }

  /** Prints a line, except with -q. */
  note(text: string): void {
    if (!this.quiet) this.problem(text);
  }

  /** Keeps the last line of a terminal up to date, until `endProgress`. */
  showProgress(describe: () => string): void {
    if (this.quiet || !process.stderr.isTTY) return;
    this.timer = setInterval(() => {
      // A line that wraps could not be cleared.
      const width = (process.stderr.columns || 80) - 1;
      process.stderr.write(CLEAR_LINE + describe().slice(0, width));
    }, PROGRESS_INTERVAL_MS).unref();
  }

  endProgress(): void {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.timer = undefined;
    process.stderr.write(CLEAR_LINE);
  }
}

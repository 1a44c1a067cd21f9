// Standard input or files, as pieces that each become a message.
import {
  accessSync,
  constants,
  createReadStream,
  fstatSync,
  openSync,
  type Stats,
  statSync,
} from 'node:fs';
import { Socket } from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import { OTHER_RUNTIME } from '../base/other-runtime';
import type { Display } from './display';
import type { Options } from './options';
import { type Piece, Splitter } from './splitter';
import { count } from './tally';
import { UsageError } from './usage';

interface Source {
  readonly name: string;
  readonly delimiter: Buffer | null;
  readonly stats: Stats;
  readonly open: () => Readable;
}

const CARRIAGE_RETURN = 0x0d;
const LINE_FEED = 0x0a;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

// A CR that ends the chunk may be the first half of a CRLF.
function hasLoneCarriageReturn(chunk: Buffer): boolean {
  const next = chunk.indexOf(CARRIAGE_RETURN) + 1;
  return next > 0 && next < chunk.length && chunk[next] !== LINE_FEED;
}

// Opened as a file, a pipe with no data would block in a read that no signal can end.
function openPipe(file: string): Readable {
  // On Bun and Deno, a socket cannot read a pipe.
  if (OTHER_RUNTIME) return createReadStream(file);
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  return new Socket({ fd, readable: true, writable: false });
}

function sourceOf(file: string, { delimiter, splitsFiles }: Options): Source {
  if (file === '-')
    return { name: 'standard input', delimiter, stats: fstatSync(0), open: () => process.stdin };
  try {
    accessSync(file, constants.R_OK);
    const stats = statSync(file);
    const open = (): Readable => (stats.isFIFO() ? openPipe(file) : createReadStream(file));
    return { name: file, delimiter: splitsFiles ? delimiter : null, stats, open };
  } catch (error) {
    throw new UsageError(`Cannot read ${file}: ${(error as Error).message}`);
  }
}

/** The command's input. Every file is checked before anything is sent. */
export class Input {
  private readonly sources: readonly Source[];
  private bytesRead = 0;
  /** Why some of the input was never read, if that is so. */
  shortfall: string | undefined;

  constructor(
    options: Options,
    private readonly display: Display,
  ) {
    const files = options.files.length > 0 ? options.files : ['-'];
    this.sources = files.map((file) => sourceOf(file, options));
    const folder = this.sources.find(({ stats }) => stats.isDirectory());
    if (folder) throw new UsageError(`Cannot read ${folder.name}: it is a folder`);
  }

  /** How much has been read, from 0 to 1. Undefined for a pipe or a terminal. */
  get fractionRead(): number | undefined {
    if (!this.sources.every(({ stats }) => stats.isFile())) return undefined;
    const size = this.sources.reduce((sum, { stats }) => sum + stats.size, 0);
    return size > this.bytesRead ? this.bytesRead / size : 1;
  }

  /** Yields the pieces of each chunk, until the end, a read error or `stop`. */
  async *read(bytesMax: number, stop: AbortSignal): AsyncGenerator<Piece[]> {
    for (const source of this.sources) {
      // A file that is one message, and too large, is refused by its size without being read.
      if (!source.delimiter && source.stats.isFile() && source.stats.size > bytesMax) {
        this.bytesRead += source.stats.size;
        yield [null];
        continue;
      }
      const splitter = new Splitter(source.delimiter, bytesMax);
      try {
        yield* this.readSource(source, splitter, stop);
      } catch (error) {
        if (stop.aborted) this.noteStop(source, splitter);
        else this.shortfall = `Cannot read ${source.name}: ${(error as Error).message}`;
        return;
      }
    }
  }

  private async *readSource(
    source: Source,
    splitter: Splitter,
    stop: AbortSignal,
  ): AsyncGenerator<Piece[]> {
    const start = this.bytesRead;
    for await (const chunk of addAbortSignal(stop, source.open()) as AsyncIterable<Buffer>) {
      const pieces = splitter.push(chunk);
      if (this.bytesRead === start) this.noteTextFormat(source, chunk, pieces);
      this.bytesRead += chunk.length;
      yield pieces;
    }
    if (this.bytesRead === start && !source.delimiter)
      this.display.note(`Skipped ${source.name}, which is empty`);
    const isUnsplit = this.bytesRead > start && splitter.unfinishedBytes === this.bytesRead - start;
    if (isUnsplit && source.delimiter && source.delimiter.toString() !== '\n')
      this.display.note(`The delimiter of -D is not in ${source.name}, so that is one message`);
    yield splitter.end();
  }

  private noteTextFormat({ name, delimiter }: Source, chunk: Buffer, pieces: Piece[]): void {
    if (!delimiter) return;
    const isByLine = delimiter.toString() === '\n';
    if (isByLine && pieces.length <= 1 && hasLoneCarriageReturn(chunk))
      this.display.note(
        `The lines of ${name} end in CR, so they are one message; -D '\\r' splits them`,
      );
    else if (isByLine && pieces.at(0)?.at(-1) === CARRIAGE_RETURN)
      this.display.note(`The lines of ${name} end in CRLF. Each CR is sent; -D '\\r\\n' drops it`);
    if (chunk.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK))
      this.display.note(`The byte-order mark of ${name} is sent as part of its first message`);
  }

  // Stopping is how a terminal or an endless pipe ends, but a file has an end of its own.
  private noteStop(source: Source, { unfinishedBytes }: Splitter): void {
    if (source.stats.isFile() || source !== this.sources.at(-1))
      this.shortfall = `Stopped before the end of ${source.name}`;
    else if (unfinishedBytes > 0)
      this.shortfall = `Stopped inside a message, whose ${count(unfinishedBytes, 'byte')} went unsent`;
  }
}

/** The bytes between two delimiters, or null where they were too many to keep. */
export type Piece = Buffer | null;

/** Cuts a stream at a delimiter, holding at most one piece of `bytesMax`. Skips empty pieces. */
export class Splitter {
  private partial: Buffer[] = [];
  private partialBytes = 0;
  /** The end of the last chunk, which may be the start of a delimiter. */
  private tail: Buffer = Buffer.alloc(0);

  /** Without a delimiter, the whole stream is one piece. */
  constructor(
    private readonly delimiter: Buffer | null,
    private readonly bytesMax: number,
  ) {}

  /** The size of the piece that has begun and not ended. */
  get unfinishedBytes(): number {
    return this.partialBytes + this.tail.length;
  }

  /** The pieces that this chunk completes. */
  push(chunk: Buffer): Piece[] {
    const { delimiter } = this;
    if (!delimiter) {
      this.hold(chunk);
      return [];
    }
    const bytes = this.tail.length > 0 ? Buffer.concat([this.tail, chunk]) : chunk;
    // Searching for a number is several times faster than for a buffer of one byte.
    const needle = delimiter.length === 1 ? delimiter[0] : delimiter;
    const pieces: Piece[] = [];
    let start = 0;
    for (let end; (end = bytes.indexOf(needle, start)) >= 0; start = end + delimiter.length) {
      if (this.partialBytes + end > start) pieces.push(this.complete(bytes.subarray(start, end)));
    }
    const tailStart = Math.max(start, bytes.length - delimiter.length + 1);
    this.hold(bytes.subarray(start, tailStart));
    this.tail = bytes.subarray(tailStart);
    return pieces;
  }

  /** The last piece, if the stream did not end in a delimiter. */
  end(): Piece[] {
    return this.unfinishedBytes > 0 ? [this.complete(this.tail)] : [];
  }

  private hold(bytes: Buffer): void {
    this.partialBytes += bytes.length;
    if (this.partialBytes > this.bytesMax) this.partial = [];
    else if (bytes.length > 0) this.partial.push(bytes);
  }

  private complete(last: Buffer): Piece {
    if (this.partialBytes === 0) return last.length > this.bytesMax ? null : last;
    this.hold(last);
    const piece = this.partialBytes > this.bytesMax ? null : Buffer.concat(this.partial);
    this.partial = [];
    this.partialBytes = 0;
    return piece;
  }
}

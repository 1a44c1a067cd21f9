// Finds the fields of the records in a pack. Reports mostly ask in order, which needs no table.
import type { Header } from '../base/messages/headers';

/** Stands at one record of a batch. A length is -1 for null. */
export class RecordCursor {
  keyAt = 0;
  keyLength = 0;
  valueAt = 0;
  valueLength = 0;
  #timestampAt = 0;
  #headersAt = 0;
  #index = -1;
  #next: number;
  #at = 0;
  // Where each record starts. The table is made only when the cursor first moves backwards.
  #starts: Int32Array | null = null;

  /** A pack leaves out held payloads. */
  constructor(
    private readonly bytes: Buffer,
    private readonly first: number,
    private readonly batch: { readonly count: number; isHeld(index: number): boolean },
  ) {
    this.#next = first;
  }

  moveTo(index: number): this {
    if (index === this.#index + 1) this.#step();
    else if (index !== this.#index) this.#jump(index);
    return this;
  }

  // Arithmetic rather than shifts, as the delta may need more than 32 bits.
  timestampDelta(): number {
    let at = this.#timestampAt;
    let byte = this.bytes[at++];
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      byte = this.bytes[at++];
      magnitude += (byte & 0x7f) * scale;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }

  headers(): Header[] {
    this.#at = this.#headersAt;
    return Array.from({ length: this.#takeLength() }, () => ({
      name: this.#takeField()?.toString() ?? '',
      value: this.#takeField(),
    }));
  }

  #jump(index: number): void {
    if (index < this.#index && this.#starts === null) {
      this.#starts = new Int32Array(this.batch.count);
      this.#next = this.first;
      for (this.#index = -1; this.#index + 1 < this.batch.count; this.#step())
        this.#starts[this.#index + 1] = this.#next;
    }
    if (this.#starts !== null) {
      this.#index = index - 1;
      this.#next = this.#starts[index];
    }
    while (this.#index < index) this.#step();
  }

  #step(): void {
    const { bytes } = this;
    this.#at = this.#next;
    const length = this.#takeLength();
    let at = this.#at;
    const end = at + length;
    this.#timestampAt = ++at; // Past the attributes.
    while (bytes[at++] > 0x7f);
    while (bytes[at++] > 0x7f); // The offset's delta.
    this.#at = at;
    const keyLength = (this.keyLength = this.#takeLength());
    this.keyAt = this.#at;
    if (keyLength > 0) this.#at += keyLength;
    const valueLength = (this.valueLength = this.#takeLength());
    this.valueAt = this.#at;
    const size = valueLength > 0 ? valueLength : 0;
    const omitted = this.batch.isHeld(++this.#index) ? size : 0;
    this.#headersAt = this.#at + size - omitted;
    this.#next = end - omitted;
  }

  // A length fits 31 bits.
  #takeLength(): number {
    const { bytes } = this;
    let at = this.#at;
    let byte = bytes[at++];
    let bits = byte & 0x7f;
    for (let shift = 7; byte > 0x7f; shift += 7) bits |= ((byte = bytes[at++]) & 0x7f) << shift;
    this.#at = at;
    return (bits >>> 1) ^ -(bits & 1);
  }

  #takeField(): Buffer | null {
    const length = this.#takeLength();
    return length < 0 ? null : this.bytes.subarray(this.#at, (this.#at += length));
  }
}

/** Figures by group and name. */
export type Metrics = Record<string, Record<string, number>>;

// As in kafka-python, rates and averages cover the last two samples.
const SAMPLE_MS = 30_000;

class Sample {
  records = 0;
  errors = 0;
  bytes = 0;
  bytesMax = 0;

  constructor(readonly start: number) {}
}

/** @internal Counts the outcomes of records. */
export class Meter {
  #current = new Sample(performance.now());
  #previous = new Sample(this.#current.start);
  #records = 0;
  #errors = 0;

  delivered(bytes: number): void {
    const sample = this.#sampleAt(performance.now());
    this.#records++;
    sample.records++;
    sample.bytes += bytes;
    sample.bytesMax = Math.max(sample.bytesMax, bytes);
  }

  failed(): void {
    this.#errors++;
    this.#sampleAt(performance.now()).errors++;
  }

  read(): Record<string, number> {
    const now = performance.now();
    const [current, previous] = [this.#sampleAt(now), this.#previous];
    const seconds = Math.max(1, now - previous.start) / 1000;
    const records = current.records + previous.records;
    const bytes = current.bytes + previous.bytes;
    return {
      'record-send-rate': records / seconds,
      'record-error-rate': (current.errors + previous.errors) / seconds,
      'byte-rate': bytes / seconds,
      'record-size-avg': records && bytes / records,
      'record-size-max': Math.max(current.bytesMax, previous.bytesMax),
      'record-send-total': this.#records,
      'record-error-total': this.#errors,
    };
  }

  #sampleAt(now: number): Sample {
    const passed = Math.floor((now - this.#current.start) / SAMPLE_MS);
    if (passed > 0) {
      const start = this.#current.start + passed * SAMPLE_MS;
      this.#previous = passed === 1 ? this.#current : new Sample(start - SAMPLE_MS);
      this.#current = new Sample(start);
    }
    return this.#current;
  }
}

// The messages that every client sends: distinct JSON events of an exact size, the same on every run.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KEY_BYTES } from './job';

// Spread over six partitions this is well above a batch's 1 MB, so no batch holds a value twice.
const POOL_BYTES = 16_000_000;

const TYPES = ['view', 'click', 'search', 'cart', 'order', 'refund', 'login', 'logout'];
const WORDS = 'red blue green small large cotton steel shoe lamp chair desk sale new gift'.split(
  ' ',
);

/** Writes the pool for one value size into `folder`, once, and returns the file's path. */
export function eventsFile(folder: string, valueBytes: number, poolBytes = POOL_BYTES): string {
  const file = join(folder, `events-${valueBytes}-${poolBytes}`);
  if (existsSync(file)) return file;

  let state = 1;
  const below = (bound: number) => (state = (state * 48_271) % 0x7fff_ffff) % bound;
  const records: string[] = [];
  for (let id = 0; id < poolBytes / valueBytes; id++) {
    const time = 1_700_000_000_000 + id * 7 + below(7);
    const type = TYPES[below(TYPES.length)];
    let value = `{"id":${id},"time":${time},"user":${below(1e6)},"type":"${type}","text":"`;
    while (value.length < valueBytes) value += `${WORDS[below(WORDS.length)]} ${below(1000)} `;
    records.push(String(id).padStart(KEY_BYTES, '0'), value.slice(0, valueBytes - 2), '"}');
  }
  writeFileSync(file, records.join(''));
  return file;
}

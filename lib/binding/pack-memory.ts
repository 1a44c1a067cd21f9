// Allocates the memory of large packs, and sees to it that V8 soon frees those that are dead.
//
// V8 frees a pack at its next scavenge, which only allocations on its own heap bring about. A send
// without a promise makes few or none. So a program that only sends would gather 64 MB of dead
// packs, and then pay for a collection of its whole heap.
import { nodeV8 } from '../base/builtins';
import { OTHER_RUNTIME } from '../base/other-runtime';
import { Ticket } from './layout';
import type { ReportBatch } from './report-batch';

const MEGABYTE = 1 << 20;
const BYTES_BETWEEN_CHECKS = MEGABYTE;

// From this many bytes of dead packs on, throwaway strings fill V8's young heap as ballast.
const BALLAST_FROM_BYTES = 4 * MEGABYTE;
// More would cost more time than it saves.
const BALLAST_BYTES_PER_REPORT = 144;
// Small enough for the young heap.
const BALLAST_TEXT_BYTES = 32_768;

// A queue under this size promises too little memory for 64 MB of dead packs.
const SMALL_QUEUE_BYTES = 128 * MEGABYTE;
// Reports from this size on bring too little ballast or garbage for a scavenge to come in time.
const LARGE_REPORT_BYTES = 1024;
const DECOY_FROM_BYTES = 16 * MEGABYTE;
// With the dead packs, this reaches V8's limit.
const DECOY_BYTES = 64 * MEGABYTE - DECOY_FROM_BYTES;

// The newest pack usually lies at the top of malloc's heap. If it died with the others, malloc would
// return all their memory to the system, and the next packs would pay a page fault for every 4 kB.
const anchor: { pack: Buffer | null } = { pack: null };
const ANCHOR_BYTES_MAX = 2 * MEGABYTE;

let ballastSource: Buffer | undefined;

// Text, as V8 removes an array that is stored nowhere, and grows its young heap for one that is.
function allocateBallast(bytes: number): void {
  ballastSource ??= Buffer.alloc(BALLAST_TEXT_BYTES);
  for (let left = bytes; left > 0; left -= BALLAST_TEXT_BYTES) ballastSource.toString('latin1');
}

// V8 counts a buffer's bytes towards its next collection. They are never touched, and so never
// become resident.
function allocateDecoy(): void {
  try {
    Buffer.allocUnsafeSlow(DECOY_BYTES);
  } catch {
    // V8 has collected before it gave up, and the pack itself may still fit.
  }
}

const emptyTally = () => ({ bytes: 0, reports: 0, unawaitedReports: 0 });

// For all of the thread's handles together, as they share V8's heap.
const packs = {
  // Those since the last check.
  recent: emptyTally(),
  // Of those that were made since V8 last freed any.
  deadBytes: 0,
  externalBytes: 0,
};

function hastenCollection(queueBytes: number): void {
  const { bytes, reports, unawaitedReports } = packs.recent;
  packs.recent = emptyTally();
  const externalBytes = nodeV8().getHeapStatistics().external_memory;
  const hasFreed = externalBytes < packs.externalBytes + bytes / 2;
  packs.externalBytes = externalBytes;
  packs.deadBytes = hasFreed ? 0 : packs.deadBytes + bytes;

  const needsDecoy = queueBytes < SMALL_QUEUE_BYTES && bytes >= reports * LARGE_REPORT_BYTES;
  if (needsDecoy && packs.deadBytes >= DECOY_FROM_BYTES) {
    allocateDecoy();
    packs.deadBytes = 0;
  } else if (packs.deadBytes >= BALLAST_FROM_BYTES) {
    // A promise is garbage enough, and an early scavenge would find it alive.
    allocateBallast(Math.min(bytes, unawaitedReports * BALLAST_BYTES_PER_REPORT));
  }
}

/** `queueBytes` is the limit of the handle's queue. Throws a `RangeError` if there is no memory. */
export function allocatePack(size: number, queueBytes: number): Buffer {
  // Bun has another collector, which needs no help.
  if (packs.recent.bytes >= BYTES_BETWEEN_CHECKS && OTHER_RUNTIME !== 'bun')
    hastenCollection(queueBytes);
  const pack = Buffer.allocUnsafeSlow(size);
  packs.recent.bytes += size;
  if (size <= ANCHOR_BYTES_MAX) anchor.pack = pack;
  return pack;
}

/** Call with the batches of each pack from `allocatePack`. */
export function countReports(batches: readonly ReportBatch[]): void {
  for (const batch of batches) {
    packs.recent.reports += batch.count;
    if (!(batch.flags(0) & Ticket.Awaited)) packs.recent.unawaitedReports += batch.count;
  }
}

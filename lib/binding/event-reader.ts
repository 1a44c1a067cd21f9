// Takes events from the core. Small packs of reports share a slab, as small Buffers share Node's
// pool: allocating memory for each is a large part of a single message's round trip.
import { addon, type Notice, type Port } from './addon';
import { Ticket } from './layout';
import { type Pack, packOf, ReportBatch } from './report-batch';

const SLAB_BYTES = 16_384;
const ROOM_MIN = 1024;

let slab: Pack | null = null;
let slabUsed = 0;

function newSlab(): Pack {
  slabUsed = 0;
  return packOf(Buffer.alloc(SLAB_BYTES));
}

// In array elements, of eight bytes each.
const BALLAST_PER_REPORT_MAX = 14;
// A longer array would go to a space of its own.
const BALLAST_LENGTH_MAX = 8192;
const ballast: { last: unknown } = { last: null };

// V8 frees a pack at its next scavenge, which only allocations on its own heap bring about. A send
// without a promise makes none, so a program that only sends would gather 64 MB of packs, and then
// pay for a collection of its whole heap.
function hastenScavenge(batches: readonly ReportBatch[], packBytes: number): void {
  let reports = 0;
  for (const batch of batches) reports += batch.flags(0) & Ticket.Awaited ? 0 : batch.count;
  const length = Math.min(reports * BALLAST_PER_REPORT_MAX, packBytes >> 3);
  for (let left = length; left > 0; left -= BALLAST_LENGTH_MAX)
    ballast.last = new Array(Math.min(left, BALLAST_LENGTH_MAX));
  ballast.last = null;
}

/** Takes one handle's events. */
export class EventReader {
  /** Whether reports have left the inbox, and there was no memory for their pack. */
  isStalled = false;

  constructor(private readonly port: Port) {}

  /** Up to `max` batches of reports, in order, or else one notice. */
  take(max: number): { reports: ReportBatch[] } | Notice | null {
    if (slab === null || slabUsed + ROOM_MIN > SLAB_BYTES) slab = newSlab();
    const at = slabUsed;
    const taken = addon.takeEvents(this.port, max, slab.bytes, at);
    if (typeof taken !== 'number') return taken;
    this.isStalled = taken < 0;
    if (taken > 0) {
      slabUsed = (taken + 7) & ~7;
      return { reports: ReportBatch.unpack(slab, at) };
    }
    // JavaScript allocates the pack, as a failure here throws, unlike a failed allocation by the
    // addon.
    const bytes = Buffer.allocUnsafeSlow(-taken);
    addon.takeEvents(this.port, max, bytes, 0);
    this.isStalled = false;
    const reports = ReportBatch.unpack(packOf(bytes), 0);
    hastenScavenge(reports, bytes.length);
    return { reports };
  }
}

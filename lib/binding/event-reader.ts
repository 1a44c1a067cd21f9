// Takes events from the core. Small packs of reports share a slab, as small Buffers share Node's
// pool: allocating memory for each is a large part of a single message's round trip.
import { addon, type Notice, type Port } from './addon';
import { allocatePack, countReports } from './pack-memory';
import { type Pack, packOf, ReportBatch } from './report-batch';

const SLAB_BYTES = 16_384;
const ROOM_MIN = 1024;

let slab: Pack | null = null;
let slabUsed = 0;

function newSlab(): Pack {
  slabUsed = 0;
  return packOf(Buffer.alloc(SLAB_BYTES));
}

/** Takes one handle's events. */
export class EventReader {
  /** Whether reports have left the inbox, and there was no memory for their pack. */
  isStalled = false;

  constructor(
    private readonly port: Port,
    private readonly queueBytes: number,
  ) {}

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
    const bytes = allocatePack(-taken, this.queueBytes);
    addon.takeEvents(this.port, max, bytes, 0);
    this.isStalled = false;
    const reports = ReportBatch.unpack(packOf(bytes), 0);
    countReports(reports);
    return { reports };
  }
}

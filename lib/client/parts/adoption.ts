import { statSync } from 'node:fs';
import { join } from 'node:path';
import { LogLevel } from '../../base/logs/log-level';
import { listSpoolParts, type SpoolPart } from '../../base/spool-parts';
import { addon, type Port, type PortOptions, type SpoolOptions } from '../../binding/addon';
import { AdoptedPart, type Adopter } from './adopted-part';
import { isInUse } from './take-part';

const SCAN_EVERY_MS = 2000;

/** How long a part is left alone that had nothing to send, or could not be sent. */
const REST_MS = 60_000;

/** A part's rest ends early if `openedAt` is a time, and a producer has opened the part since. */
interface Rest {
  readonly until: number;
  readonly openedAt: number | null;
}

/** Where a producer's spool is, and how to make another native producer like it. */
export interface AdoptionSetup {
  readonly root: SpoolOptions;
  readonly ownIndex: number;
  open(options: PortOptions, spool: SpoolOptions): Port;
}

// Every producer that takes a part writes its lock file.
function lastOpenedAt({ directory }: SpoolPart): number {
  return statSync(join(directory, 'spool.lock'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Looks for the parts of a spool's directory that have messages and no producer, and sends them. */
export class Adoption {
  /** When `advance` must next be called, on the core's clock. */
  scanAt = addon.now();
  readonly #adopted = new Set<AdoptedPart>();
  readonly #rests = new Map<number, Rest>();
  readonly #brokers = new Map<string, [host: string, port: number]>();
  #hasScanned = false;

  constructor(
    private readonly adopter: Adopter,
    private readonly setup: AdoptionSetup,
  ) {}

  /** Whether any part is being sent. */
  get isBusy(): boolean {
    return this.#adopted.size > 0;
  }

  /** Whether `advance` and `serve` have nothing to do. */
  get isIdle(): boolean {
    for (const adopted of this.#adopted) if (!adopted.isIdle) return false;
    return addon.now() < this.scanAt;
  }

  /** Call for each broker that the adopter is given. */
  addBroker(host: string, port: number): void {
    this.#brokers.set(`${host}:${port}`, [host, port]);
    for (const adopted of this.#adopted) addon.addBroker(adopted.port, host, port);
  }

  /** Does the work that needs no poll. */
  advance(): void {
    if (this.adopter.isInCallback) return;
    if (addon.now() >= this.scanAt) this.#scan();
    this.#withEach((adopted) => {
      adopted.advance();
    });
  }

  /** Runs the program's callbacks for the adopted parts, and counts the events. */
  serve(): number {
    let count = 0;
    this.#withEach((adopted) => {
      count += adopted.serve();
    });
    return count;
  }

  /** Gives up every part, with what is left in it. */
  stop(): void {
    this.scanAt = Infinity;
    for (const adopted of this.#adopted) adopted.destroy();
    this.#adopted.clear();
  }

  #withEach(use: (adopted: AdoptedPart) => void): void {
    if (!this.isBusy) return;
    const { adopter } = this;
    adopter.enterCallbacks();
    try {
      for (const adopted of this.#adopted) {
        if (adopter.isDestroyDue) return;
        use(adopted);
        if (adopted.isOver) this.#release(adopted);
      }
    } finally {
      adopter.leaveCallbacks();
    }
  }

  #release(adopted: AdoptedPart): void {
    const { index } = adopted.part;
    if (adopted.hasFatalError) this.#rest(index, null);
    else if (adopted.isHandedOver) this.#rests.delete(index);
    this.#adopted.delete(adopted);
    adopted.destroy();
  }

  #scan(): void {
    const { root, ownIndex } = this.setup;
    // Neighbours that start together with this producer are about to take the lower parts.
    const lowest = this.#hasScanned ? 0 : this.adopter.conf.settings['queue.spool.max.producers'];
    this.#hasScanned = true;
    this.#unlessResting(ownIndex, () => {
      for (const part of listSpoolParts(root.directory)) {
        if (part.index >= lowest && part.index !== ownIndex) this.#look(part);
      }
    });
    for (const adopted of this.#adopted) if (!adopted.isHandedOver) adopted.followTopics();
    this.scanAt = addon.now() + SCAN_EVERY_MS;
  }

  #look(part: SpoolPart): void {
    this.#unlessResting(part.index, () => {
      // Read before the part is, so that no producer can come and go unnoticed in between.
      const openedAt = lastOpenedAt(part);
      const rest = this.#rests.get(part.index);
      if (rest?.openedAt === openedAt && addon.now() < rest.until) return;
      const hasUnsent = addon.hasUnsent(part.directory);
      if (hasUnsent === false) this.#rest(part.index, openedAt);
      if (hasUnsent === true) this.#adopt(part);
    });
  }

  #adopt(part: SpoolPart): void {
    const { adopter, setup } = this;
    const spool: SpoolOptions = { ...setup.root, directory: part.directory, claim: 'asAdopter' };
    const adopted = new AdoptedPart(adopter, part, (options) => setup.open(options, spool));
    this.#adopted.add(adopted);
    addon.copyLogin(adopted.port, adopter.port);
    for (const [host, port] of this.#brokers.values()) addon.addBroker(adopted.port, host, port);
    // A disk that cannot record what was sent must not have it sent again at every scan.
    this.#rest(part.index, lastOpenedAt(part));
  }

  // A failure is logged, and rests the part. The producer's own index stands for the directory's list.
  #unlessResting(index: number, work: () => void): void {
    const rest = this.#rests.get(index);
    if (rest?.openedAt === null && addon.now() < rest.until) return;
    try {
      work();
    } catch (error) {
      if (isInUse(error)) return;
      this.#rest(index, null);
      const text = `Cannot send what other producers have left: ${(error as Error).message}`;
      this.adopter.log(LogLevel.Error, 'SPOOL', text);
    }
  }

  #rest(index: number, openedAt: number | null): void {
    this.#rests.set(index, { until: addon.now() + REST_MS, openedAt });
  }
}

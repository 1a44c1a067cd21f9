import { RD_KAFKA_RESP_ERR__FAIL, RD_KAFKA_RESP_ERR__FATAL } from '../../base/errors/error-codes';
import type { SpoolPart } from '../../base/spool-parts';
import { addon, type Notice, type Port, type PortOptions } from '../../binding/addon';
import { NoticeKind } from '../../binding/layout';
import { SecurityCallbacks } from '../../security/security-callbacks';
import { HandleBase } from '../handle-base';
import { Dispatcher, type ReportHost } from '../reports/dispatcher';
import type { EventQueue, QueuedEvent } from '../reports/event-queue';
import { wantedNoticeKinds } from '../reports/notices';
import { Partitioning } from '../send/partitioning';
import { Slots } from '../slots';
import { type Topic, Topics } from '../topics';

/** The handle that adopts parts. Their reports, errors and log lines become its own. */
export interface Adopter extends HandleBase {
  readonly topics: Topics;
  readonly events: EventQueue;
  serveNotice(notice: Notice): void;
}

/**
 * Sends what an ended producer left in one part of the spool, through a native producer that the
 * program never sees. That producer inherits the part as any next producer would, so the rules
 * against duplicates are the same. Call the methods between the adopter's `enterCallbacks` and
 * `leaveCallbacks`, so that no callback can destroy the part under them.
 */
export class AdoptedPart extends HandleBase {
  readonly #adopter: Adopter;
  readonly #topics = new Topics(this);
  readonly #openedNames = new Set<string>();
  readonly #security: SecurityCallbacks;
  readonly #dispatcher: Dispatcher;
  readonly #partitioning: Partitioning;

  /** `open` makes the port, or throws. */
  constructor(
    adopter: Adopter,
    readonly part: SpoolPart,
    open: (options: PortOptions) => Port,
  ) {
    const { conf } = adopter;
    super(conf, true, adopter.reportFlags);
    this.handle = adopter.handle;
    this.#adopter = adopter;
    this.#security = new SecurityCallbacks(this, conf, true);
    const noticeKinds =
      (1 << NoticeKind.Log) |
      (wantedNoticeKinds(conf) & (1 << NoticeKind.Error)) |
      (this.#security.noticeKinds & (1 << NoticeKind.Certificates));
    this.connect(open, noticeKinds, () => {
      addon.wake(adopter.port);
    });
    const slots = new Slots(this);
    this.#dispatcher = new Dispatcher(this.#reportHost(), slots, this.#passOn.bind(this));
    this.#partitioning = new Partitioning(this, { at: this.#topicToPlace.bind(this) }, slots);
  }

  /** Whether `advance` and `serve` have nothing to do. It makes no native call. */
  get isIdle(): boolean {
    return !this.#dispatcher.hasWork && !this.#partitioning.hasWaiting;
  }

  /** Whether no more will be sent, and every event has been served. */
  get isOver(): boolean {
    const [unsettled, unserved] = addon.counts(this.port);
    return unsettled + unserved === 0 && !this.#dispatcher.hasWork;
  }

  /** Whether the part has been given up to another process. */
  get isHandedOver(): boolean {
    return addon.isShutDown(this.port);
  }

  get hasFatalError(): boolean {
    return addon.fatalError(this.port)[0] !== 0;
  }

  /** Does the work that needs no poll. */
  advance(): void {
    addon.copyLogin(this.port, this.#adopter.port);
    if (this.eventCount !== 0) this.#security.verifyCertificates();
    this.#partitioning.placeWaiting();
    this.#dispatcher.serveLogs();
  }

  /** Runs the program's callbacks, and counts the events. */
  serve(): number {
    return this.#dispatcher.hasWork ? this.#dispatcher.serve() : 0;
  }

  /** Opens the topics that the program has open, as a message may wait for its topic's partitioner. */
  followTopics(): void {
    const inUse = new Set(addon.topicsInUse(this.port));
    for (const { name, conf, partitioner } of this.#adopter.topics.opened()) {
      if (conf === null || this.#openedNames.has(name) || !(partitioner || inUse.has(name)))
        continue;
      this.#openedNames.add(name);
      addon.openTopic(this.port, name, conf.settings, true);
    }
  }

  flushAndDestroy(): Promise<void> {
    this.destroy();
    return Promise.resolve();
  }

  postTokenRefresh(): void {
    // The adopter fetches the tokens.
  }

  protected drain(): void {
    // What is left stays in the part.
  }

  protected discardEvents(): void {
    this.#dispatcher.discard();
  }

  protected failWaiting(): void {
    // No call waits on an adopted part.
  }

  // The partitioner is the program's. The topic is this producer's, which knows its leaders.
  #topicToPlace(index: number): Topic {
    const topic = this.#topics.at(index);
    const own = this.#adopter.topics.forAdopted(topic.name);
    topic.partitioner = own.partitioner;
    topic.opaque = own.opaque;
    return topic;
  }

  #reportHost(): ReportHost {
    const adopter = this.#adopter;
    const countEvents = (): number => this.eventCount;
    return {
      port: this.port,
      handle: adopter.handle,
      conf: adopter.conf,
      reportFlags: adopter.reportFlags,
      interception: null,
      topics: { at: (index) => adopter.topics.forAdopted(this.#topics.at(index).name) },
      events: { push: this.#passOnEvent.bind(this) },
      enterCallbacks: this.enterCallbacks.bind(this),
      leaveCallbacks: this.leaveCallbacks.bind(this),
      get eventCount() {
        return countEvents();
      },
      get interrupted() {
        return adopter.interrupted;
      },
    };
  }

  // The event may outlive this producer, and its messages never had room in the adopter's queue.
  #passOnEvent(event: QueuedEvent): void {
    addon.release(this.port, event.load.messages, event.load.bytes);
    this.#adopter.events.push({ ...event, load: { messages: 0, bytes: 0 } });
  }

  #passOn([kind, number, source, given, brokerId, debugContext]: Notice): void {
    const text = `Adopted part ${this.part.index} of the spool: ${given}`;
    if (kind === NoticeKind.Log) {
      addon.log(this.#adopter.port, number, source, text, debugContext ?? '');
    } else if (kind === NoticeKind.Error) {
      // `_FATAL` would tell the program that its own producer has stopped.
      const code = number === RD_KAFKA_RESP_ERR__FATAL ? RD_KAFKA_RESP_ERR__FAIL : number;
      this.#adopter.serveNotice([kind, code, source, text, brokerId]);
    }
  }
}

// The path of a call: it waits its turn for each topic, is placed and queued, and is reported.
import * as k from '../../../index';
import { refusal } from '../../../channel/failure';
import type { GroupOutcome, MessageGroup } from '../../../channel/message-group';
import { Pending } from '../../../channel/pending';
import type { ProducerContext } from '../context';
import { nonRetriable } from '../errors/from-codes';
import type { CheckedBatch, RecordMetadata } from '../messages/records';
import type { BrokerList } from './broker-list';
import { Connection } from './connection';
import { resultsOf } from './results';
import { Topic } from './topic';

// Each call's promise takes a few kilobytes of heap, and with a spool an outage has no time limit.
const SPOOLED_CALLS_MAX = 100_000;
const BLAMELESS = k.RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD;

// A function of its own, so that the callback shares no scope with the call's messages.
function countCall(topic: Topic, group: MessageGroup): MessageGroup {
  const round = topic.calls.begin();
  void group.outcome.then(() => {
    topic.calls.end(round);
  });
  return group;
}

/** A call that has not queued its messages yet. */
interface WaitingCall {
  readonly topics: readonly Topic[];
  readonly batch: CheckedBatch;
  /** Set if the messages had to be queued out of turn. */
  groups?: MessageGroup[];
}

/** @internal Sends checked calls through a connection of its own, each topic's in call order. */
export class CallQueue {
  readonly connection: Connection;
  readonly #topics = new Map<string, Topic>();
  readonly #waiting = new Set<WaitingCall>();
  readonly #unsettled = new Pending();
  #unreportedCalls = 0;

  constructor(
    private readonly context: ProducerContext,
    brokers: BrokerList,
    isTransactional: boolean,
  ) {
    const conf = context.options.confFor(brokers.latest, isTransactional);
    // A transaction that is open at the exit is never committed, so its messages need no sending.
    const beforeExit = isTransactional ? undefined : this.#queueWaitingNow.bind(this);
    this.connection = new Connection(context, conf, brokers, beforeExit);
  }

  async send(batch: CheckedBatch): Promise<RecordMetadata[]> {
    const round = this.#unsettled.begin();
    const endStoring = this.connection.channel.spoolSync.beginStoring();
    try {
      const topics = Array.from(batch.byTopic.keys(), (name) => this.#topic(name, batch));
      const groups = topics.every((topic) => topic.prepareAtOnce(batch.settings))
        ? this.#queue(topics, batch)
        : await this.#queueInTurn({ topics, batch });
      endStoring();
      // Awaiting the reports here would keep `batch`, with its bytes, in memory until they come.
      return this.#awaitReports(topics, groups, batch.settings.acks, round);
    } catch (error) {
      endStoring(refusal(k.RD_KAFKA_RESP_ERR__FAIL, nonRetriable(error).message));
      this.#unsettled.end(round);
      throw error;
    }
  }

  async #awaitReports(
    topics: readonly Topic[],
    groups: readonly MessageGroup[],
    acks: number,
    round: ReturnType<Pending['begin']>,
  ): Promise<RecordMetadata[]> {
    this.#unreportedCalls++;
    try {
      const outcomes = [];
      for (const { outcome } of groups) outcomes.push(await outcome);
      this.#checkDelivered(topics, outcomes);
      if (acks === 0) return [];
      return outcomes.flatMap(({ delivered }, index) => resultsOf(topics[index].name, delivered));
    } finally {
      this.#unreportedCalls--;
      this.#unsettled.end(round);
    }
  }

  /** Waits for the calls made so far, and ends the connection. */
  async close(): Promise<void> {
    const { channel } = this.connection;
    await Promise.all(Array.from(this.#topics.values(), async ({ lastTurn }) => lastTurn));
    // Messages in a spool have no timeout of their own, and can be left to the next producer.
    await channel.close(channel.hasSpool ? this.context.options.callTimeoutMs : Infinity);
    await this.#unsettled.settled();
  }

  #topic(name: string, { settings }: CheckedBatch): Topic {
    const topic =
      this.#topics.get(name) ?? new Topic(this.connection.channel, this.context, name, settings);
    this.#topics.set(name, topic);
    return topic;
  }

  async #queueInTurn(call: WaitingCall): Promise<MessageGroup[]> {
    const { topics, batch } = call;
    const earlier = topics.flatMap(({ lastTurn }) => lastTurn ?? []);
    let endTurn!: () => void;
    const turn = new Promise<void>((resolve) => (endTurn = resolve));
    for (const topic of topics) topic.lastTurn = turn;
    this.#waiting.add(call);
    const calledAt = performance.now();
    try {
      await Promise.all(earlier);
      const prepared = await Promise.allSettled(
        topics.map((topic) => topic.prepare(batch.settings, calledAt)),
      );
      if (call.groups) return call.groups;
      for (const outcome of prepared) if (outcome.status === 'rejected') throw outcome.reason;
      return this.#queue(topics, batch);
    } finally {
      this.#waiting.delete(call);
      for (const topic of topics) if (topic.lastTurn === turn) this.#endTurns(topic);
      endTurn();
    }
  }

  // A topic that was never found is closed, or the library would go on asking for it.
  #endTurns(topic: Topic): void {
    topic.lastTurn = undefined;
    if (topic.isInUse) return;
    topic.close();
    this.#topics.delete(topic.name);
  }

  #queueWaitingNow(): void {
    for (const call of this.#waiting) {
      this.#waiting.delete(call);
      try {
        for (const topic of call.topics) topic.prepareSync(call.batch.settings);
        call.groups = this.#queue(call.topics, call.batch);
      } catch (error) {
        this.context.logger.error(`A send was lost at exit: ${nonRetriable(error).message}`);
      }
    }
  }

  #queue(topics: readonly Topic[], { byTopic }: CheckedBatch): MessageGroup[] {
    const { channel } = this.connection;
    if (channel.hasSpool && this.#unreportedCalls >= SPOOLED_CALLS_MAX) {
      const text = `${SPOOLED_CALLS_MAX} calls already await delivery from the spool`;
      throw this.connection.errorFor(refusal(k.RD_KAFKA_RESP_ERR__QUEUE_FULL, text));
    }
    const messagesFor = ({ name }: Topic) => byTopic.get(name) ?? [];
    try {
      for (const topic of topics)
        this.context.placement.place(topic.name, topic.partitions, messagesFor(topic));
    } catch (error) {
      for (const topic of topics) topic.markStale();
      throw nonRetriable(error);
    }
    channel.endLingering();
    return topics.map((topic) =>
      countCall(topic, channel.sendGroup(topic.rkt, messagesFor(topic), 'refuse')),
    );
  }

  #checkDelivered(topics: readonly Topic[], outcomes: readonly GroupOutcome[]): void {
    const failures = outcomes.flatMap((outcome) => [...outcome.failures.values()]);
    if (failures.length === 0) return;
    for (const topic of topics) topic.markStale();
    const mayBeStored =
      outcomes.some(({ delivered }) => delivered.length > 0) ||
      failures.some(({ status }) => status !== k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED);
    // A record that the broker refuses says more than the others of its batch do.
    const failure = failures.find(({ code }) => code !== BLAMELESS) ?? failures[0];
    const status = mayBeStored
      ? k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED
      : k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    const error = Object.assign(this.connection.errorFor(failure), { status });
    this.context.logger.error(`A send failed: ${error.message}`);
    throw error;
  }
}

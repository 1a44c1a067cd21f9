// The path of a call: it waits its turn for each topic, is placed and queued, and is reported.
import * as k from '../../index';
import { Tally } from '../common/tally';
import type { Connection, ProducerContext } from './connection';
import { Delivery } from './delivery';
import { nonRetriable } from './failures';
import type { CheckedBatch, RecordMetadata } from './records';
import { Route } from './route';

/** @internal Sends checked calls through one connection, each topic's in call order. */
export class Pipeline {
  readonly #routes = new Map<string, Route>();
  readonly #unsettled = new Tally();
  #isHurryDue = false;

  constructor(
    private readonly context: ProducerContext,
    readonly connection: Connection,
  ) {}

  async send(batch: CheckedBatch): Promise<RecordMetadata[]> {
    const round = this.#unsettled.begin();
    try {
      const routes = Array.from(batch.byTopic.keys(), (topic) => this.#routeTo(topic, batch));
      const deliveries = routes.every((route) => route.isReadyFor(batch.settings))
        ? this.#queue(routes, batch)
        : await this.#queueInTurn(routes, batch);
      for (const { settled } of deliveries) await settled;
      this.#checkDelivered(routes, deliveries);
      return batch.settings.acks === 0 ? [] : deliveries.flatMap((each) => each.results());
    } finally {
      this.#unsettled.end(round);
    }
  }

  /** Resolves when the calls made so far have settled. */
  settled(): Promise<void> {
    return this.#unsettled.settled();
  }

  #routeTo(topic: string, { settings }: CheckedBatch): Route {
    const route =
      this.#routes.get(topic) ??
      new Route(this.connection.rk, this.context.options, topic, settings);
    this.#routes.set(topic, route);
    return route;
  }

  async #queueInTurn(routes: readonly Route[], batch: CheckedBatch): Promise<Delivery[]> {
    const earlier = routes.flatMap(({ lastTurn }) => lastTurn ?? []);
    let endTurn!: () => void;
    const turn = new Promise<void>((resolve) => (endTurn = resolve));
    for (const route of routes) route.lastTurn = turn;
    const calledAt = performance.now();
    try {
      await Promise.all(earlier);
      const prepared = await Promise.allSettled(
        routes.map((route) => route.prepareFor(batch.settings, calledAt)),
      );
      for (const outcome of prepared) if (outcome.status === 'rejected') throw outcome.reason;
      return this.#queue(routes, batch);
    } finally {
      for (const route of routes) if (route.lastTurn === turn) this.#release(route);
      endTurn();
    }
  }

  // A topic that was never found is closed, or the library would go on asking for it.
  #release(route: Route): void {
    route.lastTurn = undefined;
    if (route.partitions.length > 0) return;
    route.close();
    this.#routes.delete(route.topic);
  }

  #queue(routes: readonly Route[], { byTopic }: CheckedBatch): Delivery[] {
    const messagesFor = ({ topic }: Route) => byTopic.get(topic) ?? [];
    try {
      for (const route of routes)
        this.context.place(route.topic, route.partitions, messagesFor(route));
    } catch (error) {
      for (const route of routes) route.distrust();
      throw nonRetriable(error);
    }
    this.#hurrySoon();
    return routes.map((route) => {
      const round = route.unsettled.begin();
      const delivery = new Delivery(this.connection.rk, route.rkt, messagesFor(route));
      this.connection.watch(delivery);
      void delivery.settled.then(() => {
        route.unsettled.end(round);
      });
      return delivery;
    });
  }

  // Once for the calls of a turn, which then share their batches.
  #hurrySoon(): void {
    if (this.#isHurryDue) return;
    this.#isHurryDue = true;
    void Promise.resolve().then(() => {
      this.#isHurryDue = false;
      if (this.#unsettled.pending > 0) k.rd_kafka_flush(this.connection.rk, 0);
    });
  }

  #checkDelivered(routes: readonly Route[], deliveries: readonly Delivery[]): void {
    const failure = deliveries.find((each) => each.failure)?.failure;
    if (!failure) return;
    for (const route of routes) route.distrust();
    const status = deliveries.some(({ mayBeStored }) => mayBeStored)
      ? k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED
      : k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    const error = Object.assign(this.connection.errorFor(failure), { status });
    this.context.logger.error(`A send failed: ${error.message}`);
    throw error;
  }
}

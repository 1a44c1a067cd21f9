import type { ProducerContext } from '../context';
import { KafkaJSError, KafkaJSNonRetriableError } from '../errors/classes';
import { EVENTS } from '../monitoring/events';
import { BrokerList } from '../send/broker-list';
import { Session } from './session';

/** @internal Whether a producer is connected, and the changes between. */
export class Lifecycle {
  #session: Session | undefined;
  #connecting: Promise<void> | undefined;
  #disconnecting: Promise<void> | undefined;
  #giveUp = new AbortController();

  constructor(private readonly context: ProducerContext) {}

  get session(): Session {
    if (this.#disconnecting)
      throw new KafkaJSNonRetriableError('The producer is being disconnected');
    if (!this.#session)
      throw new KafkaJSError('The producer is disconnected: call connect() first');
    return this.#session;
  }

  async connect(): Promise<void> {
    while (this.#disconnecting) await this.#disconnecting;
    if (!this.#session)
      await (this.#connecting ??= this.#open().finally(() => (this.#connecting = undefined)));
    this.context.listeners.emit(EVENTS.CONNECT);
  }

  async disconnect(): Promise<void> {
    await (this.#disconnecting ??= this.#close().finally(() => (this.#disconnecting = undefined)));
    this.context.listeners.emit(EVENTS.DISCONNECT);
  }

  async #open(): Promise<void> {
    const giveUp = (this.#giveUp = new AbortController());
    const brokers = new BrokerList(this.context);
    await brokers.load(giveUp.signal);
    const session = new Session(this.context, brokers);
    await session.plain.connection.establish(giveUp);
    this.#session = session;
  }

  async #close(): Promise<void> {
    this.#giveUp.abort(
      new KafkaJSNonRetriableError('The producer was disconnected as it connected'),
    );
    await this.#connecting?.catch(() => undefined);
    await this.#session?.close();
    this.#session = undefined;
  }
}

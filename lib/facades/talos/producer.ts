// Node's own timers, as those of a sandbox such as jsdom cannot be unreferenced.
import { clearTimeout, setTimeout } from 'node:timers';
import { AsyncResource } from 'node:async_hooks';
import { Channel } from '../../channel/channel';
import { withCopiedBytes } from '../../channel/message';
import { countPartitions } from '../../channel/partitions';
import { checkFunction, checkObject, checkTimeout, checkTopic } from '../common/checks';
import type { Conf } from '../common/conf';
import { Batcher } from './batcher';
import { CallbackPool } from './callback-pool';
import {
  type CheckedMessage,
  checkMessages,
  GalaxyTalosException,
  type Message,
  ProducerNotActiveException,
  type UserMessageCallback,
} from './message';
import { Partitioner } from './partitioner';
import { confOf, type Settings, settingsOf, type TalosProperties } from './properties';
import type { Put } from './put';

/** What a `TalosProducer` is made with. */
export interface TalosProducerOptions {
  readonly topic: string;
  readonly conf: Conf;
  readonly properties?: TalosProperties;
  readonly callback: UserMessageCallback;
}

/** Talos's producer, for one Kafka topic. */
export class TalosProducer {
  readonly #topic: string;
  readonly #settings: Settings;
  readonly #callback: UserMessageCallback;
  readonly #channel: Channel;
  readonly #batcher: Batcher;
  readonly #pool: CallbackPool;
  readonly #ready: Promise<void>;
  // The calls of `addUserMessage` that wait for room.
  readonly #blocked = new Set<() => void>();
  readonly #buffered = { messages: 0, bytes: 0 };
  #partitioner: Partitioner | undefined;
  #nextCheck: NodeJS.Timeout | undefined;
  #shutdown: Promise<void> | undefined;

  constructor(options: TalosProducerOptions) {
    checkObject('options', options, ['topic', 'conf', 'properties', 'callback']);
    this.#topic = checkTopic('topic', options.topic);
    this.#settings = settingsOf(options.properties);
    const callback = checkObject('callback', options.callback);
    for (const name of ['onSuccess', 'onError']) checkFunction(`callback.${name}`, callback[name]);
    this.#callback = options.callback;
    this.#pool = new CallbackPool(this.#settings['thread.pool.size']);
    this.#channel = new Channel(confOf(this.#settings, options.conf), {
      beforeExit: this.#addAllBlocked.bind(this),
    });
    this.#batcher = new Batcher(this.#channel, this.#topic, this.#settings, (put) => {
      this.#tellResults(put);
    });
    this.#ready = this.#start();
    // A failure is not an unhandled rejection: `ready` gives it, however late it is called.
    this.#ready.catch(() => undefined);
  }

  /**
   * Resolves when the topic's partitions are known. If they are not within `socket.timeout.ms`, it
   * rejects and the producer is shut down.
   */
  ready(): Promise<void> {
    return this.#ready;
  }

  /** Whether `addUserMessage` is allowed. */
  isActive(): boolean {
    return this.#partitioner !== undefined && !this.#channel.isClosed;
  }

  /**
   * Resolves once the messages are buffered, which waits while the buffer is full. How they end is
   * told to the callback alone. If it rejects, none was added.
   */
  async addUserMessage(messageList: readonly Message[]): Promise<void> {
    const partitioner = this.#partitioner;
    if (this.#channel.isClosed) throw new ProducerNotActiveException('The producer is shut down');
    if (!partitioner) throw new ProducerNotActiveException('The producer is not ready yet');
    const messages = checkMessages(messageList);
    if (this.#hasRoom && this.#blocked.size === 0) return this.#send(messages, partitioner);
    const copies = messages.map(withCopiedBytes);
    const endStoring = this.#channel.spoolSync.beginStoring();
    await new Promise<void>((resolve) => {
      // An interceptor must see this call's async context.
      const add = AsyncResource.bind((): void => {
        this.#blocked.delete(add);
        this.#send(copies, partitioner);
        endStoring();
        resolve();
      });
      this.#blocked.add(add);
    });
  }

  /**
   * Waits until each message added so far is synced to the spool's device, whatever the brokers do.
   * Rejects if a message was refused or the sync failed, and after `timeoutMs`.
   */
  async syncSpool(timeoutMs = -1): Promise<void> {
    if (this.#channel.isClosed) throw new ProducerNotActiveException('The producer is shut down');
    const failure = await this.#channel.spoolSync.wait(checkTimeout('timeoutMs', timeoutMs));
    if (failure) throw new GalaxyTalosException(failure);
  }

  /**
   * Sends all that was added, and waits for its callbacks, which therefore must not await it.
   */
  shutdown(): Promise<void> {
    return (this.#shutdown ??= this.#end(Infinity));
  }

  /** The same as `shutdown`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.shutdown();
  }

  async #start(): Promise<void> {
    const count = await this.#countPartitions();
    if (this.#channel.isClosed) throw new ProducerNotActiveException('The producer is shut down');
    if (typeof count !== 'number') {
      // What an earlier producer left in the spool stays there.
      await (this.#shutdown ??= this.#end(0));
      throw new GalaxyTalosException(count);
    }
    this.#partitioner = new Partitioner(count, this.#settings);
    this.#checkLater(this.#partitioner);
  }

  #countPartitions(): ReturnType<typeof countPartitions> {
    const timeoutMs = Number(this.#channel.property('socket.timeout.ms'));
    return countPartitions(this.#channel, this.#topic, timeoutMs);
  }

  #checkLater(partitioner: Partitioner): void {
    this.#nextCheck = setTimeout(async () => {
      const count = await this.#countPartitions();
      // Without an answer the old count stays in use. If the topic is gone, the sends will fail.
      if (typeof count === 'number') partitioner.count = count;
      if (this.isActive()) this.#checkLater(partitioner);
    }, this.#settings['check.partition.interval']).unref();
  }

  get #hasRoom(): boolean {
    return (
      this.#buffered.messages < this.#settings['max.buffered.message.number'] &&
      this.#buffered.bytes < this.#settings['max.buffered.message.bytes']
    );
  }

  #unblock(): void {
    for (const add of this.#blocked) {
      if (!this.#hasRoom) return;
      add();
    }
  }

  #send(messages: readonly CheckedMessage[], partitioner: Partitioner): void {
    this.#buffered.messages += messages.length;
    for (const { size } of messages) this.#buffered.bytes += size;
    this.#batcher.send(messages, partitioner);
  }

  #tellResults(put: Put): void {
    // The room is freed first, or a callback that adds its messages again would wait for itself.
    this.#buffered.messages -= put.count;
    this.#buffered.bytes -= put.bytes;
    // Deferred, as another list may be only half added.
    void Promise.resolve().then(() => {
      this.#unblock();
    });
    for (const result of put.results()) {
      const { cause } = result;
      this.#pool.run(() =>
        cause ? this.#callback.onError({ ...result, cause }) : this.#callback.onSuccess(result),
      );
    }
  }

  // Their messages are in memory already, so the limits have nothing left to protect.
  #addAllBlocked(): void {
    for (const add of this.#blocked) add();
  }

  async #end(timeoutMs: number): Promise<void> {
    clearTimeout(this.#nextCheck);
    this.#addAllBlocked();
    this.#batcher.closeAll();
    await this.#channel.close(timeoutMs);
    await this.#pool.settled();
  }
}

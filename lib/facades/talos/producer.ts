import { Channel } from '../common/channel';
import { checkFunction, checkObject, checkTopic } from '../common/checks';
import { type Conf, readProperty } from '../common/conf';
import { countPartitions } from '../common/partitions';
import { Batcher } from './batcher';
import { CallbackPool } from './callback-pool';
import {
  type Added,
  checkMessages,
  GalaxyTalosException,
  type Message,
  ProducerNotActiveException,
  type UserMessageCallback,
} from './message';
import { Partitioner } from './partitioner';
import { confOf, type Settings, settingsOf, type TalosProperties } from './properties';
import { put } from './put';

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
    this.#batcher = new Batcher(this.#settings, (partition, messages) => {
      this.#put(partition, messages);
    });
    this.#channel = new Channel(confOf(this.#settings, options.conf));
    this.#ready = this.#start();
    // It is for `ready` to tell, however late it is called.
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
    await new Promise<void>((resolve) => {
      const add = (): void => {
        this.#blocked.delete(add);
        this.#buffer(messages, partitioner);
        resolve();
      };
      this.#blocked.add(add);
      if (this.#hasRoom) this.#unblock();
    });
  }

  /**
   * Sends all that was added, and waits for its callbacks, which therefore must not await it.
   */
  shutdown(): Promise<void> {
    return (this.#shutdown ??= this.#end());
  }

  /** The same as `shutdown`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.shutdown();
  }

  async #start(): Promise<void> {
    const count = await this.#countPartitions();
    if (this.#channel.isClosed) throw new ProducerNotActiveException('The producer is shut down');
    if (typeof count !== 'number') {
      await this.shutdown();
      throw new GalaxyTalosException(count);
    }
    this.#partitioner = new Partitioner(count, this.#settings);
    this.#checkLater(this.#partitioner);
  }

  #countPartitions(): ReturnType<typeof countPartitions> {
    const timeoutMs = Number(readProperty(this.#channel.conf, 'socket.timeout.ms'));
    return countPartitions(this.#channel, this.#topic, timeoutMs);
  }

  #checkLater(partitioner: Partitioner): void {
    this.#nextCheck = setTimeout(async () => {
      const count = await this.#countPartitions();
      // Without an answer the old count stands, and sends tell of the trouble.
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

  #buffer(messages: readonly Added[], partitioner: Partitioner): void {
    const now = performance.now();
    for (const message of messages) {
      this.#buffered.messages++;
      this.#buffered.bytes += message.size;
      this.#batcher.add(partitioner.place(message.key, now), message);
    }
  }

  #put(partition: number, messages: readonly Added[]): void {
    const count = messages.length;
    const bytes = messages.reduce((sum, { size }) => sum + size, 0);
    put(this.#channel, this.#topic, partition, messages, (results) => {
      // Before the callbacks run, or one that adds its messages again could wait for itself.
      this.#buffered.messages -= count;
      this.#buffered.bytes -= bytes;
      // Not at once: this may be the middle of another list.
      void Promise.resolve().then(() => {
        this.#unblock();
      });
      for (const result of results) {
        const { cause } = result;
        this.#pool.run(() =>
          cause ? this.#callback.onError({ ...result, cause }) : this.#callback.onSuccess(result),
        );
      }
    });
  }

  async #end(): Promise<void> {
    clearTimeout(this.#nextCheck);
    // Their messages are in memory already, so the limits have nothing left to protect.
    for (const add of this.#blocked) add();
    this.#batcher.releaseAll();
    await this.#channel.close();
    await this.#pool.settled();
  }
}

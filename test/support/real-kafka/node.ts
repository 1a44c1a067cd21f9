import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fetchMetadata } from './admin';
import { javaCommand } from './java';
import { kfakeCommand } from './kfake';
import { spawnLogged } from './logged-process';
import { LOOPBACK } from './ports';
import { formatProperties, type Ports, type Properties } from './properties';
import type { Release } from './releases';
import { waitUntil } from './wait';

const STARTED = /Kafka Server started|Kafka ?Server (id=)?\d+\],? started|kfake started/;

/** One broker's process. Without ZooKeeper it is also a controller. */
export class KafkaNode {
  /** The plaintext listener's `host:port`. */
  readonly address: string;
  readonly logFile: string;
  readonly dataFolder: string;
  readonly #propertiesFile: string;
  #process?: ChildProcess;
  #state: 'down' | 'starting' | 'serving' | 'paused' = 'down';

  constructor(
    private readonly release: Release,
    readonly id: number,
    /** The ports it really listens on, by listener name. */
    readonly ports: Ports,
    folder: string,
    private readonly jvmFlags?: string[],
  ) {
    this.address = `${LOOPBACK}:${ports.PLAINTEXT}`;
    this.logFile = path.join(folder, `node-${id}.log`);
    this.dataFolder = path.join(folder, `node-${id}`);
    this.#propertiesFile = path.join(folder, `node-${id}.properties`);
  }

  /** Whether it has started and is neither paused nor dead. */
  get isServing(): boolean {
    return this.#state === 'serving' && this.#isAlive();
  }

  /** Writes its properties: once, before anything else. */
  configure(properties: Properties): void {
    const text = formatProperties({ 'log.dirs': this.dataFolder, ...properties });
    writeFileSync(this.#propertiesFile, text);
    writeFileSync(this.logFile, '');
  }

  /** Formats its storage, as KRaft needs before the first start. */
  async format(formatArgs: string[]): Promise<void> {
    const args = ['kafka.tools.StorageTool', 'format', '--config', this.#propertiesFile];
    this.#process = spawnLogged(javaCommand(this.release, [...args, ...formatArgs]), this.logFile);
    const [code] = await once(this.#process, 'exit');
    if (code !== 0) throw this.#failure('could not be formatted');
  }

  /** Starts it on the data that it has, and resolves once it serves clients. */
  async start(): Promise<void> {
    if (this.#isAlive()) throw new Error(`Kafka node ${this.id} is running already`);
    const logStart = statSync(this.logFile).size;
    const command = this.release.isKfake
      ? kfakeCommand(this.ports.PLAINTEXT)
      : javaCommand(this.release, ['kafka.Kafka', this.#propertiesFile], this.jvmFlags);
    this.#process = spawnLogged(command, this.logFile);
    this.#state = 'starting';
    await waitUntil(`Kafka node ${this.id} has started`, () => {
      if (!this.#isAlive()) throw this.#failure('ended while starting');
      return STARTED.test(readFileSync(this.logFile).toString('utf8', logStart));
    });
    // kfake counts its brokers from 0.
    if (!this.release.isKfake) await this.waitToSee([this]);
    this.#state = 'serving';
  }

  /** Resolves once this node's metadata lists all these brokers. */
  async waitToSee(nodes: KafkaNode[]): Promise<void> {
    await waitUntil(`Kafka node ${this.id} lists its peers`, async () => {
      const { brokers } = await fetchMetadata(this.address);
      return nodes.every(({ id }) => brokers.has(id));
    });
  }

  /** Imitates a crash; with SIGTERM it hands over its partitions first. Resolves once it is gone. */
  async kill(signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL'): Promise<void> {
    this.#state = 'down';
    if (!this.#process || !this.#isAlive()) return;
    const exited = once(this.#process, 'exit');
    this.#process.kill(signal);
    this.#process.kill('SIGCONT');
    await exited;
  }

  /** Kills it if it runs, then starts it again on the same ports and data. */
  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  /** Freezes the process: its connections stay open and nothing answers. */
  pause(): void {
    if (this.#process?.kill('SIGSTOP')) this.#state = 'paused';
  }

  resume(): void {
    if (this.#state === 'paused' && this.#process?.kill('SIGCONT')) this.#state = 'serving';
  }

  #isAlive(): boolean {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  #failure(what: string): Error {
    const lines = readFileSync(this.logFile, 'utf8').split('\n');
    // A failed start logs its cause, and then pages about shutting down.
    const cause = lines.findLastIndex((line) => / (ERROR|FATAL) (?!.*Exiting Kafka\.$)/.test(line));
    const excerpt = cause < 0 ? lines.slice(-30) : lines.slice(cause, cause + 30);
    return new Error(`Kafka node ${this.id} ${what}:\n${excerpt.join('\n')}`);
  }
}

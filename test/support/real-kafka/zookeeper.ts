import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { javaCommand } from './java';
import { spawnLogged } from './logged-process';
import { LOOPBACK } from './ports';
import { formatProperties, SCRAM_MECHANISMS, type ScramUser } from './properties';
import type { Release } from './releases';
import { waitUntil } from './wait';

/** Holds an older cluster's metadata. It comes with Kafka's jars. */
export class ZooKeeper {
  readonly address: string;
  readonly #logFile: string;
  #process?: ChildProcess;

  constructor(
    private readonly release: Release,
    private readonly port: number,
    private readonly folder: string,
  ) {
    this.address = `${LOOPBACK}:${port}`;
    this.#logFile = path.join(folder, 'zookeeper.log');
  }

  async start(): Promise<void> {
    const file = path.join(this.folder, 'zookeeper.properties');
    const properties = {
      dataDir: path.join(this.folder, 'zookeeper'),
      clientPortAddress: LOOPBACK,
      clientPort: this.port,
      'admin.enableServer': false,
      forceSync: 'no',
    };
    writeFileSync(file, formatProperties(properties));
    const server = this.#run(['org.apache.zookeeper.server.ZooKeeperServerMain', file]);
    this.#process = server;
    await waitUntil('ZooKeeper has started', () => {
      if (server.exitCode !== null) throw new Error(`ZooKeeper ended:\n${this.#log()}`);
      return this.#log().includes('binding to port');
    });
  }

  async addUser({ name, password }: ScramUser): Promise<void> {
    const secrets = SCRAM_MECHANISMS.map((mechanism) => `${mechanism}=[password=${password}]`);
    const command = this.#run([
      ...['kafka.admin.ConfigCommand', '--zookeeper', this.address, '--alter'],
      ...['--entity-type', 'users', '--entity-name', name, '--add-config', secrets.join()],
    ]);
    const [code] = await once(command, 'exit');
    if (code !== 0) throw new Error(`The SCRAM user was not added:\n${this.#log()}`);
  }

  kill(): void {
    this.#process?.kill('SIGKILL');
  }

  #run(mainClassAndArgs: string[]): ChildProcess {
    return spawnLogged(javaCommand(this.release, mainClassAndArgs), this.#logFile);
  }

  #log(): string {
    return readFileSync(this.#logFile, 'utf8');
  }
}

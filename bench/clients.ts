// The clients under test, and how each is installed and started.
import { execFileSync, spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { ROOT } from '../scripts/build/manifest';
import { installLibrdkafka, LIBRDKAFKA_VERSION } from '../scripts/librdkafka';
import { type Host, HOSTS, installHost, isHost } from '../scripts/platforms/hosts';
import { buildBinary } from '../scripts/release/binary';
import { LINUX_X64 } from '../scripts/release/platforms';
import { compile, sourcePath } from './compile';
import { benchNode, installNodePeer, type NodePeer } from './node-peers';

/** This package with its default settings. */
export const OURS = 'rdkafka-shim';
/** This package with what a case gives as its tuning. */
export const TUNED = 'tuned';
/** Another checkout of this package, with its own defaults. */
export const BASELINE = 'baseline';
/** This package's standalone binary, with its default settings, on runtimes other than Node. */
export const OTHER_HOSTS = ['bun', 'deno'] as const;
export const NATIVE_PEERS = ['librdkafka', 'franz-go'] as const;
export const NODE_PEERS = ['node-rdkafka', 'confluent', 'platformatic', 'kafkajs'] as const;
export const CLIENT_NAMES = [OURS, TUNED, ...OTHER_HOSTS, ...NATIVE_PEERS, ...NODE_PEERS] as const;
export type ClientName = (typeof CLIENT_NAMES)[number];
export const CONTENDERS = [
  TUNED,
  OURS,
  ...OTHER_HOSTS,
  BASELINE,
  ...NATIVE_PEERS,
  ...NODE_PEERS,
] as const;
export type Contender = (typeof CONTENDERS)[number];
export type Peer = (typeof NATIVE_PEERS)[number] | (typeof NODE_PEERS)[number];

export const isCheckout = (name: Contender) =>
  name === OURS || name === TUNED || name === BASELINE || isHost(name);

export const isNative = (name: Contender) => NATIVE_PEERS.some((peer) => peer === name);

/** Which file in runners/ a Node client runs. Without these, the file that has the client's name. */
export interface RunnerChoice {
  runnerFolder?: string;
  /** For this package and the baseline. */
  runner?: string;
}

/** A client that is ready to run. */
export interface Client {
  name: Contender;
  /** Its full name and version. */
  title: string;
  command(choice: RunnerChoice): string[];
}

type Prepared = Omit<Client, 'name'>;

const NODE_PACKAGES: Record<(typeof NODE_PEERS)[number], NodePeer> = {
  'node-rdkafka': { npmName: 'node-rdkafka', version: '3.6.1', isBinding: true },
  confluent: { npmName: '@confluentinc/kafka-javascript', version: '1.11.1', isBinding: true },
  platformatic: { npmName: '@platformatic/kafka', version: '2.15.0' },
  kafkajs: { npmName: 'kafkajs', version: '2.2.4' },
};

const runnerPath = (folder: string, name: string) =>
  join(__dirname, 'runners', folder, `${name}.js`);

/** Our own runner on any checkout, so that only the package differs. Throws unless it loads. */
function prepareCheckout(folder: string, nodeFlags: string[]): Prepared {
  const node = benchNode();
  const script = `require('${OURS}'), require('${OURS}/package.json').version`;
  const load = spawnSync(node, ['--print', script], { cwd: folder, encoding: 'utf8' });
  if (load.status !== 0) throw new Error(`${folder} is no built checkout of ${OURS}`);
  return {
    title: `${OURS} ${load.stdout.trim()}`,
    command: ({ runnerFolder = '', runner = OURS }) => [
      ...[node, ...nodeFlags],
      ...[runnerPath(runnerFolder, runner), folder],
    ],
  };
}

export function prepareBaseline(folder: string, nodeFlags: string[]): Client {
  const { title, command } = prepareCheckout(folder, nodeFlags);
  return { name: BASELINE, title: `${title} as the ${BASELINE}`, command };
}

async function prepareOtherHost(host: Host): Promise<Prepared> {
  const binaryFolder = dirname(await buildBinary(LINUX_X64, 'standalone'));
  const launch = ['env', `RDKAFKA_SHIM_PREBUILD=${binaryFolder}`, await installHost(host)];
  return {
    title: `${OURS} on ${HOSTS[host].title} ${HOSTS[host].version}`,
    command: () => [...launch, runnerPath('', OURS), ROOT],
  };
}

function prepareLibrdkafka(): Prepared {
  const { library, compilerFlags } = installLibrdkafka();
  const source = sourcePath('runners', 'librdkafka.c');
  const build = (output: string) => ['cc', '-O2', '-g', '-o', output, source, ...compilerFlags];
  const program = compile('librdkafka', [source, library], build);
  return { title: `librdkafka ${LIBRDKAFKA_VERSION}`, command: () => [program] };
}

function prepareFranzGo(): Prepared {
  const folder = sourcePath('runners', 'franz-go');
  const sources = ['main.go', 'go.mod'].map((file) => join(folder, file));
  const build = (output: string) => ['go', 'build', '-C', folder, '-buildvcs=false', '-o', output];
  const program = compile('franz-go', sources, build);
  const modules = execFileSync('go', ['version', '-m', program], { encoding: 'utf8' });
  return { title: `franz-go ${/franz-go\s+v(\S+)/.exec(modules)?.[1]}`, command: () => [program] };
}

async function prepareNodePeer(name: keyof typeof NODE_PACKAGES): Promise<Prepared> {
  const peer = NODE_PACKAGES[name];
  const [node, folder] = [benchNode(), await installNodePeer(peer)];
  return {
    title: `${peer.npmName} ${peer.version}`,
    command: ({ runnerFolder = '' }) => [node, runnerPath(runnerFolder, name), folder],
  };
}

/** Installs and builds what a client needs, or rejects. `nodeFlags` go to our own runner. */
export async function prepareClient(name: ClientName, nodeFlags: string[]): Promise<Client> {
  if (name === OURS || name === TUNED) return { name, ...prepareCheckout(ROOT, nodeFlags) };
  if (isHost(name)) return { name, ...(await prepareOtherHost(name)) };
  if (name === 'librdkafka') return { name, ...prepareLibrdkafka() };
  if (name === 'franz-go') return { name, ...prepareFranzGo() };
  return { name, ...(await prepareNodePeer(name)) };
}

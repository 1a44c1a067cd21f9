// The clients under test, and how each is installed and started.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ROOT } from '../scripts/build/manifest';
import { cachePath } from '../scripts/cache';
import { installFromConda } from '../scripts/conda';
import { installLibrdkafka, LIBRDKAFKA_VERSION } from '../scripts/librdkafka';
import { compile, sourcePath } from './compile';

export const OURS = 'rdkafka-shim';
/** Another checkout of this package, which runs wherever this one does. */
export const BASELINE = 'baseline';
export const NATIVE_PEERS = ['librdkafka', 'franz-go'] as const;
export const NODE_PEERS = ['node-rdkafka', 'platformatic', 'kafkajs'] as const;
export const CLIENT_NAMES = [OURS, ...NATIVE_PEERS, ...NODE_PEERS] as const;
export type ClientName = (typeof CLIENT_NAMES)[number];
export const CONTENDERS = [OURS, BASELINE, ...NATIVE_PEERS, ...NODE_PEERS] as const;
export type Contender = (typeof CONTENDERS)[number];

/** A client that is ready to run. */
export interface Client {
  name: Contender;
  /** Its full name and version. */
  title: string;
  command: string[];
}

/** The Node that runs every Node client, whichever runs the harness. */
export const benchNode = () => join(installFromConda('nodejs', '24'), 'bin', 'node');

const runnerPath = (name: string) => join(__dirname, 'runners', `${name}.js`);

/** A client's command, with `runner` in the place of this package's usual one. */
export function commandOf({ command }: Client, runner: string = OURS): string[] {
  return command.map((word) => (word === runnerPath(OURS) ? runnerPath(runner) : word));
}

function prepareCheckout(folder: string, nodeFlags: string[]): Omit<Client, 'name'> {
  return { title: OURS, command: [benchNode(), ...nodeFlags, runnerPath(OURS), folder] };
}

/** Our own runner on another checkout, so that only the package differs. Throws unless it loads. */
export function prepareBaseline(folder: string, nodeFlags: string[]): Client {
  const load = spawnSync(benchNode(), ['--eval', `require('${OURS}')`], { cwd: folder });
  if (load.status !== 0) throw new Error(`--baseline: ${folder} is no built checkout of ${OURS}`);
  const { command } = prepareCheckout(folder, nodeFlags);
  return { name: BASELINE, title: `${BASELINE} (${folder})`, command };
}

function prepareLibrdkafka(): Omit<Client, 'name'> {
  const { library, compilerFlags } = installLibrdkafka();
  const source = sourcePath('runners', 'librdkafka.c');
  const build = (output: string) => ['cc', '-O2', '-g', '-o', output, source, ...compilerFlags];
  return {
    title: `librdkafka ${LIBRDKAFKA_VERSION}`,
    command: [compile('librdkafka', [source, library], build)],
  };
}

function prepareFranzGo(): Omit<Client, 'name'> {
  const folder = sourcePath('runners', 'franz-go');
  const sources = ['main.go', 'go.mod'].map((file) => join(folder, file));
  const build = (output: string) => ['go', 'build', '-C', folder, '-buildvcs=false', '-o', output];
  const program = compile('franz-go', sources, build);
  const modules = execFileSync('go', ['version', '-m', program], { encoding: 'utf8' });
  return { title: `franz-go ${/franz-go\s+v(\S+)/.exec(modules)?.[1]}`, command: [program] };
}

function prepareNodePeer(name: ClientName, npmName: string, version: string): Omit<Client, 'name'> {
  const node = benchNode();
  // An addon among them is tied to the major version of Node that built it.
  const major = /\d+/.exec(execFileSync(node, ['--version'], { encoding: 'utf8' }))?.[0];
  const folder = cachePath('bench', `${name}-${version}-node${major}`);
  const marker = join(folder, '.installed');
  if (!existsSync(marker)) {
    console.error(`Installing ${npmName} ${version} into ${folder}`);
    mkdirSync(folder, { recursive: true });
    // node-rdkafka's build fails when make runs jobs in parallel.
    const env = {
      ...process.env,
      JOBS: '1',
      MAKEFLAGS: '',
      PATH: dirname(node) + delimiter + process.env.PATH,
    };
    const args = [
      'install',
      '--prefix',
      folder,
      '--no-audit',
      '--no-fund',
      `${npmName}@${version}`,
    ];
    execFileSync('npm', args, { cwd: folder, env, stdio: ['ignore', 2, 2], timeout: 1_800_000 });
    writeFileSync(marker, '');
  }
  return { title: `${npmName} ${version}`, command: [node, runnerPath(name), folder] };
}

/** Installs and builds what a client needs, or throws. `nodeFlags` go to our own runner. */
export function prepareClient(name: ClientName, nodeFlags: string[]): Client {
  const preparers = {
    [OURS]: () => prepareCheckout(ROOT, nodeFlags),
    librdkafka: prepareLibrdkafka,
    'franz-go': prepareFranzGo,
    'node-rdkafka': () => prepareNodePeer(name, 'node-rdkafka', '3.6.1'),
    platformatic: () => prepareNodePeer(name, '@platformatic/kafka', '2.15.0'),
    kafkajs: () => prepareNodePeer(name, 'kafkajs', '2.2.4'),
  };
  return { name, ...preparers[name]() };
}

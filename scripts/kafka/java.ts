// Runs Kafka's Java programs, from jars that Maven fetches once into the user's cache.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { isOnPath } from '../build/commands';
import { ROOT } from '../build/manifest';
import { requirePrograms } from '../build/setup';

const HERE = path.join(ROOT, 'scripts/kafka');
const POM = path.join(HERE, 'pom.xml');
const CACHE = path.join(
  process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'),
  'rdkafka-shim',
);

const JAVA = {
  name: 'java',
  packages: { 'apt-get': ['default-jre-headless'], apk: ['openjdk17-jre'], brew: ['openjdk'] },
};
const MAVEN = { name: 'mvn', packages: { 'apt-get': ['maven'], apk: ['maven'], brew: ['maven'] } };

/** These trade peak speed for a quick start. A benchmark should pass its own. */
const QUICK_START_FLAGS = [
  '-Xms256m',
  '-Xmx768m',
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
];

function fetchJars(folder: string): void {
  requirePrograms([MAVEN]);
  console.error(`Fetching Apache Kafka's jars into ${folder}`);
  fs.mkdirSync(CACHE, { recursive: true });
  // Renamed when whole, so that an interrupted download is never taken for a finished one.
  const partial = fs.mkdtempSync(`${folder}.partial-`);
  try {
    const args = ['--quiet', '--batch-mode', '--file', POM, 'dependency:copy-dependencies'];
    const properties = [
      '-DincludeScope=runtime',
      `-DoutputDirectory=${partial}`,
      `-Dmaven.repo.local=${path.join(CACHE, 'maven')}`,
    ];
    execFileSync('mvn', [...args, ...properties], { stdio: 'inherit' });
    if (!fs.existsSync(folder)) fs.renameSync(partial, folder);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
}

function classPath(): string {
  const digest = createHash('sha256').update(fs.readFileSync(POM)).digest('hex');
  const folder = path.join(CACHE, `kafka-${digest.slice(0, 12)}`);
  if (!fs.existsSync(folder)) fetchJars(folder);
  return path.join(folder, '*');
}

/**
 * Starts a main class with its output appended to a file. A pipe would stall the JVM whenever a
 * test blocks this thread.
 */
export function spawnJava(
  mainClassAndArgs: string[],
  logFile: string,
  jvmFlags = QUICK_START_FLAGS,
): ChildProcess {
  requirePrograms([JAVA]);
  const logging = `-Dlog4j2.configurationFile=${path.join(HERE, 'log4j2.properties')}`;
  const java = ['java', ...jvmFlags, logging, '-cp', classPath(), ...mainClassAndArgs];
  // With this, not even a crash of our process leaves a broker running.
  const [program, ...args] = isOnPath('setpriv') ? ['setpriv', '--pdeathsig=KILL', ...java] : java;
  const log = fs.openSync(logFile, 'a');
  try {
    return spawn(program, args, { stdio: ['ignore', log, log] });
  } finally {
    fs.closeSync(log);
  }
}

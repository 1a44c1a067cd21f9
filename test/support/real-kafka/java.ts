// Runs Kafka's Java programs, from jars that Maven fetches once into the user's cache.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../../scripts/build/manifest';
import { requirePrograms } from '../../../scripts/build/setup';
import { cachePath } from '../../../scripts/cache';
import { installFromConda } from '../../../scripts/conda';
import type { Release } from './releases';

const HERE = path.join(ROOT, 'test/support/real-kafka');

const JAVA = {
  name: 'java',
  packages: { 'apt-get': ['default-jre-headless'], apk: ['openjdk17-jre'], brew: ['openjdk'] },
};
const MAVEN = { name: 'mvn', packages: { 'apt-get': ['maven'], apk: ['maven'], brew: ['maven'] } };

/** These trade peak speed for a quick start. A benchmark should pass its own. */
export const QUICK_START_FLAGS = [
  '-Xms256m',
  '-Xmx768m',
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
];

const pomOf = (release: Release) =>
  path.join(HERE, release.isAtLeast('4.0') ? 'pom.xml' : 'pom-before-4.xml');

function fetchJars(release: Release, folder: string): void {
  requirePrograms([MAVEN]);
  console.error(`Fetching Apache Kafka's jars into ${folder}`);
  fs.mkdirSync(cachePath(), { recursive: true });
  // Renamed when whole, so that an interrupted download is never taken for a finished one.
  const partial = fs.mkdtempSync(`${folder}.partial-`);
  try {
    const args = [
      '--quiet',
      '--batch-mode',
      '--file',
      pomOf(release),
      'dependency:copy-dependencies',
    ];
    const properties = [
      `-Dkafka.version=${release.version}`,
      `-Dscala.version=${release.isAtLeast('2.4') ? '2.13' : '2.12'}`,
      '-DincludeScope=runtime',
      `-DoutputDirectory=${partial}`,
      `-Dmaven.repo.local=${cachePath('maven')}`,
    ];
    execFileSync('mvn', [...args, ...properties], { stdio: 'inherit' });
    if (!fs.existsSync(folder)) fs.renameSync(partial, folder);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
}

function classPath(release: Release): string {
  const digest = createHash('sha256')
    .update(fs.readFileSync(pomOf(release)))
    .digest('hex');
  const folder = cachePath(`kafka-${release.version}-${digest.slice(0, 12)}`);
  if (!fs.existsSync(folder)) fetchJars(release, folder);
  return path.join(folder, '*');
}

// Before 3.0, Kafka and its ZooKeeper predate Java 17.
function javaFor(release: Release): string {
  if (!release.isAtLeast('3.0')) return path.join(installFromConda('openjdk', '8'), 'bin/java');
  requirePrograms([JAVA]);
  return 'java';
}

/** The command that runs a main class of a Kafka release. */
export function javaCommand(
  release: Release,
  mainClassAndArgs: string[],
  jvmFlags = QUICK_START_FLAGS,
): string[] {
  const logging = release.isAtLeast('4.0')
    ? [`-Dlog4j2.configurationFile=${path.join(HERE, 'log4j2.properties')}`]
    : [
        `-Dlog4j.configuration=file:${path.join(HERE, 'log4j.properties')}`,
        '-Dzookeeper.jmx.log4j.disable=true',
      ];
  return [
    javaFor(release),
    ...jvmFlags,
    ...logging,
    '-cp',
    classPath(release),
    ...mainClassAndArgs,
  ];
}

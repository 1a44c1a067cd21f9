// What a handle does for its producer's disk spool. The rules are the core's.
import { mkdirSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { EIO } from '../base/errors/errno';
import { addon, type SpoolOptions } from '../binding/addon';
import {
  type ResolvedConf,
  type ResolvedTopicConf,
  resolveTopicConf,
} from '../conf/resolve/resolve';

const OWNER_ONLY = 0o700;

/** Makes the spool's directory if it is missing, or throws. Null without a spool. */
export function prepareSpool(conf: ResolvedConf, reportFlags: number): SpoolOptions | null {
  const given = conf.settings['queue.spool.directory'];
  if (given === '') return null;
  // The process may change its working directory.
  const directory = resolve(given);
  try {
    mkdirSync(directory, { recursive: true, mode: OWNER_ONLY });
  } catch (cause) {
    throw new Error(`Cannot make the spool directory: ${(cause as Error).message}`, { cause });
  }
  const { settings, partitioner } = resolveTopicConf(conf, null) as ResolvedTopicConf;
  return { directory, topic: settings, reportFlags, hasDefaultPartitioner: partitioner !== null };
}

/** Why a spool last refused one of this thread's messages with `_FS`. */
export function diskErrno(): number {
  return (constants.errno as Partial<Record<string, number>>)[addon.diskErrno()] ?? EIO;
}

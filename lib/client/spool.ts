// What a handle does for its producer's disk spool. The rules are the core's.
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { EIO } from '../base/errors/errno';
import { addon, type SpoolOptions } from '../binding/addon';
import {
  type ResolvedConf,
  type ResolvedTopicConf,
  resolveTopicConf,
} from '../conf/resolve/resolve';

/** The options for the whole directory. Null without a spool. */
export function prepareSpool(conf: ResolvedConf, reportFlags: number): SpoolOptions | null {
  const given = conf.settings['queue.spool.directory'];
  if (given === '') return null;
  // The process may change its working directory.
  const directory = resolve(given);
  const { settings, partitioner } = resolveTopicConf(conf, null) as ResolvedTopicConf;
  const hasDefaultPartitioner = partitioner !== null;
  return { directory, claim: 'fromAdopter', topic: settings, reportFlags, hasDefaultPartitioner };
}

/** Why a spool last refused one of this thread's messages with `_FS`. */
export function diskErrno(): number {
  return (constants.errno as Partial<Record<string, number>>)[addon.diskErrno()] ?? EIO;
}

// `rdkafka-shim spool VERB DIR`. docs/cli.md describes it.
import { Display } from '../display';
import { drop, retry } from './amend';
import { drain } from './drain';
import { dump } from './dump';
import type { SpoolOptions } from './options';
import { findParts } from './parts';
import { stat } from './stat';

/** Runs the verb, and says whether all went well. */
export async function runVerb(options: SpoolOptions): Promise<boolean> {
  const { failed, shared } = options;
  const { topic } = shared;
  const display = new Display(shared.quiet);
  const parts = findParts(options.directory);
  switch (options.verb) {
    case 'stat':
      return stat(parts, options.json);
    case 'dump':
      return dump(parts, { waiting: !failed, failed, topic }, display);
    case 'drain':
      return drain(parts, options, display);
    case 'retry':
      return retry(parts, topic, display);
    case 'drop': {
      const waiting = topic !== undefined && !failed;
      return drop(parts, { waiting, failed: true, topic }, options.yes, display);
    }
  }
}

#!/usr/bin/env node
// The rdkafka-shim command. docs/cli.md describes it.
import '../runtime';
import { isatty } from 'node:tty';
import { PACKAGE_VERSION } from '../base/version';
import { Display } from './display';
import { parseOptions } from './options';
import { parseSpoolOptions } from './spool/options';
import { USAGE, UsageError } from './usage';

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;

// The library is imported late, so that a binary that does not load is an error like any other.
async function run(args: string[]): Promise<boolean> {
  if (args[0] === 'spool') {
    const spoolOptions = parseSpoolOptions(args.slice(1));
    return spoolOptions ? (await import('./spool/verbs.js')).runVerb(spoolOptions) : run(['-h']);
  }
  const options = parseOptions(args, isatty(0));
  const display = new Display(options.quiet);
  switch (options.mode) {
    case 'produce':
      return (await import('./produce.js')).produce(options, display);
    case 'list':
      return (await import('./list.js')).list(options, display);
    case 'properties':
      (await import('../index.js')).rd_kafka_conf_properties_show(process.stdout);
      return true;
    case 'version':
      console.log(`rdkafka-shim ${PACKAGE_VERSION}`);
      return true;
    case 'help':
      if (args.length === 0) throw new UsageError(USAGE.trimEnd());
      process.stdout.write(USAGE);
      return true;
  }
}

// A reader that has left, as `head` does, must not end the sending.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    console.error(`% Cannot write the output: ${error.message}`);
    process.exit(EXIT_FAILURE);
  });
}

// Until the run says otherwise, so that no early end of the event loop passes for success.
process.exitCode = EXIT_FAILURE;
run(process.argv.slice(2)).then(
  (isSuccess) => {
    if (isSuccess) process.exitCode = 0;
  },
  (error: Error) => {
    console.error(`% ${error.message}`);
    if (error instanceof UsageError) process.exitCode = EXIT_USAGE;
  },
);

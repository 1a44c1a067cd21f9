import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { isOnPath } from '../../../scripts/build/commands';

/**
 * Starts a server with its output appended to a file. A pipe would stall it whenever a test blocks
 * this thread.
 */
export function spawnLogged(command: string[], logFile: string, env = process.env): ChildProcess {
  // With this, not even a crash of our process leaves a broker running.
  const guard = isOnPath('setpriv') ? ['setpriv', '--pdeathsig=KILL'] : [];
  const [program, ...args] = [...guard, ...command];
  const log = openSync(logFile, 'a');
  try {
    return spawn(program, args, { stdio: ['ignore', log, log], env });
  } finally {
    closeSync(log);
  }
}

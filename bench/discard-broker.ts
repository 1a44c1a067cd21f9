// Starts discard_broker.cpp as a process of its own.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { compile, sourcePath } from './compile';
import type { Destination, Received } from './destination';

/** With `stall`, the broker stops reading after the first record, until `resume`. */
export async function startDiscardBroker(
  partitions: number,
  stall: boolean,
  replyDelayMs = 0,
): Promise<Destination> {
  const sources = [sourcePath('discard_broker.cpp'), sourcePath('discard_wire.h')];
  const build = (output: string) => [
    'c++',
    '-std=c++20',
    '-O2',
    '-pthread',
    '-o',
    output,
    sources[0],
  ];
  const args = [String(partitions), String(replyDelayMs), ...(stall ? ['stall'] : [])];
  const broker = spawn(compile('discard_broker', sources, build), args, {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface(broker.stdout)[Symbol.asyncIterator]();
  const readLine = async (): Promise<string> => {
    const line = await lines.next();
    if (line.done) throw new Error('the discarding broker ended early');
    return line.value;
  };
  return {
    brokers: `127.0.0.1:${await readLine()}`,
    topic: 'bench',
    caFile: '',
    resume: () => broker.stdin.write('\n'),
    async finish() {
      broker.stdin.end();
      return JSON.parse(await readLine()) as Received;
    },
  };
}

// `spool retry` and `spool drop`.
import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { type Selection, spoolFiles } from '../../binding/spool-files';
import type { Display } from '../display';
import { count } from '../tally';
import { UsageError } from '../usage';
import { freeParts, type Part, sumOf } from './parts';

// Damage is shown here, as taking the lock records a missing file's messages as gone for good.
function countSelected(parts: readonly Part[], selection: Selection, display: Display) {
  const counted = freeParts(parts, display).map(({ directory }) => {
    const { topics, damage } = spoolFiles.sumUpSpool(directory, selection, Date.now());
    for (const text of damage) display.problem(text);
    const waiting = sumOf(topics, (sums) => sums.messages);
    const failed = sumOf(topics, (sums) => sums.failed);
    return { directory, waiting, failed, isDamaged: damage.length > 0 };
  });
  return {
    hasFreePart: counted.length > 0,
    affected: counted.filter((part) => part.waiting + part.failed > 0),
    waiting: sumOf(counted, (part) => part.waiting),
    failed: sumOf(counted, (part) => part.failed),
    isAllWell: counted.length === parts.length && !counted.some((part) => part.isDamaged),
  };
}

/** Puts failed messages back in line. False if a part is held or damaged, or a message stays failed. */
export function retry(
  parts: readonly Part[],
  topic: string | undefined,
  display: Display,
): boolean {
  const selection = { waiting: false, failed: true, topic };
  const { hasFreePart, affected, failed, isAllWell } = countSelected(parts, selection, display);
  if (!hasFreePart) return false;
  const retried = sumOf(affected, ({ directory }) =>
    spoolFiles.retrySpooled(directory, selection, Date.now()),
  );
  display.note(`Put ${count(retried, 'failed message')} back in line`);
  if (retried < failed) {
    display.problem(
      `Left ${count(failed - retried, 'message')} as failed: past their message.timeout.ms, they would be dropped unsent`,
    );
  }
  return isAllWell && retried >= failed;
}

function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    // Ctrl-C and Ctrl-D close the interface without an answer.
    terminal.on('close', () => {
      resolve(false);
    });
    terminal.question(`% ${question} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      terminal.close();
    });
  });
}

/** Removes the messages once the operator has agreed. False if not, or a part is held or damaged. */
export async function drop(
  parts: readonly Part[],
  selection: Selection,
  hasAgreed: boolean,
  display: Display,
): Promise<boolean> {
  const counted = countSelected(parts, selection, display);
  if (!counted.hasFreePart) return false;
  const subject = [
    ...(selection.waiting ? [count(counted.waiting, 'waiting message'), 'and'] : []),
    count(counted.failed, 'failed message'),
    ...(selection.topic === undefined ? [] : [`of topic ${JSON.stringify(selection.topic)}`]),
  ].join(' ');
  if (counted.affected.length > 0 && !hasAgreed) {
    if (!isatty(0))
      throw new UsageError(`To drop ${subject} with no terminal to ask on, give --yes`);
    if (!(await confirm(`Drop ${subject} for good?`))) {
      display.problem('Nothing was dropped');
      return false;
    }
  }
  for (const { directory, waiting, failed } of counted.affected)
    spoolFiles.dropSpooled(directory, selection, waiting + failed);
  display.note(`Dropped ${subject}`);
  return counted.isAllWell;
}

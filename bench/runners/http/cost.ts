// From the phases of an HTTP case to the cost of sending.
import { median } from '../../figures';
import type { Outcome } from '../../job';

/** What the server did in one phase. */
export interface Phase {
  seconds: number;
  requests: number;
  messages: number;
  /** CPU time of the main thread, and of all threads. */
  loopSeconds: number;
  processSeconds: number;
}

type Cost = Pick<Outcome, 'sendLoopSeconds' | 'sendProcessSeconds' | 'offeredShare'>;

/**
 * Medians over the sending phases. Each is compared with the quiet phases before and after it,
 * which cancels a drift in the machine's speed. So `quiet` has one phase more than `sending`.
 */
export function costOfSending(quiet: Phase[], sending: Phase[], pace: number): Cost {
  const addedTo = (time: 'loopSeconds' | 'processSeconds') =>
    median(
      sending.map((phase, index) => {
        const [before, after] = [quiet[index], quiet[index + 1]];
        const forRequest = (before[time] + after[time]) / (before.requests + after.requests);
        return (phase[time] - forRequest * phase.requests) / phase.messages;
      }),
    );
  return {
    sendLoopSeconds: addedTo('loopSeconds'),
    sendProcessSeconds: addedTo('processSeconds'),
    offeredShare: median(sending.map(({ messages, seconds }) => messages / seconds / pace)),
  };
}

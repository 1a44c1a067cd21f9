import type { Channel } from '../common/channel';
import type { Failure } from '../common/errors';
import { type Added, GalaxyTalosException, type UserMessageResult } from './message';

/**
 * Sends messages to one partition. Kafka may take some and not others, so `done` gets a result for
 * each way in which they ended.
 */
export function put(
  channel: Channel,
  topic: string,
  partitionId: number,
  messages: readonly Added[],
  done: (results: UserMessageResult[]) => void,
): void {
  const originals = messages.map(({ original }) => original);
  const failures = new Map<number, Failure>();
  let unsettled = messages.length;

  const settle = (): void => {
    if (--unsettled > 0) return;
    const results = new Map<string | undefined, UserMessageResult>();
    for (const [index, original] of originals.entries()) {
      const failure = failures.get(index);
      const kind = failure && `${failure.code} ${failure.status}`;
      let result = results.get(kind);
      if (!result) {
        const cause = failure ? new GalaxyTalosException(failure) : null;
        results.set(kind, (result = { partitionId, messageList: [], cause }));
      }
      result.messageList.push(original);
    }
    done([...results.values()]);
  };

  for (const [index, { key, value, sender }] of messages.entries()) {
    const failed = (failure: Failure): void => {
      failures.set(index, failure);
      settle();
    };
    sender.runInAsyncScope(() => {
      channel.send({ topic, partition: partitionId, key, value, delivered: settle, failed });
    });
  }
  channel.hurry();
}

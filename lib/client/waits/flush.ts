import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__FATAL,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { addon } from '../../binding/addon';
import type { HandleBase } from '../handle-base';
import type { Wait } from './waiting';

interface Flushed extends HandleBase {
  readonly waitingSends: number;
  serve(): number;
  needsEventsDestroyed(): boolean;
}

function resultOf(client: Flushed): rd_kafka_resp_err_t {
  // After a fatal error a spool keeps its messages, which then have no outcome.
  if (client.hasSpool && addon.fatalError(client.port)[0] !== 0) return RD_KAFKA_RESP_ERR__FATAL;
  const code = addon.takeUnreportedError(client.port);
  // The error callback gets the topic and the count.
  if (code !== 0) client.serve();
  return code;
}

/** Waits until each of the handle's messages has settled and had its report served. */
export function flushing(
  client: Flushed,
  isBlocking: boolean,
  timeoutMs: number,
): Wait<rd_kafka_resp_err_t> {
  const { port } = client;
  // A flush that does not wait only ends the lingering, so its messages still get their drain.
  const giveUp = (): void => {
    if (timeoutMs > 0 && !client.destroyed) addon.giveUp(port);
  };
  return {
    step() {
      addon.expedite(port);
      client.serve();
      if (client.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
      const [unsettled, unserved] = addon.counts(port);
      // Checked after the counts, as an owner's destroy also empties the queue, and must not pass
      // for success.
      if (client.hasEnded()) return RD_KAFKA_RESP_ERR__DESTROY;
      if (unsettled + unserved + client.waitingSends === 0) return resultOf(client);
      if (client.interrupted) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      if (isBlocking && client.needsEventsDestroyed()) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      // Callbacks and waiting sends may have queued more.
      addon.expedite(port);
      return undefined;
    },
    timedOut() {
      giveUp();
      return RD_KAFKA_RESP_ERR__TIMED_OUT;
    },
    aborted: giveUp,
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  };
}

import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__FATAL,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { addon } from '../../binding/addon';
import type { HandleBase } from '../handle-base';
import type { Wait } from './waiting';

interface Flushed extends HandleBase {
  readonly waitingSends: number;
  serve(): number;
  isHeldByEvents(): boolean;
}

/** Waits until each of the handle's messages has settled and had its report served. */
export function flushing(client: Flushed, isBlocking: boolean): Wait<rd_kafka_resp_err_t> {
  const { port } = client;
  return {
    step() {
      addon.expedite(port);
      client.serve();
      if (client.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
      const [unsettled, unserved] = addon.counts(port);
      // Asked after the counts: an owner's destroy empties the queue too.
      if (client.hasEnded()) return RD_KAFKA_RESP_ERR__DESTROY;
      if (unsettled + unserved + client.waitingSends === 0) {
        // After a fatal error a spool keeps its messages, which then have no outcome.
        const isStopped = client.hasSpool && addon.fatalError(port)[0] !== 0;
        return isStopped ? RD_KAFKA_RESP_ERR__FATAL : RD_KAFKA_RESP_ERR_NO_ERROR;
      }
      if (client.interrupted) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      if (isBlocking && client.isHeldByEvents()) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      // Callbacks and waiting sends may have queued more.
      addon.expedite(port);
      return undefined;
    },
    timedOut: () => RD_KAFKA_RESP_ERR__TIMED_OUT,
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  };
}

import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/error-codes';
import { addon } from '../../binding/addon';
import type { Client } from '../client';
import type { Wait } from './waiting';

/** Whether only `rd_kafka_event_destroy` can empty the queue, which a blocked thread cannot call. */
export function isHeldByEvents({ port, events }: Client): boolean {
  if (events.heldMessages === 0) return false;
  const [unsettled, unserved] = addon.counts(port);
  return unsettled === 0 && unserved === events.heldMessages;
}

/** Waits until each of the handle's messages has settled and had its report served. */
export function flushing(client: Client, isBlocking: boolean): Wait<rd_kafka_resp_err_t> {
  const { dispatcher, port, sends } = client;
  return {
    step() {
      addon.expedite(port);
      dispatcher.serve();
      if (client.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
      const [unsettled, unserved] = addon.counts(port);
      // Asked after the counts: an owner's destroy empties the queue too.
      if (client.hasEnded()) return RD_KAFKA_RESP_ERR__DESTROY;
      if (unsettled + unserved + sends.size === 0) return RD_KAFKA_RESP_ERR_NO_ERROR;
      if (dispatcher.interrupted) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      if (isBlocking && isHeldByEvents(client)) return RD_KAFKA_RESP_ERR__TIMED_OUT;
      // Callbacks and waiting sends may have queued more.
      addon.expedite(port);
      return undefined;
    },
    timedOut: () => RD_KAFKA_RESP_ERR__TIMED_OUT,
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  };
}

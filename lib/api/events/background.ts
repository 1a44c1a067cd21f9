// C's background thread, which here is the event loop.
import { checkCallback } from '../../base/calls/arguments';
import type { BackgroundEventCallback } from '../../base/callbacks/callbacks';
import type { rd_kafka_t } from '../../base/handles/handle';
import { addon } from '../../binding/addon';
import { confs, type rd_kafka_conf_t } from '../../conf/state/conf-handles';
import { type Client, clientOf } from '../../client/client';
import { EventList } from '../../client/reports/event-queue';
import { rd_kafka_event_destroy } from './events';
import {
  rd_kafka_queue_cb_event_enable,
  rd_kafka_queue_length,
  rd_kafka_queue_poll,
  rd_kafka_queue_t,
} from './queues';

const lists = new WeakMap<Client, EventList>();

function serve(client: Client, queue: rd_kafka_queue_t): void {
  const { callbacks, opaque } = client.conf;
  try {
    for (let left = rd_kafka_queue_length(queue); left > 0 && !client.destroyed; left--) {
      const event = rd_kafka_queue_poll(queue, 0);
      if (event === null) return;
      if (callbacks.background_event_cb)
        callbacks.background_event_cb(client.handle, event, opaque);
      else rd_kafka_event_destroy(event);
    }
  } finally {
    // Without this wake, the remaining events would wait for the next event to arrive.
    if (!client.destroyed && rd_kafka_queue_length(queue) > 0) addon.wake(client.port);
  }
}

function startList(client: Client): EventList {
  const list = new EventList();
  const queue = new rd_kafka_queue_t(client, list);
  rd_kafka_queue_cb_event_enable(queue, serve.bind(undefined, client, queue), null);
  lists.set(client, list);
  return list;
}

/** Sets the callback that gets the background queue's events. It must destroy each one. */
export function rd_kafka_conf_set_background_event_cb<Opaque>(
  conf: rd_kafka_conf_t,
  event_cb: BackgroundEventCallback<Opaque> | null,
): void {
  const call = 'rd_kafka_conf_set_background_event_cb';
  const { callbacks } = confs.unwrap(call, 'conf', conf);
  Object.assign(callbacks, { background_event_cb: checkCallback(call, 'event_cb', event_cb) });
}

/**
 * A queue that the event loop serves, as a target for `rd_kafka_queue_forward`. Its events go to
 * the background event callback, or are destroyed if there is none.
 */
export function rd_kafka_queue_get_background(rk: rd_kafka_t): rd_kafka_queue_t {
  const client = clientOf('rd_kafka_queue_get_background', rk);
  return new rd_kafka_queue_t(client, lists.get(client) ?? startList(client));
}

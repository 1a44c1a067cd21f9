// Takes a conf's interceptors to a new handle.
import { channel } from 'node:diagnostics_channel';
import { addon } from '../../binding/addon';
import { ConfChains, ERRSTR_SIZE } from '../../conf/interceptors/conf-chains';
import { confs, rd_kafka_conf_t } from '../../conf/state/conf-handles';
import { ConfState } from '../../conf/state/state';
import type { Client } from '../client';
import { HandleChains, logFailure } from './handle-chains';

const newHandles = channel('rdkafka-shim:new');

/** The chains of the handles whose `on_new` is running. */
export const openChains = new WeakMap<Client, HandleChains>();

/**
 * Publishes the conf of a handle that is about to be made, for monitoring agents, and returns the
 * conf.
 */
export function publishConf(call: string, given: rd_kafka_conf_t | null): rd_kafka_conf_t {
  const conf = given === null ? confs.wrap(new rd_kafka_conf_t(), new ConfState()) : given;
  confs.unwrap(call, 'conf', conf);
  newHandles.publish(conf);
  return conf;
}

/** Runs the conf's `on_new`, and then `begin`, unless an interceptor has destroyed the handle. */
export function installInterceptors(
  client: Client,
  conf: rd_kafka_conf_t,
  begin: (client: Client) => void,
): void {
  const confChains = ConfChains.of(confs.unwrap('rd_kafka_new', 'conf', conf));
  if (!confChains.on_new.isEmpty) runOnNew(client, conf, confChains);
  if (client.destroyed) return;
  begin(client);
  // The conf is retained only now, as a conf that made no handle still belongs to its caller.
  client.onDestroy(confChains.retain());
}

function runOnNew(client: Client, conf: rd_kafka_conf_t, { on_new }: ConfChains): void {
  const chains = new HandleChains(client);
  const errstr = { value: '' };
  openChains.set(client, chains);
  client.enterCallbacks();
  on_new
    .loggingTo(logFailure.bind(undefined, client))
    .run((method, opaque) => method(client.handle, conf, opaque, errstr, ERRSTR_SIZE), errstr);
  openChains.delete(client);
  if (chains.noticeKinds !== 0) addon.watchTraffic(client.port, chains.noticeKinds);
  client.intercept(chains);
  client.leaveCallbacks();
}

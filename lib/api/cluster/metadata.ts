// What the cluster says about itself. These calls serve no reports, and none sets errno.
import {
  checkCell,
  checkInt32,
  checkString,
  checkTruth,
  wrongType,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import type { rd_kafka_metadata_t } from '../../base/cluster/metadata-types';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { addon } from '../../binding/addon';
import { type Client, clientOf, topicOf } from '../../client/client';
import { TOPIC_NAME_BYTES_MAX } from '../../client/topics';
import { type Query, queryAsync, queryBlocking } from '../../client/waits/queries';
import { checkSignal, checkTimeout, type Wait } from '../../client/waits/waiting';

function metadataQuery(
  call: string,
  ...[rk, all_topics, only_rkt, metadatap, timeout_ms]: Parameters<typeof rd_kafka_metadata>
): Query {
  const client = clientOf(call, rk);
  const wantsAll = checkTruth(call, 'all_topics', all_topics);
  const only = only_rkt === null ? null : [topicOf(call, only_rkt).name];
  checkCell(call, 'metadatap', metadatap);
  return {
    client,
    timeoutMs: checkTimeout(call, timeout_ms),
    namesTransport: true,
    ask: () =>
      addon.askMetadata(client.port, wantsAll ? null : (only ?? addon.topicsInUse(client.port))),
    accept([, metadata]) {
      metadatap.value = metadata;
    },
  };
}

/**
 * Asks a broker about the brokers and about all topics, or else `only_rkt`, or else the topics that
 * this producer uses. A missing topic that is asked for by name may be created, as by a message.
 *
 * Returns 0 and fills `metadatap`; `_TRANSPORT` if no broker could be reached in time; or
 * `_TIMED_OUT` if one was asked and has not answered.
 */
export function rd_kafka_metadata(
  rk: rd_kafka_t,
  all_topics: boolean | number,
  only_rkt: rd_kafka_topic_t | null,
  metadatap: Out<rd_kafka_metadata_t>,
  timeout_ms: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_metadata';
  return queryBlocking(metadataQuery(call, rk, all_topics, only_rkt, metadatap, timeout_ms));
}

/** As `rd_kafka_metadata`, while the event loop runs. Gives `_DESTROY` if the handle is destroyed. */
export function rd_kafka_metadata_async(
  rk: rd_kafka_t,
  all_topics: boolean | number,
  only_rkt: rd_kafka_topic_t | null,
  metadatap: Out<rd_kafka_metadata_t>,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_metadata_async';
  checkSignal(call, signal);
  return queryAsync(metadataQuery(call, rk, all_topics, only_rkt, metadatap, timeout_ms), signal);
}

/** Does nothing: metadata is a plain object, and stays readable. */
export function rd_kafka_metadata_destroy(metadata: rd_kafka_metadata_t | null | undefined): void {
  if (metadata !== undefined && typeof metadata !== 'object')
    throw wrongType('rd_kafka_metadata_destroy', 'metadata', 'an rd_kafka_metadata_t', metadata);
}

/**
 * Whether a broker answers now: it sends a request, and trusts nothing remembered. Gives 0 for yes;
 * `_TRANSPORT` if no broker could be reached and logged in to in time; `_TIMED_OUT` if one was
 * asked and has not answered; or `_DESTROY`.
 */
export function rd_kafka_ping_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_ping_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  const timeoutMs = checkTimeout(call, timeout_ms);
  const ask = (): number => addon.askMetadata(client.port, []);
  return queryAsync(
    { client, timeoutMs, namesTransport: true, ask, accept: () => undefined },
    signal,
  );
}

// Null for a name that no topic can have.
function watermarkQuery(
  call: string,
  ...[rk, topic, partition, low, high, timeout_ms]: Parameters<
    typeof rd_kafka_query_watermark_offsets
  >
): Query | null {
  const client = clientOf(call, rk);
  checkString(call, 'topic', topic);
  checkInt32(call, 'partition', partition);
  checkCell(call, 'low', low);
  checkCell(call, 'high', high);
  const timeoutMs = checkTimeout(call, timeout_ms);
  if (Buffer.byteLength(topic) > TOPIC_NAME_BYTES_MAX) return null;
  const committedOnly = client.conf.settings['isolation.level'] === 'read_committed';
  return {
    client,
    timeoutMs,
    namesTransport: false,
    ask: () => addon.askWatermarks(client.port, topic, partition, committedOnly),
    accept(answer) {
      [, , low.value, high.value] = answer;
    },
  };
}

/**
 * Asks a partition's leader for its first offset and the one after its last. Unless
 * `isolation.level` is `read_uncommitted`, `high` stops at the first open transaction.
 *
 * Returns 0 and fills both cells; `_UNKNOWN_PARTITION` for a missing topic or partition, which it
 * never creates; `_TIMED_OUT`, or `_ALL_BROKERS_DOWN` if no broker is connected by then;
 * `_INVALID_ARG` for a name over 512 bytes; or the broker's refusal.
 */
export function rd_kafka_query_watermark_offsets(
  rk: rd_kafka_t,
  topic: string,
  partition: number,
  low: Out<number>,
  high: Out<number>,
  timeout_ms: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_query_watermark_offsets';
  const query = watermarkQuery(call, rk, topic, partition, low, high, timeout_ms);
  return query ? queryBlocking(query) : RD_KAFKA_RESP_ERR__INVALID_ARG;
}

/** As `rd_kafka_query_watermark_offsets`, while the event loop runs. May also give `_DESTROY`. */
export function rd_kafka_query_watermark_offsets_async(
  rk: rd_kafka_t,
  topic: string,
  partition: number,
  low: Out<number>,
  high: Out<number>,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_query_watermark_offsets_async';
  checkSignal(call, signal);
  const query = watermarkQuery(call, rk, topic, partition, low, high, timeout_ms);
  return query ? queryAsync(query, signal) : Promise.resolve(RD_KAFKA_RESP_ERR__INVALID_ARG);
}

// A producer asks for metadata as it starts, so these only wait for that.
function clusterId({ port }: Client): Wait<string | null> {
  return {
    step: () => addon.clusterIdentity(port)?.[0],
    timedOut: () => null,
    destroyed: () => null,
  };
}

function controllerId({ port }: Client): Wait<number> {
  return { step: () => addon.clusterIdentity(port)?.[1], timedOut: () => -1, destroyed: () => -1 };
}

/** The cluster's id from the latest metadata, waiting up to `timeout_ms` for the first; or null. */
export function rd_kafka_clusterid(rk: rd_kafka_t, timeout_ms: number): string | null {
  const client = clientOf('rd_kafka_clusterid', rk);
  return client.wait(checkTimeout('rd_kafka_clusterid', timeout_ms), clusterId(client));
}

/** As `rd_kafka_clusterid`, while the event loop runs. Gives null if the handle is destroyed. */
export function rd_kafka_clusterid_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<string | null> {
  const call = 'rd_kafka_clusterid_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  return client.waitAsync(checkTimeout(call, timeout_ms), clusterId(client), signal);
}

/**
 * The controller's id from the latest metadata, waiting up to `timeout_ms` for the first; or -1. A
 * KRaft cluster names any broker.
 */
export function rd_kafka_controllerid(rk: rd_kafka_t, timeout_ms: number): number {
  const call = 'rd_kafka_controllerid';
  const client = clientOf(call, rk);
  return client.wait(checkTimeout(call, timeout_ms), controllerId(client));
}

/** As `rd_kafka_controllerid`, while the event loop runs. Gives -1 if the handle is destroyed. */
export function rd_kafka_controllerid_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<number> {
  const call = 'rd_kafka_controllerid_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  return client.waitAsync(checkTimeout(call, timeout_ms), controllerId(client), signal);
}

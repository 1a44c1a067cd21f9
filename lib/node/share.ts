// One producer, used from several threads.
import { checkErrstr, writeText, wrongType } from '../base/calls/arguments';
import type { Out } from '../base/calls/cell';
import { ECANCELED, EINVAL } from '../base/errors/errno';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
} from '../base/errors/error-codes';
import type { rd_kafka_t } from '../base/handles/handle';
import { setLastError } from '../base/errors/last-error';
import { LogLevel } from '../base/logs/log-level';
import { addon } from '../binding/addon';
import { Ticket } from '../binding/layout';
import type { rd_kafka_conf_t } from '../conf/state/conf-handles';
import { resolveConf, type ResolvedConf } from '../conf/resolve/resolve';
import type { GlobalSettings } from '../conf/properties/scope';
import { TopicConfState } from '../conf/state/state';
import { Client, clientOf, reportFlagsOf } from '../client/client';
import { installInterceptors, publishConf } from '../client/interceptors/install';

declare const tokenBrand: unique symbol;

/** Names a producer to another thread of the process. It can be posted, and holds no secret. */
export interface rd_kafka_share_token_t {
  readonly [tokenBrand]: never;
}

interface Token {
  readonly pid: number;
  readonly producer: number;
  readonly ownerReportFlags: number;
  readonly settings: Partial<GlobalSettings>;
  readonly explicit: readonly string[];
  readonly topicProperties: Record<string, string | number | boolean>;
  readonly hasPartitioner: boolean;
}

// The owner's settings that an attached handle reads in TypeScript. The core has the rest.
const SHARED_SETTINGS = [
  'compression.codec',
  'enable.idempotence',
  'isolation.level',
  'message.max.bytes',
  'queue.buffering.max.ms',
  'queue.drain.timeout.ms',
  'queue.spool.directory',
  'sasl.mechanisms',
  'security.protocol',
  'socket.timeout.ms',
  'sticky.partitioning.linger.ms',
  'transaction.timeout.ms',
  'transactional.id',
] as const;
const PER_HANDLE_SETTINGS = [
  'delivery.report.contents',
  'delivery.report.only.error',
  'enabled_events',
  'enable_sasl_queue',
  'log.queue',
];

// An attached handle passes on the token that it was made from.
const tokens = new WeakMap<Client, Token>();

const sharedOwners = new Set<Client>();

function refreshKeepAlives(): void {
  for (const owner of sharedOwners) owner.refreshKeepAlive();
}

// Messages that a dead worker left must keep the process alive. The core wakes the owner for that,
// but the event loop may run out of work before the wake arrives.
function checkBeforeExit(owner: Client): void {
  if (sharedOwners.has(owner)) return;
  if (sharedOwners.size === 0) process.on('beforeExit', refreshKeepAlives);
  sharedOwners.add(owner);
  owner.onDestroy(() => {
    sharedOwners.delete(owner);
    if (sharedOwners.size === 0) process.off('beforeExit', refreshKeepAlives);
  });
}

function makeToken({ conf, producerNumber, reportFlags }: Client): Token {
  return {
    pid: process.pid,
    producer: producerNumber,
    ownerReportFlags: reportFlags,
    settings: Object.fromEntries(SHARED_SETTINGS.map((name) => [name, conf.settings[name]])),
    explicit: conf.explicit,
    topicProperties: conf.defaultTopic.values.redacted(),
    hasPartitioner: conf.defaultTopic.partitioner !== null,
  };
}

function checkToken(call: string, value: unknown): Token {
  const token = value as Partial<Token> | null | undefined;
  const isWhole = token?.settings && token.topicProperties && Array.isArray(token.explicit);
  if (isWhole && token.pid === process.pid && Number.isInteger(token.producer))
    return token as Token;
  throw wrongType(call, 'token', 'a result of rd_kafka_share in this process', value);
}

function attachedConf(token: Token, own: ResolvedConf): ResolvedConf {
  const defaultTopic = new TopicConfState();
  for (const [name, value] of Object.entries(token.topicProperties)) {
    defaultTopic.set(name, String(value));
  }
  defaultTopic.opaque = own.defaultTopic.opaque;
  defaultTopic.partitioner = own.defaultTopic.partitioner;
  const notes = [...own.explicit, ...own.defaultTopic.values.names()]
    .filter((name) => !PER_HANDLE_SETTINGS.includes(name))
    .map((name) => `Property "${name}" has no effect: an attached handle has its owner's`);
  const settings = { ...own.settings, ...token.settings };
  return { ...own, settings, explicit: token.explicit, defaultTopic, notes };
}

// The built-in partitioner would put this thread's keys in other partitions than the owner's.
function checkPartitioner(token: Token, own: ResolvedConf): string | undefined {
  if (!token.hasPartitioner || own.defaultTopic.partitioner) return undefined;
  return "The owner's partitioner callback cannot cross threads, so set it on this conf too";
}

function refuse(cause: string, errstr: Out<string> | null, size?: number): null {
  writeText(errstr, cause, size);
  setLastError(RD_KAFKA_RESP_ERR__INVALID_ARG, EINVAL);
  return null;
}

function logNotes(client: Client): void {
  for (const note of client.conf.notes) client.log(LogLevel.Warning, 'CONFWARN', note);
}

/** Gives a token to post to a worker thread, for `rd_kafka_attach`. */
export function rd_kafka_share(rk: rd_kafka_t): rd_kafka_share_token_t {
  const client = clientOf('rd_kafka_share', rk);
  // Another thread may wait for a token while this one makes no call.
  client.refreshTokensInBackground();
  if (client.isOwner) checkBeforeExit(client);
  return { ...(tokens.get(client) ?? makeToken(client)) } as unknown as rd_kafka_share_token_t;
}

/**
 * Makes a handle on a shared producer's connections, batches and queue limits. `conf` gives its
 * callbacks and opaque; properties are the owner's. If it asks for reports, this handle polls its
 * own. Otherwise they go to the owner's poll, and message opaques must be numbers or null.
 *
 * Returns null with errno `ECANCELED` if the owner has destroyed the producer, or `EINVAL` if the
 * conf conflicts with itself, or has no partitioner callback although the owner's has one.
 */
export function rd_kafka_attach(
  token: rd_kafka_share_token_t,
  conf: rd_kafka_conf_t | null,
  errstr: Out<string> | null = null,
  errstr_size?: number,
): rd_kafka_t | null {
  const call = 'rd_kafka_attach';
  const shared = checkToken(call, token);
  checkErrstr(call, errstr, errstr_size);
  const given = publishConf(call, conf);
  const own = resolveConf(given, call);
  if (typeof own === 'string') return refuse(own, errstr, errstr_size);
  const conflict = checkPartitioner(shared, own);
  if (conflict !== undefined) return refuse(conflict, errstr, errstr_size);
  const toOwner = shared.ownerReportFlags && shared.ownerReportFlags | Ticket.ToOwner;
  const gone = new Error('The owner has destroyed the producer');
  let client: Client;
  try {
    client = new Client(
      attachedConf(shared, own),
      false,
      reportFlagsOf(own) || toOwner,
      (options) => {
        const port = addon.attach(shared.producer, options);
        if (port === null) throw gone;
        return port;
      },
    );
  } catch (error) {
    if (error !== gone) throw error;
    writeText(errstr, gone.message, errstr_size);
    setLastError(RD_KAFKA_RESP_ERR__DESTROY, ECANCELED);
    return null;
  }
  tokens.set(client, shared);
  installInterceptors(client, given, logNotes);
  return client.handle;
}

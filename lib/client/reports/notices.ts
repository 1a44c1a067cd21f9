// Routes the events other than delivery reports to their callbacks, or to the event queue.
import type { LogCallback } from '../../base/callbacks/callbacks';
import { RD_KAFKA_RESP_ERR__FATAL, type rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { EventType } from '../../base/handles/event-handle';
import { printLog } from '../../base/logs/log-line';
import type { Notice } from '../../binding/addon';
import { EventLimit, NoticeKind } from '../../binding/layout';
import { enablesEvent, type ResolvedConf } from '../../conf/resolve/resolve';
import type { SecurityCallbacks } from '../../security/security-callbacks';
import type { HandleBase } from '../handle-base';
import type { Interception } from '../interceptors/interception';
import type { EventQueue } from './event-queue';

type NoticeHost = HandleBase & {
  readonly events: EventQueue;
  readonly logger: LogCallback | null;
  readonly interception: Interception | null;
};

function isForInterceptors(kind: NoticeKind): boolean {
  return (
    kind === NoticeKind.RequestSent ||
    kind === NoticeKind.ResponseReceived ||
    kind === NoticeKind.BrokerState
  );
}

/** Whether a notice goes uncounted by polls, and is still served when its handle ends. */
export function isLogLike(kind: NoticeKind): boolean {
  return ((EventLimit.LogLikeKinds >> kind) & 1) !== 0;
}

/** Whether log lines wait for a poll although there may be no callback. */
export function queuesLogs(conf: ResolvedConf): boolean {
  return conf.settings['log.queue'] || enablesEvent(conf, EventType.Log);
}

/** A bit for each kind of notice that the conf has a use for. */
export function wantedNoticeKinds(conf: ResolvedConf): number {
  const { log_cb, error_cb, stats_cb, throttle_cb } = conf.callbacks;
  const bit = (kind: NoticeKind, isWanted: unknown): number => (isWanted ? 1 << kind : 0);
  return (
    bit(NoticeKind.Log, log_cb ?? queuesLogs(conf)) |
    bit(NoticeKind.Error, error_cb ?? enablesEvent(conf, EventType.Error)) |
    bit(NoticeKind.Statistics, stats_cb ?? enablesEvent(conf, EventType.Statistics)) |
    bit(NoticeKind.Throttle, throttle_cb)
  );
}

/** Runs a notice's callback. Without one, the notice becomes an event. */
export function serveNotice(
  { conf, handle, name, events, logger, interception }: NoticeHost,
  security: SecurityCallbacks,
  notice: Notice,
): void {
  const [kind, number, source, text, brokerId] = notice;
  const { error_cb, stats_cb, throttle_cb } = conf.callbacks;
  if (kind === NoticeKind.Log) {
    if (logger) logger(handle, number, source, text);
    else if (enablesEvent(conf, EventType.Log) || events.isLogQueueRead)
      events.pushNotice(EventType.Log, notice, true);
    else if (queuesLogs(conf) && conf.callbacks.log_cb === undefined)
      printLog(name, number, source, text);
  } else if (kind === NoticeKind.Error) {
    if (error_cb) error_cb(handle, number as rd_kafka_resp_err_t, text, conf.opaque);
    else events.pushNotice(EventType.Error, notice, number !== RD_KAFKA_RESP_ERR__FATAL);
  } else if (kind === NoticeKind.Statistics) {
    if (stats_cb) stats_cb(handle, text, Buffer.byteLength(text), conf.opaque);
    else events.pushNotice(EventType.Statistics, notice, true);
  } else if (kind === NoticeKind.Throttle) {
    throttle_cb?.(handle, source, brokerId, number, conf.opaque);
  } else if (kind === NoticeKind.TokenRefresh) {
    security.refreshToken();
  } else if (isForInterceptors(kind)) {
    interception?.chains.serveNotice(notice);
  } else {
    security.verifyCertificates();
  }
}

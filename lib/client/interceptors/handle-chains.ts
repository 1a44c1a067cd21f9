import type { LogCallback } from '../../base/callbacks/callbacks';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { InterceptorChain } from '../../base/callbacks/interceptor-chain';
import { LogLevel } from '../../base/logs/log-level';
import { printLog } from '../../base/logs/log-line';
import type { Notice } from '../../binding/addon';
import { NoticeKind } from '../../binding/layout';
import type * as types from '../../conf/interceptors/interceptor-types';
import type { HandleBase } from '../handle-base';

const NO_SOCKET = -1;

type Host = HandleBase & { readonly logger: LogCallback | null };

/** Logs an interceptor's failure, also when the handle has no core left to queue the line. */
export function logFailure(client: Host, text: string): void {
  const { conf, handle, logger, name } = client;
  if (!client.destroyed) {
    client.log(LogLevel.Warning, 'ICFAIL', text);
  } else if (conf.settings.log_level >= (LogLevel.Warning as number)) {
    try {
      if (logger) logger(handle, LogLevel.Warning, 'ICFAIL', text);
      else if (conf.callbacks.log_cb !== null) printLog(name, LogLevel.Warning, 'ICFAIL', text);
    } catch {
      // The handle's destruction must go on, and there is nowhere else to report the exception.
    }
  }
}

/** A handle's interceptors, by method. */
export class HandleChains {
  readonly on_send: InterceptorChain<types.rd_kafka_interceptor_f_on_send_t>;
  readonly on_acknowledgement: InterceptorChain<types.rd_kafka_interceptor_f_on_acknowledgement_t>;
  readonly on_destroy: InterceptorChain<types.rd_kafka_interceptor_f_on_destroy_t>;
  readonly on_request_sent: InterceptorChain<types.rd_kafka_interceptor_f_on_request_sent_t>;
  readonly on_response_received: InterceptorChain<types.rd_kafka_interceptor_f_on_response_received_t>;
  readonly on_broker_state_change: InterceptorChain<types.rd_kafka_interceptor_f_on_broker_state_change_t>;

  constructor(private readonly client: Host) {
    const log = logFailure.bind(undefined, client);
    this.on_send = new InterceptorChain('on_send', log);
    this.on_acknowledgement = new InterceptorChain('on_acknowledgement', log);
    this.on_destroy = new InterceptorChain('on_destroy', log);
    this.on_request_sent = new InterceptorChain('on_request_sent', log);
    this.on_response_received = new InterceptorChain('on_response_received', log);
    this.on_broker_state_change = new InterceptorChain('on_broker_state_change', log);
  }

  /** A bit for each kind of notice that the interceptors need. */
  get noticeKinds(): number {
    return (
      (Number(!this.on_request_sent.isEmpty) << NoticeKind.RequestSent) |
      (Number(!this.on_response_received.isEmpty) << NoticeKind.ResponseReceived) |
      (Number(!this.on_broker_state_change.isEmpty) << NoticeKind.BrokerState)
    );
  }

  /** Runs the interceptors for a notice of a kind in `noticeKinds`. */
  serveNotice([kind, number, source, text, brokerId, , exchange]: Notice): void {
    const { conf, handle } = this.client;
    if (exchange === undefined) {
      const protocol = conf.settings['security.protocol'];
      this.on_broker_state_change.run((method, opaque) =>
        method(handle, brokerId, protocol, source, number, text, opaque),
      );
      return;
    }
    const [key, version, id, size, rtt] = exchange;
    const common = [handle, NO_SOCKET, source, brokerId, key, version, id, size] as const;
    if (kind === NoticeKind.RequestSent) {
      this.on_request_sent.run((method, opaque) => method(...common, opaque));
    } else {
      const err = number as rd_kafka_resp_err_t;
      this.on_response_received.run((method, opaque) => method(...common, rtt, err, opaque));
    }
  }
}

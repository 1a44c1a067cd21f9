import * as k from '../../../index';
import { readProperty } from '../../../channel/properties';
import { EVENTS, type Listeners } from './events';

const INTERCEPTOR = 'kafkajs-events';

// KafkaJS's names for the requests that a producer makes.
const API_NAMES: Partial<Record<number, string>> = {
  [k.RD_KAFKAP_Produce]: 'Produce',
  [k.RD_KAFKAP_Metadata]: 'Metadata',
  [k.RD_KAFKAP_FindCoordinator]: 'GroupCoordinator',
  [k.RD_KAFKAP_SaslHandshake]: 'SaslHandshake',
  [k.RD_KAFKAP_ApiVersion]: 'ApiVersions',
  [k.RD_KAFKAP_InitProducerId]: 'InitProducerId',
  [k.RD_KAFKAP_AddPartitionsToTxn]: 'AddPartitionsToTxn',
  [k.RD_KAFKAP_AddOffsetsToTxn]: 'AddOffsetsToTxn',
  [k.RD_KAFKAP_EndTxn]: 'EndTxn',
  [k.RD_KAFKAP_TxnOffsetCommit]: 'TxnOffsetCommit',
  [k.RD_KAFKAP_SaslAuthenticate]: 'SaslAuthenticate',
};

/** @internal Makes the handle of this conf emit `REQUEST` and `REQUEST_TIMEOUT`. */
export function emitRequestEvents(conf: k.rd_kafka_conf_t, listeners: Listeners): void {
  const clientId = readProperty(conf, 'client.id');
  const timeoutMs = Number(readProperty(conf, 'socket.timeout.ms'));
  const onResponse: k.rd_kafka_interceptor_f_on_response_received_t = (
    _rk,
    _socket,
    brokerName,
    _brokerId,
    apiKey,
    apiVersion,
    correlationId,
    size,
    rttUs,
    err,
  ) => {
    const hasTimedOut = err === k.RD_KAFKA_RESP_ERR__TIMED_OUT;
    const type = hasTimedOut ? EVENTS.REQUEST_TIMEOUT : EVENTS.REQUEST;
    if ((rttUs < 0 && !hasTimedOut) || !listeners.has(type)) return 0;
    const duration = hasTimedOut ? timeoutMs : Math.round(rttUs / 1000);
    const sentAt = Date.now() - duration;
    listeners.emit(type, {
      ...{
        apiKey,
        apiName: API_NAMES[apiKey] ?? String(apiKey),
        apiVersion,
        correlationId,
        clientId,
      },
      broker: brokerName.replace(/^\w+:\/\/|\/[^/]*$/g, ''),
      // A request is made only when it can be sent.
      ...{ createdAt: sentAt, sentAt, pendingDuration: 0 },
      ...(hasTimedOut ? {} : { duration, size }),
    });
    return 0;
  };
  const onNew = (rk: k.rd_kafka_t) =>
    k.rd_kafka_interceptor_add_on_response_received(rk, INTERCEPTOR, onResponse, null);
  k.rd_kafka_conf_interceptor_add_on_new(conf, INTERCEPTOR, onNew, null);
}

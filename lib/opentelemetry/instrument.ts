import * as k from '../index';
import { checkOptions, type InstrumentOptions } from './options';
import { ProducerTelemetry } from './producer-telemetry';

const NAME = 'opentelemetry';

function onSend(_rk: k.rd_kafka_t, message: k.rd_kafka_message_t, own: ProducerTelemetry): 0 {
  own.begin(message);
  return 0;
}

function onAcknowledgement(
  _rk: k.rd_kafka_t,
  message: k.rd_kafka_message_t,
  own: ProducerTelemetry,
): 0 {
  own.end(message);
  return 0;
}

function onDestroy(_rk: k.rd_kafka_t, own: ProducerTelemetry): 0 {
  own.stop();
  return 0;
}

const onBrokerState: k.rd_kafka_interceptor_f_on_broker_state_change_t<ProducerTelemetry> = (
  _rk,
  id,
  _protocol,
  host,
  port,
  _state,
  own,
) => {
  own.noteBroker(id, host, port);
  return 0;
};

const onNew: k.rd_kafka_interceptor_f_on_new_t<InstrumentOptions> = (
  rk,
  _conf,
  options,
  errstr,
) => {
  // From the name, as the conf of an attached handle lacks its owner's properties.
  const clientId = k.rd_kafka_name(rk).replace(/#producer-\d+$/, '');
  const own = new ProducerTelemetry(rk, clientId, options);
  k.rd_kafka_interceptor_add_on_destroy(rk, NAME, onDestroy, own);
  // Added before `on_send`: if this is refused, no span must begin, as nothing would end it.
  const refusal = k.rd_kafka_interceptor_add_on_acknowledgement(rk, NAME, onAcknowledgement, own);
  if (refusal !== 0) {
    errstr.value =
      'An attached handle whose reports go to the owner is not traced; give it a report callback';
    return refusal;
  }
  k.rd_kafka_interceptor_add_on_broker_state_change(rk, NAME, onBrokerState, own);
  return k.rd_kafka_interceptor_add_on_send(rk, NAME, onSend, own);
};

const onConfDup: k.rd_kafka_interceptor_f_on_conf_dup_t<InstrumentOptions> = (
  copy,
  _conf,
  _count,
  _filter,
  options,
) => {
  addInterceptors(copy, options);
  return 0;
};

// The functions are the same each time, so a second `instrument` is refused, and no message gets
// two spans.
function addInterceptors(conf: k.rd_kafka_conf_t, options: InstrumentOptions): void {
  k.rd_kafka_conf_interceptor_add_on_new(conf, NAME, onNew, options);
  k.rd_kafka_conf_interceptor_add_on_conf_dup(conf, NAME, onConfDup, options);
}

/**
 * Traces and measures the producers that are made from `conf`, or from its copies, from now on. A
 * second call on the same conf changes nothing.
 */
export function instrument(conf: k.rd_kafka_conf_t, options: InstrumentOptions = {}): void {
  addInterceptors(conf, checkOptions(options));
}

import { inspect } from 'node:util';
import { InterceptorChain } from '../../base/callbacks/interceptor-chain';
import { LogLevel } from '../../base/logs/log-level';
import { printLog } from '../../base/logs/log-line';
import { type Failure, invalid, RD_KAFKA_CONF_INVALID, RD_KAFKA_CONF_OK } from '../state/access';
import type { rd_kafka_conf_t } from '../state/conf-handles';
import type * as types from './interceptor-types';
import { GLOBAL_SCOPE } from '../properties/scope';
import type { ConfState } from '../state/state';

/** What interceptors are told of the room in `errstr`, which is a cell. */
export const ERRSTR_SIZE = 512;

/** A conf's interceptors. They are kept beside its state, as no copy of it takes them. */
export class ConfChains {
  static readonly #byState = new WeakMap<ConfState, ConfChains>();

  readonly on_conf_set: InterceptorChain<types.rd_kafka_interceptor_f_on_conf_set_t>;
  readonly on_conf_dup: InterceptorChain<types.rd_kafka_interceptor_f_on_conf_dup_t>;
  readonly on_conf_destroy: InterceptorChain<types.rd_kafka_interceptor_f_on_conf_destroy_t>;
  readonly on_new: InterceptorChain<types.rd_kafka_interceptor_f_on_new_t>;
  #handles = 0;

  private constructor(state: ConfState) {
    // A log callback needs a handle, and a conf has none.
    const log = (text: string): void => {
      if (state.callbacks.log_cb !== null) printLog('', LogLevel.Warning, 'ICFAIL', text);
    };
    this.on_conf_set = new InterceptorChain('on_conf_set', log);
    this.on_conf_dup = new InterceptorChain('on_conf_dup', log);
    this.on_conf_destroy = new InterceptorChain('on_conf_destroy', log, true);
    this.on_new = new InterceptorChain('on_new', log);
  }

  static of(state: ConfState): ConfChains {
    const chains = ConfChains.#byState.get(state) ?? new ConfChains(state);
    ConfChains.#byState.set(state, chains);
    return chains;
  }

  /** Offers a property to each interceptor, and then to `setBuiltIn`, until one knows it. */
  set(
    conf: rd_kafka_conf_t,
    property: string,
    value: string | null,
    setBuiltIn: () => Failure | undefined,
  ): Failure | undefined {
    for (const { name, method, opaque } of this.on_conf_set.members) {
      const errstr = { value: '' };
      try {
        const result = method(conf, property, value, errstr, ERRSTR_SIZE, opaque);
        if (result === RD_KAFKA_CONF_OK) return undefined;
        if (result === RD_KAFKA_CONF_INVALID)
          return invalid(errstr.value || `Interceptor "${name}" refused "${property}"`);
      } catch (error) {
        // The exception may quote the value.
        const isSecret = GLOBAL_SCOPE.find(property)?.secret;
        this.on_conf_set.logFailure(name, isSecret ? `it threw on "${property}"` : inspect(error));
      }
    }
    return setBuiltIn();
  }

  /** Counts a handle made from the conf, until the function that this returns is called. */
  retain(): () => void {
    this.#handles++;
    return () => {
      this.#handles--;
      this.endUse();
    };
  }

  /** Runs `on_conf_destroy` once, unless a handle may still need what it would clean up. */
  endUse(): void {
    if (this.#handles > 0) return;
    // Counts as a handle meanwhile, so that an interceptor that destroys the conf is not run again.
    this.#handles++;
    this.on_conf_destroy.run((method, opaque) => method(opaque));
    this.on_conf_destroy.clear();
    this.#handles--;
  }
}

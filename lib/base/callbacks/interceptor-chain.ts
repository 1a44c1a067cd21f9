import { inspect } from 'node:util';
import { checkString, wrongType } from '../calls/arguments';
import type { Cell } from '../calls/cell';
import {
  RD_KAFKA_RESP_ERR__CONFLICT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../errors/error-codes';
import { rd_kafka_err2name } from '../errors/error-text';

/** One interceptor's function for one method. */
export interface Interceptor<Method> {
  readonly name: string;
  readonly method: Method;
  readonly opaque: unknown;
}

/** The interceptors of one method, in the order in which they were added. */
export class InterceptorChain<Method> {
  #members: readonly Interceptor<Method>[] = [];

  constructor(
    private readonly methodName: string,
    private readonly log: (text: string) => void,
    private readonly allowsRepeats = false,
  ) {}

  get members(): readonly Interceptor<Method>[] {
    return this.#members;
  }

  get isEmpty(): boolean {
    return this.#members.length === 0;
  }

  /** Checks the arguments of an `_add_on_*` call, and appends. A run under way is not affected. */
  add(call: string, name: string, method: unknown, opaque: unknown): rd_kafka_resp_err_t {
    checkString(call, 'ic_name', name);
    if (typeof method !== 'function') throw wrongType(call, this.methodName, 'a function', method);
    const isRepeat = this.#members.some((one) => one.name === name && one.method === method);
    if (isRepeat && !this.allowsRepeats) return RD_KAFKA_RESP_ERR__CONFLICT;
    this.#members = [...this.#members, { name, method: method as Method, opaque }];
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  /** The same interceptors, with another place for their failures. */
  loggingTo(log: (text: string) => void): InterceptorChain<Method> {
    const copy = new InterceptorChain<Method>(this.methodName, log);
    copy.#members = this.#members;
    return copy;
  }

  clear(): void {
    this.#members = [];
  }

  /** Calls each in turn. A failure is logged, with what it left in `errstr`, and stops no other. */
  run(invoke: (method: Method, opaque: unknown) => unknown, errstr?: Cell<string>): void {
    for (const { name, method, opaque } of this.#members) {
      if (errstr) errstr.value = '';
      try {
        const result = invoke(method, opaque);
        if (typeof result === 'number' && result !== 0) {
          const code = rd_kafka_err2name(result | 0);
          this.logFailure(name, errstr?.value ? `${code}: ${errstr.value}` : code);
        } else if (result instanceof Promise) {
          // An unhandled rejection would end the process.
          result.catch((error: unknown) => {
            this.logFailure(name, inspect(error));
          });
        }
      } catch (error) {
        this.logFailure(name, inspect(error));
      }
    }
  }

  logFailure(name: string, cause: string): void {
    this.log(`Interceptor "${name}" failed in ${this.methodName}: ${cause}`);
  }
}

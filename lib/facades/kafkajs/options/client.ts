// The options of a `Kafka`.
import type { ConnectionOptions } from 'node:tls';
import { checkArray, checkInteger, checkText } from '../../common/checks';
import type { Conf } from '../../common/conf';
import { KafkaJSConnectionError } from '../errors/classes';
import { nonRetriable } from '../errors/from-codes';
import type { logCreator, logLevel } from '../monitoring/logger';
import { checkOptions, refused, refuseUnless } from './checks';
import type { RetryOptions } from './retry';
import { type SASLOptions, type Security, securityOf } from './security';

/** Names the first brokers to ask. It is called by each `connect`. */
export type BrokersFunction = () => string[] | Promise<string[]>;

/** What a `Kafka` is made with. Times are in milliseconds. */
export interface KafkaConfig {
  brokers: string[] | BrokersFunction;
  clientId?: string;
  ssl?: ConnectionOptions | boolean;
  sasl?: SASLOptions;
  connectionTimeout?: number;
  authenticationTimeout?: number;
  /** Only the default, 10000. */
  reauthenticationThreshold?: number;
  requestTimeout?: number;
  /** Only the default, true. */
  enforceRequestTimeout?: boolean;
  retry?: RetryOptions;
  logLevel?: logLevel;
  logCreator?: logCreator;
  /** For each of its producers. */
  conf?: Conf;
}

const CLIENT_OPTIONS = [
  ...['brokers', 'clientId', 'ssl', 'sasl', 'retry', 'logLevel', 'logCreator', 'conf'],
  ...['connectionTimeout', 'authenticationTimeout', 'reauthenticationThreshold'],
  ...['requestTimeout', 'enforceRequestTimeout', 'socketFactory'],
];
const REQUEST_TIMEOUT_MS_MAX = 300_000;

/** @internal A checked `KafkaConfig`. */
export class ClientOptions {
  readonly given: KafkaConfig;
  readonly security: Security;
  readonly connectionTimeoutMs: number;
  readonly authenticationTimeoutMs: number;
  readonly requestTimeoutMs: number;
  readonly clientId: string;

  constructor(config: unknown) {
    const given = checkOptions('the config of Kafka', config, CLIENT_OPTIONS);
    const timeOf = (name: string, fallback: number, max?: number): number =>
      checkInteger(name, given[name] ?? fallback, 0, max);
    if (given.socketFactory != null)
      throw refused('socketFactory', 'sockets are opened outside JavaScript');
    refuseUnless(
      'enforceRequestTimeout',
      given.enforceRequestTimeout,
      true,
      `raise requestTimeout, up to ${REQUEST_TIMEOUT_MS_MAX}`,
    );
    refuseUnless(
      'reauthenticationThreshold',
      given.reauthenticationThreshold,
      10_000,
      'a login is renewed by itself, before its session ends',
    );
    this.given = given as unknown as KafkaConfig;
    this.security = securityOf(given.ssl, given.sasl);
    this.connectionTimeoutMs = timeOf('connectionTimeout', 1000);
    this.authenticationTimeoutMs = timeOf('authenticationTimeout', 10_000);
    this.requestTimeoutMs = timeOf('requestTimeout', 30_000, REQUEST_TIMEOUT_MS_MAX);
    this.clientId = this.given.clientId ?? 'kafkajs';
  }

  /** The value of `bootstrap.servers`. */
  async brokers(): Promise<string> {
    const { brokers } = this.given;
    let list: unknown;
    try {
      list = typeof brokers === 'function' ? await brokers() : brokers;
    } catch (cause) {
      throw new KafkaJSConnectionError(
        `The brokers function failed: ${nonRetriable(cause).message}`,
        { cause },
      );
    }
    try {
      const checked = checkArray('brokers', list).map((each) => checkText('Each of brokers', each));
      if (checked.length === 0) throw new TypeError('brokers must not be empty');
      return checked.join();
    } catch (error) {
      throw nonRetriable(error);
    }
  }
}

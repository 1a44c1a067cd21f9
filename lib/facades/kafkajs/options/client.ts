// The options of a `Kafka`.
import type { ConnectionOptions } from 'node:tls';
import type { Conf } from '../../common/conf';
import type { logCreator, logLevel } from '../monitoring/logger';
import { checkAmount, checkOptions, refused, refuseUnless } from './checks';
import type { RetryOptions } from './retry';
import { type SASLOptions, securityOf } from './security';
import type { Security } from './ssl';

/** Names the first brokers to ask. It is called by `connect`, and again when no broker answers. */
export type BrokersFunction = () => string[] | Promise<string[]>;

/** What a `Kafka` is made with. Times are in milliseconds. */
export interface KafkaConfig {
  brokers: string[] | BrokersFunction;
  clientId?: string;
  ssl?: ConnectionOptions | boolean;
  /** The mechanism `aws` and an `authenticationProvider` compile, as in KafkaJS, and are refused. */
  sasl?:
    SASLOptions | { mechanism: 'aws' } | { mechanism: string; authenticationProvider: unknown };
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
const REQUEST_TIMEOUT_MS_MIN = 10;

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
    const timeOf = (name: string, fallback: number, min = 0): number =>
      checkAmount(name, given[name] ?? fallback, min);
    if (given.socketFactory != null)
      throw refused('socketFactory', 'sockets are opened outside JavaScript');
    refuseUnless(
      'enforceRequestTimeout',
      given.enforceRequestTimeout,
      true,
      'raise requestTimeout',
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
    this.requestTimeoutMs = timeOf('requestTimeout', 30_000, REQUEST_TIMEOUT_MS_MIN);
    this.clientId = this.given.clientId ?? 'kafkajs';
  }
}

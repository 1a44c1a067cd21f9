import { join } from 'node:path';
import { nodeWorkerThreads } from '../base/builtins';
import type { OauthbearerTokenRefreshCallback } from '../base/callbacks/callbacks';
import { EventType } from '../base/handles/event-handle';
import type { rd_kafka_t } from '../base/handles/handle';
import { NoticeKind } from '../binding/layout';
import { enablesEvent, type ResolvedConf } from '../conf/resolve/resolve';
import { mechanismOf } from '../conf/resolve/resolve-security';
import { LastGood } from './last-good';
import { native } from './native';
import { readOidcOptions } from './oidc-options';
import type { OidcJob } from './oidc-thread';
import { messageOf } from './refusal';
import { setToken } from './token';
import { unsecuredTokens } from './unsecured-token';
import { verifyCertificates, type Verifier } from './verify-callback';

/** The handle whose thread runs the callbacks. */
export interface SecurityHost {
  readonly conf: ResolvedConf;
  readonly handle: rd_kafka_t;
  readonly producerNumber: number;
  readonly destroyed: boolean;
  /** How many events wait in the core. */
  readonly eventCount: number;
  enterCallbacks(): void;
  leaveCallbacks(): void;
  onDestroy(action: () => void): void;
  /** Makes an event that asks for a token. */
  postTokenRefresh(): void;
}

/** Runs the token refresh callback and the certificate verify callback on a handle's thread. */
export class SecurityCallbacks {
  /** Whether the token refresh also runs from the event loop. */
  refreshesInBackground = false;
  readonly #client: SecurityHost;
  readonly #usesOidc: boolean;
  readonly #verifier: Verifier | undefined;
  #refresh: OauthbearerTokenRefreshCallback | undefined;

  /** Throws a `Refusal` for settings that cannot be used. */
  constructor(client: SecurityHost, conf: ResolvedConf, isOwner: boolean) {
    const { settings, callbacks, opaque } = conf;
    this.#client = client;
    const callback = callbacks['ssl.certificate.verify_cb'];
    const strict = settings['enable.ssl.certificate.verification'];
    if (callback && isOwner) this.#verifier = { callback, rk: client.handle, opaque, strict };

    const usesTokens = mechanismOf(settings) === 'OAUTHBEARER';
    const needsBuiltIn = usesTokens && isOwner && !callbacks.oauthbearer_token_refresh_cb;
    this.#usesOidc = needsBuiltIn && settings['sasl.oauthbearer.method'] === 'oidc';
    if (usesTokens && !this.#usesOidc) this.#refresh = this.#chooseRefresh(conf, needsBuiltIn);
  }

  /** A bit for each kind of notice that asks for one of these callbacks. */
  get noticeKinds(): number {
    return (
      (this.#refresh ? 1 << NoticeKind.TokenRefresh : 0) |
      (this.#verifier ? 1 << NoticeKind.Certificates : 0)
    );
  }

  /** Starts the OIDC thread, if the conf asks for it. Throws a `Refusal`. */
  start(): void {
    if (!this.#usesOidc) return;
    const producer = this.#client.producerNumber;
    const files = new LastGood();
    const options = readOidcOptions(this.#client.conf, files);
    const workerData: OidcJob = { producer, options, fileValues: files.values };
    const { Worker } = nodeWorkerThreads();
    // This code runs from a chunk of the bundle, in a folder beside security/.
    const script = join(__dirname, '../security/oidc-thread.js');
    // The program's own flags, such as `--require`, are not meant for this thread.
    const thread = new Worker(script, { workerData, execArgv: [] });
    thread.on('error', (error) => {
      native.failToken(producer, `The OIDC thread has failed: ${messageOf(error)}`);
    });
    thread.unref();
    this.#client.onDestroy(() => void thread.terminate());
  }

  /** Runs the callbacks that are due, ahead of other events. `isWaiting` is true inside a waiting call. */
  serveDue(isWaiting: boolean): void {
    // A callback that is due has a notice among the handle's events, so no events means none is due.
    if (this.#client.eventCount === 0) return;
    this.verifyCertificates();
    if (isWaiting || this.refreshesInBackground) this.refreshToken();
  }

  /** Runs the verify callback for the connections that await it. */
  verifyCertificates(): void {
    const client = this.#client;
    if (!this.#verifier || client.destroyed) return;
    client.enterCallbacks();
    try {
      verifyCertificates(client.producerNumber, this.#verifier);
    } finally {
      client.leaveCallbacks();
    }
  }

  /** Runs the refresh if it is due and no other handle has claimed it. */
  refreshToken(): void {
    const client = this.#client;
    const { conf, handle, producerNumber } = client;
    if (!this.#refresh || client.destroyed || native.claimTokenRefresh(producerNumber) !== 0)
      return;
    const fail = (error: unknown): void => void native.failToken(producerNumber, messageOf(error));
    client.enterCallbacks();
    try {
      const config = conf.settings['sasl.oauthbearer.config'] || null;
      Promise.resolve(this.#refresh(handle, config, conf.opaque)).catch(fail);
    } catch (error) {
      fail(error);
      throw error;
    } finally {
      client.leaveCallbacks();
    }
  }

  #chooseRefresh(
    conf: ResolvedConf,
    needsBuiltIn: boolean,
  ): OauthbearerTokenRefreshCallback | undefined {
    const { settings, callbacks } = conf;
    if (callbacks.oauthbearer_token_refresh_cb) return callbacks.oauthbearer_token_refresh_cb;
    if (needsBuiltIn && settings['enable.sasl.oauthbearer.unsecure.jwt']) {
      const makeToken = unsecuredTokens(settings['sasl.oauthbearer.config']);
      this.refreshesInBackground = true;
      return () => {
        setToken(this.#client.producerNumber, makeToken());
      };
    }
    if (!enablesEvent(conf, EventType.TokenRefresh)) return undefined;
    // A program that watches the SASL queue makes no call until the event is there, so the event
    // loop must post the event.
    this.refreshesInBackground = conf.saslQueue;
    return () => {
      this.#client.postTokenRefresh();
    };
  }
}

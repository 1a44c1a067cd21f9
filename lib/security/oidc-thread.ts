// The worker thread that keeps one producer supplied with OIDC tokens. It has an event loop of its
// own because the caller's may be busy in a blocking call for longer than a token lasts.
import { setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { LastGood } from './last-good';
import { native } from './native';
import { fetchToken } from './oidc';
import type { OidcOptions } from './oidc-options';
import { setToken } from './token';

/** What the thread is started with. */
export interface OidcJob {
  readonly producer: number;
  readonly options: OidcOptions;
  /** What the files gave `rd_kafka_new`. */
  readonly fileValues: LastGood['values'];
}

// A broker's refusal can bring a refresh forward.
const LOOK_EVERY_MS = 2000;

async function supply({ producer, options, fileValues }: OidcJob): Promise<void> {
  const files = new LastGood(fileValues, (text) => {
    native.warnOfRenewal(producer, text);
  });
  for (let waitMs; (waitMs = native.claimTokenRefresh(producer)) !== null;) {
    if (waitMs > 0) {
      await sleep(Math.min(Math.ceil(waitMs), LOOK_EVERY_MS));
      continue;
    }
    try {
      setToken(producer, await fetchToken(options, files));
    } catch (error) {
      native.failToken(producer, (error as Error).message);
    }
  }
}

void supply(workerData as OidcJob);

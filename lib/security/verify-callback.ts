// Runs the caller's verify callback on brokers' certificates. The handshake has ended by then, but
// the connection carries nothing until the callback has accepted them.
import type { SslCertVerifyCallback } from '../base/callbacks/callbacks';
import type { rd_kafka_t } from '../base/handles/handle';
import { type CertificateCheck, native } from './native';
import { messageOf } from './refusal';

/** A callback, and what it is called with. */
export interface Verifier {
  readonly callback: SslCertVerifyCallback;
  readonly rk: rd_kafka_t;
  readonly opaque: unknown;
  /** Whether an error of OpenSSL's that the callback leaves in place refuses the broker. */
  readonly strict: boolean;
}

const ERRSTR_SIZE = 512;

// Why the chain is rejected, or an empty string if it is accepted.
function rejection(
  { callback, rk, opaque, strict }: Verifier,
  brokerName: string,
  brokerId: number,
  checks: readonly CertificateCheck[],
): string {
  for (const [depth, error, errorText, der] of checks) {
    const x509Error = { value: error };
    const errstr = { value: '' };
    const answer: unknown = callback(
      rk,
      brokerName,
      brokerId,
      x509Error,
      depth,
      der,
      der.length,
      errstr,
      ERRSTR_SIZE,
      opaque,
    );
    // Anything else, such as a promise, must not pass for approval.
    if (answer !== 1 && answer !== true)
      return `the verify callback refused it${errstr.value ? `: ${errstr.value}` : ''}`;
    if (strict && x509Error.value !== 0)
      return x509Error.value === error
        ? errorText
        : `the verify callback set error ${x509Error.value}`;
  }
  return '';
}

/** Verifies every connection that waits. A callback that throws refuses the broker. */
export function verifyCertificates(producer: number, verifier: Verifier): void {
  for (let waiting; (waiting = native.takeCertificates(producer));) {
    const [connection, brokerName, brokerId, checks] = waiting;
    let cause: string;
    try {
      cause = rejection(verifier, brokerName, brokerId, checks);
    } catch (error) {
      cause = `the verify callback threw: ${messageOf(error)}`;
    }
    const text = `TLS handshake failed: the broker's certificate is refused: ${cause}`;
    native.finishVerification(producer, connection, cause && text);
  }
}

// The addon's security functions. They name a producer by its number, since the thread that
// fetches OIDC tokens holds no handle. Those that give a number give null once the producer is gone.
import { addon } from '../binding/addon';

/**
 * PEM text for the TLS context, and the paths that the core reads for each new connection. An empty
 * text means none.
 */
export interface TlsOptions {
  readonly authorities: string;
  /** The CAs in OpenSSL's default file and folder are trusted too. */
  readonly opensslStore: boolean;
  /** The client's certificate first. */
  readonly chain: string;
  /** Not encrypted. */
  readonly key: string;
  /** A file or a folder, whose CAs are trusted beside `authorities`. */
  readonly authoritiesPath: string;
  readonly revocationsPath: string;
  /** Each of these three replaces `chain`, `key` or both. */
  readonly certificatePath: string;
  readonly keyPath: string;
  readonly keyStorePath: string;
  /** Connections wait for `finishVerification`, whatever OpenSSL thinks of the chain. */
  readonly hasVerifyCallback: boolean;
}

/** One step of OpenSSL's walk along a chain. `error` is an `X509_V_ERR_*` number. */
export type CertificateCheck = [depth: number, error: number, errorText: string, der: Buffer];

interface SecurityFunctions {
  setPassword(producer: number, username: string, password: string): number | null;
  /** Gives the milliseconds left, and sets nothing unless that is above 0. */
  setToken(
    producer: number,
    principal: string,
    token: string,
    extensions: string,
    expiryMs: number,
  ): number | null;
  failToken(producer: number, reason: string): number | null;
  /** Gives 0 to the one caller that is to fetch a token now; else the milliseconds until then. */
  claimTokenRefresh(producer: number): number | null;
  /** A connection that waits for the verify callback, or null. */
  takeCertificates(
    producer: number,
  ): [connection: number, brokerName: string, brokerId: number, checks: CertificateCheck[]] | null;
  /** An empty `rejection` accepts the certificates. Any other is the error that closes the connection. */
  finishVerification(producer: number, connection: number, rejection: string): void;
  /** Logs a warning about a file that has changed and cannot be used. */
  warnOfRenewal(producer: number, text: string): void;

  // `files.ts` and `pem.ts` document the rest. Each throws the cause.
  readCredentialFile(property: string, path: string): Buffer;
  readAuthoritiesAt(property: string, path: string): string;
  readCertificates(source: string, bytes: Uint8Array): string;
  readKey(source: string, bytes: Uint8Array, password: string, passwordProperty: string): string;
  readKeyStore(
    source: string,
    bytes: Uint8Array,
    password: string,
  ): [key: string, certificate: string, others: string];
}

/** See `native/binding/security_exports.cpp`. */
export const native = addon as unknown as SecurityFunctions;

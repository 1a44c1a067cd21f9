// MIT's Kerberos KDC on loopback, with a realm, a krb5.conf and ticket caches of its own.
import { type ChildProcess, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { aptProgram, requirePrograms } from '../../../scripts/build/setup';
import { QUICK_START_FLAGS } from './java';
import { spawnLogged } from './logged-process';
import { freePort, LOOPBACK } from './ports';
import type { Properties } from './properties';
import { waitUntil } from './wait';

export const REALM = 'SHIM.TEST';
const BROKER = `kafka/${LOOPBACK}`;

const PROGRAMS = [
  aptProgram('krb5kdc', 'krb5-kdc'),
  aptProgram('kadmin.local', 'krb5-admin-server'),
  aptProgram('kinit', 'krb5-user'),
];

export class Kdc {
  readonly folder = mkdtempSync(path.join(tmpdir(), 'rdkafka-shim-kdc-'));
  readonly #processes: ChildProcess[] = [];
  #filesMade = 0;

  constructor(readonly port: number) {
    process.once('exit', this.stop);
  }

  /** That of the server on `port`. */
  get pid(): number | undefined {
    return this.#processes[0].pid;
  }

  /** Variables for a client, with an empty cache. `settings` are lines for its `[libdefaults]`. */
  environment(port = this.port, settings = ''): Record<string, string> {
    const text = `[libdefaults]
      ${settings}
      default_realm = ${REALM}
      dns_lookup_kdc = false
      dns_lookup_realm = false
      dns_uri_lookup = false
      dns_canonicalize_hostname = false
      rdns = false
      qualify_shortname = ""
      [realms]
      ${REALM} = {
        kdc = ${LOOPBACK}:${port}
      }`;
    return {
      KRB5_CONFIG: this.#write('krb5.conf', text),
      KRB5CCNAME: `FILE:${this.#newPath('cache')}`,
      KRB5_CLIENT_KTNAME: `FILE:${this.#newPath('absent')}`,
    };
  }

  keytabOf(principal: string): string {
    return path.join(this.folder, `${principal.replace('/', '_')}.keytab`);
  }

  /** Runs commands of `kadmin`. */
  administer(...commands: string[]): void {
    const options = { env: this.#serverEnvironment(), input: commands.join('\n') };
    execFileSync('kadmin.local', ['-p', 'admin'], { ...options, stdio: 'pipe' });
  }

  /** Adds principals, each with a keytab. The values are options of `addprinc`. */
  add(principals: Record<string, string>): void {
    const commands = Object.entries(principals).flatMap(([name, options]) => [
      `addprinc -randkey +requires_preauth ${options} ${name}`,
      `ktadd -k ${this.keytabOf(name)} ${name}`,
    ]);
    this.administer(...commands);
  }

  /** Fills the cache of an `environment`. */
  kinit(environment: Record<string, string>, principal: string, flags: string[] = []): void {
    const env = { ...process.env, ...environment };
    execFileSync('kinit', [...flags, '-k', '-t', this.keytabOf(principal), principal], { env });
  }

  /** What a broker needs to offer GSSAPI on these listeners, which are named in lower case. */
  brokerOptions(listeners: string[]): { properties: Properties; jvmFlags: string[] } {
    const login =
      'com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true ' +
      `isInitiator=false keyTab="${this.keytabOf(BROKER)}" principal="${BROKER}@${REALM}";`;
    const properties: Properties = { 'sasl.kerberos.service.name': 'kafka' };
    for (const name of listeners) {
      properties[`listener.name.${name}.sasl.enabled.mechanisms`] = 'GSSAPI';
      properties[`listener.name.${name}.gssapi.sasl.jaas.config`] = login;
    }
    const conf = `-Djava.security.krb5.conf=${this.environment().KRB5_CONFIG}`;
    return { properties, jvmFlags: [...QUICK_START_FLAGS, conf] };
  }

  createRealm(): void {
    const env = this.#serverEnvironment();
    execFileSync('kdb5_util', ['create', '-s', '-P', 'test-master-password'], { env });
    this.add({ [BROKER]: '' });
  }

  /** Starts a server of the realm. */
  async serve(port: number, variables: Record<string, string> = {}): Promise<void> {
    const log = this.#write('log', '');
    const env = { ...this.#serverEnvironment(port), ...variables };
    const server = spawnLogged(['krb5kdc', '-n'], log, env);
    this.#processes.push(server);
    await waitUntil('the KDC has started', () => {
      const text = readFileSync(log, 'utf8');
      if (server.exitCode !== null) throw new Error(`The KDC ended while starting:\n${text}`);
      return text.includes('commencing operation');
    });
  }

  /** Ends the servers and deletes the files. */
  readonly stop = (): void => {
    process.off('exit', this.stop);
    for (const server of this.#processes) server.kill('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };

  #serverEnvironment(port = this.port): NodeJS.ProcessEnv {
    const profile = `[kdcdefaults]
      kdc_listen = ${LOOPBACK}:${port}
      kdc_tcp_listen = ${LOOPBACK}:${port}
      [logging]
      kdc = STDERR
      [realms]
      ${REALM} = {
        database_name = ${path.join(this.folder, 'principals')}
        key_stash_file = ${path.join(this.folder, 'stash')}
        max_renewable_life = 1h
      }`;
    const variables = this.environment(port, 'spake_preauth_groups = P-256');
    return { ...process.env, ...variables, KRB5_KDC_PROFILE: this.#write('kdc.conf', profile) };
  }

  #newPath(name: string): string {
    return path.join(this.folder, `${++this.#filesMade}-${name}`);
  }

  #write(name: string, text: string): string {
    const file = this.#newPath(name);
    writeFileSync(file, `${text.replace(/^ +/gm, '')}\n`);
    return file;
  }
}

/** Starts a KDC that knows the brokers' principal, and these as for `add`. */
export async function startKdc(principals: Record<string, string>): Promise<Kdc> {
  requirePrograms(PROGRAMS);
  const kdc = new Kdc(await freePort());
  kdc.createRealm();
  kdc.add(principals);
  await kdc.serve(kdc.port);
  return kdc;
}

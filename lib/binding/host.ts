// The usual binary calls the host's libuv and OpenSSL. In a host without those, a missing function
// would end the process at its first call, which may be in the middle of a login.
import { OTHER_RUNTIME } from '../base/other-runtime';
import { PACKAGE_VERSION } from '../base/version';

const OPENSSL_MAJOR = 3;
const RUNTIME_TITLES = { bun: 'Bun', deno: 'Deno' };

function describeUnfitHost(): string | undefined {
  const { versions } = process;
  // These report versions of libuv and OpenSSL that they do not have.
  if (OTHER_RUNTIME) return `${RUNTIME_TITLES[OTHER_RUNTIME]} ${versions[OTHER_RUNTIME]}`;
  if (parseInt(versions.openssl) === OPENSSL_MAJOR) return undefined;
  const openssl = versions.openssl ? `OpenSSL ${versions.openssl}` : 'no OpenSSL';
  return `Node.js ${versions.node} with ${openssl}`;
}

/** Why only a standalone binary can run in this process, or undefined if any binary can. */
export function whyStandaloneIsNeeded(): string | undefined {
  const host = describeUnfitHost();
  return (
    host &&
    `This build of rdkafka-shim needs the libuv and OpenSSL ${OPENSSL_MAJOR} of Node.js, and this is ` +
      `${host}. Install rdkafka-shim-${PACKAGE_VERSION}-standalone.tgz, which has its own.`
  );
}

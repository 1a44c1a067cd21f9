// Refuses a runtime that the binary cannot run in. It is imported first, and needs nothing else.

const NODE_MAJOR_MIN = 20;
// These offer Node-API, but a missing libuv or OpenSSL function would end the process mid-call.
const LOOKALIKES = { bun: 'Bun', deno: 'Deno', electron: 'Electron' };

const { versions } = process;
const lookalike = Object.entries(LOOKALIKES).find(([key]) => key in versions);
const needs = `rdkafka-shim needs Node.js ${NODE_MAJOR_MIN} or later`;

if (lookalike) {
  const [key, name] = lookalike;
  throw new Error(`${needs}, for its libuv and OpenSSL. This is ${name} ${versions[key]}.`);
}
if (parseInt(versions.node) < NODE_MAJOR_MIN)
  throw new Error(`${needs}. This is Node.js ${versions.node}.`);

// Refuses a runtime that no binary can run in. It is imported first, and needs nothing else.

const NODE_MAJOR_MIN = 20;

const { versions } = process;
const needs = `rdkafka-shim needs Node.js ${NODE_MAJOR_MIN} or later`;

if ('electron' in versions) throw new Error(`${needs}. This is Electron ${versions.electron}.`);
if (parseInt(versions.node) < NODE_MAJOR_MIN)
  throw new Error(`${needs}. This is Node.js ${versions.node}.`);

// Node's modules that take milliseconds to load, and that many programs never need.
/* eslint-disable @typescript-eslint/no-require-imports -- Nothing else loads a module on demand and synchronously. */

function onFirstUse<Module>(load: () => Module): () => Module {
  let loaded: Module | undefined;
  return () => (loaded ??= load());
}

export const nodeCrypto = onFirstUse(() => require('node:crypto') as typeof import('node:crypto'));

export const nodeStream = onFirstUse(() => require('node:stream') as typeof import('node:stream'));

export const nodeTls = onFirstUse(() => require('node:tls') as typeof import('node:tls'));

export const nodeV8 = onFirstUse(() => require('node:v8') as typeof import('node:v8'));

export const nodeWorkerThreads = onFirstUse(
  () => require('node:worker_threads') as typeof import('node:worker_threads'),
);

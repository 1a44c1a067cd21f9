/** The runtime that runs this code in Node's place, if any. Both also report a version of Node. */
export const OTHER_RUNTIME = (['bun', 'deno'] as const).find((name) => name in process.versions);

// eslint-disable-next-line @typescript-eslint/no-require-imports -- A bundler inlines this, but not a file read.
const manifest = require('../../package.json') as { version: string };

/** This package's version, which brokers are told. */
export const PACKAGE_VERSION = manifest.version;

/** The optional parts that the binary was built with. */
export function features(): string[] {
  return ['gzip', 'snappy', 'lz4', 'zstd'];
}

/** The loaded binary. A placeholder until the addon has an entry point. */
export const addon: unknown = undefined;

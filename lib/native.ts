/** The optional parts that the binary was built with. */
export function features(): string[] {
  return ['gzip', 'snappy', 'lz4', 'zstd'];
}

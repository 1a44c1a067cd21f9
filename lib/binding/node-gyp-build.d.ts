declare module 'node-gyp-build' {
  const load: {
    (packageRoot: string): unknown;
    /** The file that would be loaded. Throws if there is none. */
    resolve(packageRoot: string): string;
  };
  export default load;
}

// Bundles the modules that tsc made from lib/ into dist/, since Node takes far longer to load
// hundreds of small files than a few large ones. What several entries use goes into one chunk, so
// that they all share one state.
const {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} = require('node:fs');
const path = require('node:path');
const { rollup } = require('rollup');
const { ROOT } = require('./build/manifest');

const MODULES = path.join(ROOT, 'out', 'modules');
// Its chunk is what the OIDC thread shares with the rest.
const ADDON = path.join(MODULES, 'binding', 'addon.js');

// Files that are found by their paths, beside those that package.json names.
const OTHER_ENTRIES = [
  // The worker thread's script.
  'security/oidc-thread',
  // The scripts that install and pack use these before there is a binary. The loader also tells by
  // its own file name whether a user's bundler has moved it.
  'binding/load-binary',
  'binding/libc',
  'internals',
];

/** Each entry's module, by the entry's path in dist/. */
function entries() {
  /** @type {{ bin: Record<string, string>, exports: Record<string, { default?: string }> }} */
  const { bin, exports } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
  const published = [
    ...Object.values(exports).flatMap((to) => to.default ?? []),
    ...Object.values(bin),
  ];
  const names = published.map((file) => path.posix.relative('dist', file).replace(/\.js$/, ''));
  return Object.fromEntries(
    [...names, ...OTHER_ENTRIES].map((name) => [name, path.join(MODULES, `${name}.js`)]),
  );
}

/**
 * Finds and reads tsc's modules, with their source maps.
 * @param {Map<string, string>} replacements
 * @returns {import('rollup').Plugin}
 */
function compiledModules(replacements) {
  /** @param {string} file */
  const read = (file) => replacements.get(file) ?? readFileSync(file, 'utf8');
  return {
    name: 'compiled-modules',
    resolveId(specifier, importer) {
      if (!importer) return specifier;
      if (!specifier.startsWith('.')) return false;
      const stem = path.resolve(path.dirname(importer), specifier.replace(/\.js$/, ''));
      // By the source, since tsc leaves behind the modules of sources that have gone.
      const source = path.join(ROOT, 'lib', `${path.relative(MODULES, stem)}.ts`);
      return existsSync(source) ? `${stem}.js` : path.join(stem, 'index.js');
    },
    load: (file) => ({ code: read(file), map: read(`${file}.map`) }),
  };
}

/**
 * Leaves a file alone unless it has changed, so that tests can run during a build.
 * @param {string} folder
 * @param {Map<string, string>} files Their text, by absolute path.
 */
function replaceScripts(folder, files) {
  for (const [file, text] of files) {
    if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const file = path.join(folder, name);
    if (/\.js(\.map)?$/.test(name) && !files.has(file)) rmSync(file);
  }
}

/**
 * @param {string} folder
 * @param {Map<string, string>} [replacements] Text to use in place of tsc's files, by absolute path.
 */
async function bundle(folder, replacements = new Map()) {
  const build = await rollup({
    input: entries(),
    plugins: [compiledModules(replacements)],
    // Nearly all the code is in use, and finding the rest would double the time.
    treeshake: false,
    onwarn({ message }) {
      throw new Error(message);
    },
  });
  const { output } = await build.generate({
    dir: folder,
    format: 'cjs',
    exports: 'named',
    esModule: true,
    generatedCode: { preset: 'es2015', symbols: false },
    // Two folders deep, like the sources that find other files by relative paths.
    chunkFileNames: ({ moduleIds }) =>
      moduleIds.includes(ADDON) ? 'chunks/addon.js' : 'chunks/[name].js',
    dynamicImportInCjs: false,
    hoistTransitiveImports: false,
    sourcemap: true,
  });
  const files = new Map(
    output.map((file) => [
      path.join(folder, file.fileName),
      file.type === 'chunk' ? file.code : String(file.source),
    ]),
  );
  replaceScripts(folder, files);
}

if (require.main === module) {
  bundle(path.join(ROOT, 'dist')).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}

module.exports = { bundle };

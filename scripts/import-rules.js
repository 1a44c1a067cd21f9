// An ESLint rule that keeps lib/ in layers that run one way, type imports included.
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { preProcessFile } = require('typescript');

const LIB = path.join(__dirname, '..', 'lib');

// Each may import those before it. Any other folder stands on the public API.
const LAYERS = ['base', 'binding', 'conf', 'security', 'client', 'api', 'node', 'index.ts'];
const OPEN_TO_ALL = [
  'index.ts',
  'runtime.ts',
  path.join('base', 'builtins.ts'),
  path.join('base', 'other-runtime.ts'),
  path.join('base', 'version.ts'),
];
// The command also reads a spool's files, which the public API does not offer.
const OPEN_TO_COMMAND = path.join('binding', 'spool-files.ts');

/**
 * @param {string} from
 * @param {string} specifier
 */
function resolve(from, specifier) {
  if (!specifier.startsWith('.')) return undefined;
  const stem = path.resolve(path.dirname(from), specifier);
  return [`${stem}.ts`, path.join(stem, 'index.ts')].find((file) => existsSync(file));
}

/** @type {Map<string, string[]>} */
const importsByFile = new Map();

/** @param {string} file */
function importsOf(file) {
  const imports =
    importsByFile.get(file) ??
    preProcessFile(readFileSync(file, 'utf8')).importedFiles.flatMap(
      ({ fileName }) => resolve(file, fileName) ?? [],
    );
  importsByFile.set(file, imports);
  return imports;
}

/**
 * The files on a way from one to the other, both included.
 * @param {string} from
 * @param {string} to
 * @returns {string[] | undefined}
 */
function wayBetween(from, to, seen = new Set()) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of importsOf(from)) {
    const rest = wayBetween(next, to, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

/**
 * @param {string} file
 * @param {string} imported
 */
function objection(file, imported) {
  const [from, to] = [file, imported].map((one) => path.relative(LIB, one));
  if (from === 'internals.ts') return undefined;
  const [own, other] = [from, to].map((one) => LAYERS.indexOf(one.split(path.sep)[0]));
  const isOpen =
    OPEN_TO_ALL.includes(to) || (to === OPEN_TO_COMMAND && from.startsWith(`cli${path.sep}`));
  if (own < 0 && other >= 0 && !isOpen) return `${from} may use only the public API, not ${to}`;
  if (own >= 0 && (other > own || (other < 0 && to !== 'runtime.ts')))
    return `${to} is in a layer above ${from}`;
  const circle = wayBetween(imported, file)?.map((one) => path.relative(LIB, one));
  return circle && `This import closes a circle: ${[from, ...circle].join(' > ')}`;
}

/** @type {import('eslint').Rule.RuleModule} */
const layers = {
  create(context) {
    /** @param {{ source?: import('estree').Literal | null }} node */
    function check({ source }) {
      const imported = source && resolve(context.filename, String(source.value));
      const message = imported && objection(context.filename, imported);
      if (source && message) context.report({ node: source, message });
    }
    return { ImportDeclaration: check, ExportNamedDeclaration: check, ExportAllDeclaration: check };
  },
};

module.exports = { rules: { layers } };

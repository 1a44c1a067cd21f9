// Reads what an entry point exports, with each declaration's signature and doc comment.
import { relative } from 'node:path';
import ts from 'typescript';

export interface Export {
  readonly name: string;
  /** The file that declares it, from the project's root. */
  readonly file: string;
  readonly position: number;
  readonly comment: string;
  /** Set for a constant that is written as a number. */
  readonly number?: string;
  /** As a caller's editor shows it: no bodies, and nothing private or internal. */
  readonly declaration: string;
}

function commentOf(node: ts.Node): string {
  const doc = ts.getJSDocCommentsAndTags(node).filter(ts.isJSDoc).at(-1);
  return ts.getTextOfJSDocComment(doc?.comment) ?? '';
}

function isPublic(member: ts.ClassElement): boolean {
  const isInternal = ts.getJSDocTags(member).some(({ tagName }) => tagName.text === 'internal');
  const isPrivate = (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private) !== 0;
  return !isInternal && !isPrivate && !(member.name && ts.isPrivateIdentifier(member.name));
}

// A parameter with a default value is an optional one to the caller.
function headOf(node: ts.FunctionLikeDeclaration): string {
  const parameters = node.parameters.map(({ dotDotDotToken, name, type, ...rest }) => {
    const optional = (rest.questionToken ?? rest.initializer) ? '?' : '';
    return `${dotDotDotToken ? '...' : ''}${name.getText()}${optional}: ${type?.getText()}`;
  });
  const generics = node.typeParameters?.map((parameter) => parameter.getText()).join(', ');
  const typed = `${generics ? `<${generics}>` : ''}(${parameters.join(', ')})`;
  return `${node.name?.getText()}${typed}: ${node.type?.getText()};`;
}

function memberOf(member: ts.ClassElement): string {
  const comment = commentOf(member);
  let code = member.getText().replace(/^declare /, '');
  if (ts.isMethodDeclaration(member)) code = headOf(member);
  if (ts.isGetAccessor(member)) code = `readonly ${headOf(member).replace('()', '')}`;
  return comment ? `/** ${comment} */\n${code}` : code;
}

function declarationOf(checker: ts.TypeChecker, node: ts.Declaration): string {
  if (ts.isFunctionDeclaration(node)) return `function ${headOf(node)}`;
  if (ts.isVariableDeclaration(node)) {
    const type = checker.typeToString(checker.getTypeAtLocation(node));
    return `const ${node.name.getText()}: ${type};`;
  }
  if (!ts.isClassDeclaration(node)) return node.getText().replace(/^export /, '');
  const generics = node.typeParameters?.map((parameter) => parameter.getText()).join(', ');
  const members = node.members.filter(isPublic).map(memberOf).join('\n');
  return `interface ${node.name?.text}${generics ? `<${generics}>` : ''} {\n${members}}`;
}

function describe(checker: ts.TypeChecker, exported: ts.Symbol): Export {
  const isAlias = (exported.flags & ts.SymbolFlags.Alias) !== 0;
  const all = (isAlias ? checker.getAliasedSymbol(exported) : exported).declarations ?? [];
  // The last declaration of an overloaded function is its implementation.
  const shown = all.length > 1 && all.every(ts.isFunctionDeclaration) ? all.slice(0, -1) : all;
  const [first] = shown;
  const value = ts.isVariableDeclaration(first) ? first.initializer?.getText() : undefined;
  return {
    name: exported.name,
    file: relative('.', first.getSourceFile().fileName).replaceAll('\\', '/'),
    position: first.pos,
    comment: shown.map(commentOf).join(' ').trim(),
    number: value !== undefined && /^-?\d\w*$/.test(value) ? value : undefined,
    declaration: shown.map((node) => declarationOf(checker, node)).join('\n'),
  };
}

/** The exports of each entry point. Throws if one has no doc comment. */
export function readExports(entryPoints: string[]): Export[][] {
  // Signatures are copied as they are written, so Node's and the language's types are not needed.
  const program = ts.createProgram(entryPoints, {
    noLib: true,
    types: [],
    module: ts.ModuleKind.Node16,
  });
  const checker = program.getTypeChecker();
  return entryPoints.map((path) => {
    const source = program.getSourceFile(path);
    const module = source && checker.getSymbolAtLocation(source);
    if (!module) throw new Error(`${path} is not a module`);
    const exports = checker.getExportsOfModule(module).map((one) => describe(checker, one));
    const bare = exports.filter(({ comment }) => comment === '').map(({ name }) => name);
    if (bare.length > 0) throw new Error(`No doc comment in ${path} on: ${bare.join(', ')}`);
    return exports;
  });
}

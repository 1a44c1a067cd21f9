// Installs a release's tarball as a user would, and lays the checkout's tests beside its files.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ROOT } from '../build/manifest';
import { npm } from '../npm';

const NOT_SOURCES = ['.git', 'node_modules', 'build', 'dist', 'out', 'prebuilds'];
const COMPILED_TOOLS = ['out/bench', 'out/examples', 'out/lib', 'out/scripts', 'out/test'];

/** Works in an empty folder, runs the install script on `node`, and gives the package's folder. */
export function installForTests(folder: string, node: string, tarball: string): string {
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  const flags = ['--no-audit', '--no-fund', '--prefer-offline', '--no-ignore-scripts'];
  npm(project, ['install', '--prefix', project, ...flags, tarball], {
    PATH: dirname(node) + delimiter + process.env.PATH,
    // A fall back to a source build must fail, and soon.
    CXX: 'false',
  });

  // jest looks for no tests under node_modules.
  const root = join(folder, 'rdkafka-shim');
  renameSync(join(project, 'node_modules/rdkafka-shim'), root);
  if (existsSync(join(root, 'build'))) throw new Error('The install script built from source');
  const sources = readdirSync(ROOT).filter((name) => !NOT_SOURCES.includes(name));
  for (const path of [...sources, ...COMPILED_TOOLS])
    cpSync(join(ROOT, path), join(root, path), { recursive: true, force: false });
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'), 'junction');
  return root;
}

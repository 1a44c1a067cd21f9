// The Node that runs the benchmark's Node clients, and how the other clients are installed for it.
import { execFileSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { cachedFolder } from '../scripts/cache';
import { installFromConda } from '../scripts/conda';
import { installLibrdkafka, LIBRDKAFKA_VERSION } from '../scripts/librdkafka';

const NODE_MAJOR = '24';
const INSTALL_MS = 1_800_000;

export interface NodePeer {
  npmName: string;
  version: string;
  /** Whether the package is a binding of librdkafka. */
  isBinding?: boolean;
}

/** The Node that runs every Node client, whichever Node runs the harness. */
export const benchNode = () => join(installFromConda('nodejs', NODE_MAJOR), 'bin', 'node');

// A binding would otherwise compile a librdkafka of its own, which takes several minutes.
function bindingEnvironment(): NodeJS.ProcessEnv {
  const nodePrefix = dirname(dirname(benchNode()));
  const { includeFolder, library } = installLibrdkafka();
  const libraries = dirname(library);
  return {
    BUILD_LIBRDKAFKA: '0',
    npm_config_build_from_source: 'true',
    npm_config_nodedir: nodePrefix,
    CPLUS_INCLUDE_PATH: [join(includeFolder, 'librdkafka'), join(nodePrefix, 'include')].join(
      delimiter,
    ),
    LDFLAGS: `-L${libraries} -Wl,-rpath,${libraries}`,
  };
}

/** Installs a peer unless it is cached, and returns the folder that holds its node_modules. */
export function installNodePeer({ npmName, version, isBinding }: NodePeer): Promise<string> {
  const linkedTo = isBinding ? `-node${NODE_MAJOR}-librdkafka${LIBRDKAFKA_VERSION}` : '';
  const name = `bench-${npmName.replace('/', '-')}-${version}${linkedTo}`;
  return cachedFolder(name, (folder) => {
    console.error(`Installing ${npmName} ${version}`);
    const env = {
      ...process.env,
      ...(isBinding && bindingEnvironment()),
      PATH: dirname(benchNode()) + delimiter + process.env.PATH,
    };
    const args = [
      'install',
      '--prefix',
      folder,
      '--no-audit',
      '--no-fund',
      `${npmName}@${version}`,
    ];
    execFileSync('npm', args, { cwd: folder, env, stdio: ['ignore', 2, 2], timeout: INSTALL_MS });
  });
}

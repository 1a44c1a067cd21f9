// Compiles and links one platform's binary, unless nothing that it is made from has changed.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listFiles, ROOT } from '../build/manifest';
import { joinByFolder } from '../build/units';
import { sha256 } from '../cache';
import { buildCodecs } from './codecs';
import { importsFromNode, importTable } from './host-imports';
import { nodeHeaders } from './node-headers';
import { binaryPath, type Edition, LINUX_X64, type Platform } from './platforms';
import { buildStandaloneLibraries } from './standalone';
import { commonFlags, type Compilation, compileAll, zig, ZIG } from './zig';

const ADDON_API = 'node_modules/node-addon-api';
const EXPORTS_MAP = 'scripts/build/exports.map';
const HOST_IMPORTS = 'scripts/release/host-imports.c';

// binding.gyp gives the reasons for these, and for the linker's flags.
const ADDON_FLAGS = [
  // zig passes its own -O3 to Clang as -O2, at which the codecs are as fast.
  ...['-Xclang', '-O3'],
  ...['-std=gnu++20', '-fvisibility-inlines-hidden', '-Inative', `-isystem${ADDON_API}`],
  ...['-DBUILDING_NODE_EXTENSION', '-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS'],
  ...['-DNODE_ADDON_API_CPP_EXCEPTIONS_ALL', '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
];

const SYSTEM_FLAGS: Record<Platform['os'], { compile: string[]; link: string[] }> = {
  linux: {
    compile: [],
    link: ['-Wl,-z,nodelete', '-Wl,--gc-sections', `-Wl,--version-script=${EXPORTS_MAP}`],
  },
  darwin: {
    compile: [],
    // Without an install name, the binary would hold the path that it was built at.
    link: [
      '-Wl,-undefined,dynamic_lookup',
      '-Wl,-dead_strip',
      '-install_name',
      'rdkafka-shim.node',
    ],
  },
  win32: {
    compile: ['-DNOMINMAX', '-DWIN32_LEAN_AND_MEAN'],
    link: ['-Wl,--gc-sections', '-lws2_32'],
  },
};

const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

/** A source file of the checkout, with the text of all that it includes from there. */
function withIncludes(file: string, texts = new Map<string, string>()): Map<string, string> {
  const text = read(file);
  texts.set(file, text);
  for (const [, name] of text.matchAll(/^#\s*include "(.+)"/gm)) {
    const found = [join(file, '..', name), join('native', name)].find((at) =>
      existsSync(join(ROOT, at)),
    );
    if (found && !texts.has(found)) withIncludes(found, texts);
  }
  return texts;
}

/** A file that is made, with a checksum of its inputs kept beside it. */
function product(file: string, inputs: unknown) {
  const stamp = `${file}.inputs`;
  const checksum = sha256(JSON.stringify([ZIG, inputs]));
  const isFresh = existsSync(file) && existsSync(stamp) && readFileSync(stamp, 'utf8') === checksum;
  if (!isFresh) rmSync(stamp, { force: true });
  return { checksum, isFresh, markFresh: () => writeFileSync(stamp, checksum) };
}

async function hostImportSources(folder: string, edition: Edition): Promise<string[]> {
  const table = join(folder, `${edition}-host-imports.s`);
  const names = importsFromNode(await buildBinary(LINUX_X64, edition));
  writeFileSync(join(ROOT, table), importTable(names));
  return [HOST_IMPORTS, table];
}

/** Gives the binary's path. The editions share the addon's objects, and differ in what is linked. */
export async function buildBinary(platform: Platform, edition: Edition): Promise<string> {
  const folder = join('out/release', platform.name);
  mkdirSync(join(ROOT, folder), { recursive: true });
  const system = SYSTEM_FLAGS[platform.os];
  const codecs = await buildCodecs(platform);
  const addonFlags = [
    ...[...ADDON_FLAGS, ...system.compile, ...codecs.flags],
    `-isystem${await nodeHeaders()}`,
  ];

  const units = joinByFolder(ROOT, listFiles('native', /\.cpp$/), 'release');
  const extras = platform.os === 'win32' ? await hostImportSources(folder, edition) : [];
  const steps = [...units, ...extras].map((source) => {
    const compilation: Compilation = {
      source,
      object: join(ROOT, folder, `${basename(source)}.o`),
      flags: [...commonFlags(platform), ...(units.includes(source) ? addonFlags : [])],
    };
    const inputs = [compilation, [...withIncludes(source)], read(`${ADDON_API}/package.json`)];
    return { ...compilation, ...product(compilation.object, inputs) };
  });
  const stale = steps.filter(({ isFresh }) => !isFresh);
  if (stale.length > 0) console.log(`Compiling the addon for ${platform.name}`);
  await compileAll(stale);
  for (const step of stale) step.markFresh();

  const libraries = edition === 'standalone' ? await buildStandaloneLibraries(platform) : [];
  const file = join(ROOT, folder, basename(binaryPath(platform, edition)));
  const link = [
    ...['c++', '-target', platform.target, '-O3', '-shared', '-s', '-o', file],
    ...[...steps.map(({ object }) => object), ...codecs.objects, ...libraries, ...system.link],
  ];
  const binary = product(file, [link, steps.map(({ checksum }) => checksum), read(EXPORTS_MAP)]);
  if (!binary.isFresh) {
    console.log(`Linking the ${edition} binary for ${platform.name}`);
    await zig(link);
    binary.markFresh();
  }
  return file;
}

// Writes the files that are derived from a table. With --check, names the stale ones instead.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { format, getFileInfo, resolveConfig } from 'prettier';
import { apiPage } from './api-page';
import { configurationPage } from './configuration-page';
import { errorConstants, errorHeader, errorSource } from './error-codes';
import { layoutEnums, layoutHeader } from './layout';

const OUTPUTS: Record<string, () => string> = {
  'docs/api.md': apiPage,
  'docs/configuration.md': configurationPage,
  'lib/base/errors/error-codes.ts': errorConstants,
  'lib/binding/layout.ts': layoutEnums,
  'native/runtime/layout.h': layoutHeader,
  'native/protocol/error_code.h': errorHeader,
  'native/protocol/error_code.cpp': errorSource,
};

async function formatted(path: string, text: string): Promise<string> {
  const { inferredParser } = await getFileInfo(path);
  return inferredParser ? format(text, { ...(await resolveConfig(path)), filepath: path }) : text;
}

async function main(checkOnly: boolean): Promise<void> {
  for (const [path, render] of Object.entries(OUTPUTS)) {
    const text = await formatted(path, render());
    if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
    if (checkOnly) {
      console.error(`${path} is stale: run \`npm run generate\``);
      process.exitCode = 1;
    } else {
      writeFileSync(path, text);
    }
  }
}

void main(process.argv.includes('--check'));

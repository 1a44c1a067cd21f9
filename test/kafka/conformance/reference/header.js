// What librdkafka's installed headers declare.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { installLibrdkafka } = require('../../../../out/scripts/librdkafka');

const installed = installLibrdkafka();

const tidy = (type) =>
  type
    .replace(/\s+/g, ' ')
    .replace(/ ?(\*+) ?/, ' $1')
    .trim();

function parseParameter(text) {
  const callback = /^(.*?)\(\*(\w+)\)\s*\((.*)\)$/s.exec(text);
  if (callback) {
    const [, result, name, parameters] = callback;
    return { name, type: 'callback', result: tidy(result), parameters: parseList(parameters) };
  }
  const [, type, name = ''] = /^(.*?)((?<=[\s*])\w+)?$/s.exec(text);
  return { name, type: tidy(type) };
}

function parseList(text) {
  // Splits at the commas that are not inside a callback's own list.
  const parts = text.match(/(?:\([^()]*\)|[^,()])+/g) ?? [];
  return parts.map((part) => parseParameter(part.trim())).filter(({ type }) => type !== 'void');
}

// Interceptors are the only callbacks whose types have names.
function spellOutInterceptors(code) {
  const typedefs = code.matchAll(/typedef (\w+)\(\s*(rd_kafka_interceptor_f_\w+)\)(\(.*?\));/gs);
  for (const [, result, type, list] of [...typedefs])
    code = code.replace(new RegExp(`${type}\\s*\\*(\\w+)`), `${result} (*$1)${list}`);
  return code;
}

/** A header's `functions`, each `{ name, result, parameters }`, and the names of its `constants`. */
function readHeader(file) {
  const path = join(installed.includeFolder, 'librdkafka', file);
  const text = readFileSync(path, 'utf8').replace(/\/\*.*?\*\//gs, '');
  const bare = text.replace(/^#(.*\\\n)*.*/gm, '').replace(/RD_DEPRECATED|RD_FORMAT\(.*?\)/g, '');
  const code = spellOutInterceptors(bare);
  const functions = [...code.matchAll(/RD_EXPORT([^;(]*?)(\w+)\s*\(([^;]*)\)\s*;/g)].map(
    ([, result, name, list]) => ({ name, result: tidy(result), parameters: parseList(list) }),
  );
  const declared = code.match(/RD_EXPORT/g).length;
  if (functions.length !== declared)
    throw new Error(`Read ${functions.length} of the ${declared} functions in ${file}`);
  return { functions, constants: [...new Set(text.match(/\bRD_KAFKA_\w+/g))] };
}

module.exports = { installed, readHeader };

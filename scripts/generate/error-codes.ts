import { ERROR_ALIASES, ERROR_MARKERS, ERROR_TABLE } from '../../lib/base/errors/error-table';

const BANNER =
  '// Generated from lib/base/errors/error-table.ts by `npm run generate`. Do not edit.';

function cppName(name: string): string {
  const words = name.replace(/^_/, 'LOCAL_').split('_');
  return words.map((word) => word.charAt(0) + word.slice(1).toLowerCase()).join('');
}

function constant(name: string, value: number | string, comment: string): string {
  return `/** ${comment}. */\nexport const RD_KAFKA_RESP_ERR_${name} = ${value};`;
}

/** The `RD_KAFKA_RESP_ERR_*` constants and their union type. */
export function errorConstants(): string {
  return [
    BANNER,
    '',
    ...ERROR_TABLE.map(([code, name, text]) => constant(name, code, text)),
    ...Object.entries(ERROR_ALIASES).map(([alias, name]) =>
      constant(alias, `RD_KAFKA_RESP_ERR_${name}`, `Another name for ${name}`),
    ),
    ...Object.entries(ERROR_MARKERS).map(([name, code]) =>
      constant(name, code, 'A bound of a range of codes, never reported'),
    ),
    '',
    '/** An error code: 0 for success, below -1 if raised locally, otherwise from a broker. */',
    `export type rd_kafka_resp_err_t = ${ERROR_TABLE.map(([code]) => code).join(' | ')};`,
  ].join('\n');
}

/** The header that declares `shim::Code`. */
export function errorHeader(): string {
  return `${BANNER}
#pragma once

#include <cstdint>
#include <string>

namespace shim {

// A broker may send a number that is not listed here.
enum class Code : int16_t {
${ERROR_TABLE.map(([code, name]) => `  ${cppName(name)} = ${code},`).join('\n')}
};

// The C name without its prefix, or a placeholder that holds an unknown number.
std::string code_name(Code code);

// A description for people, or a placeholder that holds an unknown number.
std::string code_text(Code code);

}  // namespace shim
`;
}

/** The names and texts of `shim::Code`. */
export function errorSource(): string {
  return `${BANNER}
#include "protocol/error_code.h"

namespace shim {
namespace {

struct Description {
  int16_t code;
  const char* name;
  const char* text;
};

// clang-format off
constexpr Description kDescriptions[] = {
${ERROR_TABLE.map(([code, name, text]) => `    {${code}, "${name}",\n     ${JSON.stringify(text)}},`).join('\n')}
};
// clang-format on

const Description* describe(Code code) {
  for (const Description& description : kDescriptions) {
    if (description.code == static_cast<int16_t>(code)) return &description;
  }
  return nullptr;
}

}  // namespace

std::string code_name(Code code) {
  const Description* known = describe(code);
  return known != nullptr ? known->name : "ERR_" + std::to_string(static_cast<int>(code)) + "?";
}

std::string code_text(Code code) {
  const Description* known = describe(code);
  return known != nullptr ? known->text : "Err-" + std::to_string(static_cast<int>(code)) + "?";
}

}  // namespace shim
`;
}

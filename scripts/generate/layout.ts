import { ENUMS, EVENT_LIMITS, type FieldType, type SharedStruct, STRUCTS } from './layout-table';

const BANNER =
  '// Generated from scripts/generate/layout-table.ts by `npm run generate`. Do not edit.';

const TYPES: Record<FieldType, { bytes: number; cpp: string }> = {
  double: { bytes: 8, cpp: 'double' },
  int32: { bytes: 4, cpp: 'int32_t' },
  atomic: { bytes: 4, cpp: 'std::atomic<int32_t>' },
  int16: { bytes: 2, cpp: 'int16_t' },
  uint16: { bytes: 2, cpp: 'uint16_t' },
};

const LIMITS_COMMENT = 'How much may wait for a handle that does not read its events.';

const pascalCase = (name: string): string =>
  name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());

// Fields follow each other without padding, which the header has the compiler confirm.
function offsetOf({ fields }: SharedStruct, index = fields.length): number {
  return fields.slice(0, index).reduce((bytes, [, type]) => bytes + TYPES[type].bytes, 0);
}

function constEnum(name: string, comment: string, members: [string, string?][]): string {
  const lines = members.map(([member, note]) => `${note ? `/** ${note} */\n` : ''}${member},`);
  return `/** ${comment} */\nexport const enum ${name} {\n${lines.join('\n')}\n}\n`;
}

function structEnums(struct: SharedStruct): string[] {
  const { name, comment, fields, constants = [] } = struct;
  const places = fields.map(([field, type, note], index): [string, string?] => [
    `${pascalCase(field)} = ${offsetOf(struct, index) / TYPES[type].bytes}`,
    note,
  ]);
  const values = constants.map(([key, value, note]): [string, string?] => [
    `${key} = ${value}`,
    note,
  ]);
  return [
    constEnum(name, comment, [[`Bytes = ${offsetOf(struct)}`, 'Its size.'], ...values]),
    constEnum(`${name}Field`, "Each field's index in an array of its own type.", places),
  ];
}

/** lib/binding/layout.ts. They are const enums, so that hot code sees literals. */
export function layoutEnums(): string {
  const enums = ENUMS.map(({ name, comment, members }) =>
    constEnum(
      name,
      comment,
      members.map((member) => [member]),
    ),
  );
  const limits = EVENT_LIMITS.map(([key, value, note]): [string, string?] => [
    `${key} = ${value}`,
    note,
  ]);
  enums.push(constEnum('EventLimit', LIMITS_COMMENT, limits));
  return `${BANNER}
/* eslint-disable @typescript-eslint/no-duplicate-enum-values -- Their units differ. */

${[...STRUCTS.flatMap(structEnums), ...enums].join('\n')}`;
}

function cppStruct(struct: SharedStruct): string {
  const { name, comment, fields, constants = [], constantType = 'int32' } = struct;
  const line = (code: string, note?: string): string =>
    `${note ? `  // ${note}\n` : ''}  ${code};\n`;
  const members = [
    ...constants.map(([key, value, note]) =>
      line(`static constexpr ${TYPES[constantType].cpp} k${key} = ${value}`, note),
    ),
    ...fields.map(([field, type, note]) => line(`${TYPES[type].cpp} ${field} = 0`, note)),
  ];
  const check = `static_assert(sizeof(${name}) == ${offsetOf(struct)});`;
  return `// ${comment}\nstruct ${name} {\n${members.join('')}};\n${check}\n`;
}

/** native/runtime/layout.h. */
export function layoutHeader(): string {
  const enums = ENUMS.map(
    ({ name, comment, members }) =>
      `// ${comment}\nenum class ${name} : uint8_t {\n${members.map((one) => `  ${one},\n`).join('')}};\n`,
  );
  const limits = EVENT_LIMITS.map(
    ([key, value, note = '']) => `  // ${note}\n  static constexpr size_t k${key} = ${value};\n`,
  );
  enums.push(`// ${LIMITS_COMMENT}\nstruct EventLimit {\n${limits.join('')}};\n`);
  return `${BANNER}
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shim {

${[...STRUCTS.map(cppStruct), ...enums].join('\n')}
}  // namespace shim
`;
}

// `spool dump`: a line of JSON for each message.
import { isUtf8 } from 'node:buffer';
import { fstatSync, writeFileSync } from 'node:fs';
import * as k from '../../index';
import { readSpool, type Selection, type SpooledMessage } from '../../binding/spool-files';
import type { Display } from '../display';
import { reasonOf } from '../sender';
import type { Part } from './parts';

const STDOUT = 1;

function bytesField(name: string, bytes: Buffer | null): string {
  if (bytes === null) return `"${name}":null`;
  if (isUtf8(bytes)) return `"${name}":${JSON.stringify(bytes.toString())}`;
  return `"${name}_base64":"${bytes.toString('base64')}"`;
}

function errorFields({ errorCode, errorText }: SpooledMessage): string {
  if (errorCode === 0) return '';
  const code = errorCode as k.rd_kafka_resp_err_t;
  const text = errorText === '' ? null : `${k.rd_kafka_err2str(code)}: ${errorText}`;
  return `,"error":${JSON.stringify(reasonOf(code, text))},"error_code":${code}`;
}

function lineOf(message: SpooledMessage): string {
  const { topic, partition, timestamp, key, payload } = message;
  const headers = message.headers.map(
    ({ name, value }) => `{${bytesField('name', name)},${bytesField('value', value)}}`,
  );
  return (
    `{"topic":${JSON.stringify(topic)},"partition":${partition},"timestamp":${timestamp},` +
    `${bytesField('key', key)},${bytesField('payload', payload)},` +
    `"headers":[${headers.join()}]${errorFields(message)}}\n`
  );
}

// False once the reader has left, as `head` does.
async function print(text: string): Promise<boolean> {
  // To a file, `process.stdout` ignores a short write, which is how a disk first shows that it is full.
  if (fstatSync(STDOUT).isFile()) {
    writeFileSync(STDOUT, text);
    return true;
  }
  return !(await new Promise((resolve) => process.stdout.write(text, resolve)));
}

async function printAll(parts: readonly Part[], selection: Selection, damage: string[]) {
  for (const { directory } of parts) {
    for (const messages of readSpool(directory, selection, damage)) {
      if (!(await print(messages.map(lineOf).join('')))) return;
    }
  }
}

/** Prints the messages, part after part. False if there is damage. */
export async function dump(
  parts: readonly Part[],
  selection: Selection,
  display: Display,
): Promise<boolean> {
  const damage: string[] = [];
  await printAll(parts, selection, damage);
  for (const text of damage) display.problem(text);
  return damage.length === 0;
}

// Just enough of Kafka's classic wire format to administer a test cluster, independently of the
// producer under test.
import { connect } from 'node:net';

const TIMEOUT_MS = 60_000;

function integer(bytes: number, value: number): Buffer {
  const buffer = Buffer.alloc(8);
  buffer.writeBigInt64BE(BigInt(value));
  return buffer.subarray(8 - bytes);
}

export function float64(value: number): Buffer {
  const buffer = Buffer.alloc(8);
  buffer.writeDoubleBE(value);
  return buffer;
}

export const int8 = (value: number) => integer(1, value);
export const int16 = (value: number) => integer(2, value);
export const int32 = (value: number) => integer(4, value);
export const int64 = (value: number) => integer(8, value);
export const string = (text: string) =>
  Buffer.concat([int16(Buffer.byteLength(text)), Buffer.from(text)]);
/** Each item is the list of its fields. */
export const array = (items: Buffer[][]) => Buffer.concat([int32(items.length), ...items.flat()]);

/** Reads a response's fields in order. */
export class Response {
  #position = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    return this.bytes.subarray(this.#position, (this.#position += length));
  }

  /** Whether these bytes are anywhere in it. */
  includes(bytes: Buffer): boolean {
    return this.bytes.includes(bytes);
  }

  int16(): number {
    return this.take(2).readInt16BE();
  }

  int32(): number {
    return this.take(4).readInt32BE();
  }

  int64(): number {
    return Number(this.take(8).readBigInt64BE());
  }

  /** Null reads as empty. */
  string(): string {
    return this.take(Math.max(this.int16(), 0)).toString();
  }

  array<T>(readItem: () => T): T[] {
    return Array.from({ length: this.int32() }, readItem);
  }
}

/** Sends one request to `host:port` on a connection of its own. */
export async function request(
  address: string,
  api: { key: number; version: number },
  fields: Buffer[],
): Promise<Response> {
  const [host, port] = address.split(':');
  const socket = connect({ host, port: Number(port), timeout: TIMEOUT_MS });
  socket.on('timeout', () => socket.destroy(new Error(`${address} did not answer`)));
  const header = [int16(api.key), int16(api.version), int32(0), string('test-admin')];
  const body = Buffer.concat([...header, ...fields]);
  socket.write(Buffer.concat([int32(body.length), body]));

  let received = Buffer.alloc(0);
  for await (const chunk of socket) {
    received = Buffer.concat([received, chunk]);
    if (received.length >= 4 && received.length >= 4 + received.readInt32BE()) {
      return new Response(received.subarray(8)); // Past the size and the correlation id.
    }
  }
  throw new Error(`${address} closed the connection without answering`);
}

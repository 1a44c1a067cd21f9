// An ordinary C producer, ported line for line. It sends each line of a file as one message.
//
//   npm start                             a few lines, to the embedded cluster
//   npm start -- BROKERS TOPIC [FILE]     the lines of FILE, or of standard input
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import * as k from 'rdkafka-shim';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const LINE_BYTES_MAX = 1_000_000;
const DEMO = Buffer.from('first message\nsecond message\nthird message\n');

function fail(reason: string): never {
  console.error(`% ${reason}`);
  process.exit(1);
}

// Lines stay bytes, so a file in any encoding arrives as it is. Blank lines are skipped.
async function* lines(input: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
  const trimmed = (line: Buffer): Buffer[] => {
    const length = line.at(-1) === RETURN ? line.length - 1 : line.length;
    return length > 0 ? [line.subarray(0, length)] : [];
  };
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of input) {
    rest = Buffer.concat([rest, chunk]);
    for (let end; (end = rest.indexOf(NEWLINE)) >= 0; rest = rest.subarray(end + 1)) {
      yield* trimmed(rest.subarray(0, end));
    }
    if (rest.length > LINE_BYTES_MAX) throw new Error(`a line is over ${LINE_BYTES_MAX} bytes`);
  }
  yield* trimmed(rest);
}

const args = process.argv.slice(2);
if (args.length === 1 || args.length > 3) fail('Usage: npm start -- BROKERS TOPIC [FILE]');
const brokers = args.at(0);
const topic = args.at(1) ?? 'demo';
const file = args.at(2);
let failures = 0;

const errstr = { value: '' };
const conf = k.rd_kafka_conf_new();
const [name, value] =
  brokers === undefined ? ['test.mock.num.brokers', '3'] : ['bootstrap.servers', brokers];
if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);

k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, { err, len, partition, offset, _private }) => {
  const which = `Message ${_private as number}`;
  if (err) {
    failures++;
    console.error(`% ${which} failed: ${k.rd_kafka_err2str(err)}`);
  } else {
    console.log(`% ${which} delivered (${len} bytes, partition ${partition}, offset ${offset})`);
  }
});

const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
const rkt = k.rd_kafka_topic_new(rk, topic, null) ?? fail(k.strerror(k.errno()));

function send(line: Buffer, number: number): void {
  const flags = k.RD_KAFKA_MSG_F_COPY;
  while (k.rd_kafka_produce(rkt, k.RD_KAFKA_PARTITION_UA, flags, line, -1, null, 0, number)) {
    if (k.errno() !== k.ENOBUFS) {
      failures++;
      console.error(`% Message ${number} refused: ${k.rd_kafka_err2str(k.rd_kafka_last_error())}`);
      break;
    }
    // The queue is full, and serving reports makes room.
    k.rd_kafka_poll(rk, 100);
  }
  k.rd_kafka_poll(rk, 0);
}

function input(): AsyncIterable<Buffer> | Buffer[] {
  if (brokers === undefined) return [DEMO];
  // npm runs a script in the package's folder, and INIT_CWD is where the user typed it.
  return file === undefined
    ? process.stdin
    : createReadStream(resolve(process.env.INIT_CWD ?? '', file));
}

async function main(): Promise<void> {
  let count = 0;
  try {
    for await (const line of lines(input())) send(line, ++count);
  } catch (error) {
    failures++;
    console.error(`% Cannot read ${file ?? 'the input'}: ${(error as Error).message}`);
  }
  if (k.rd_kafka_flush(rk, 30_000) !== k.RD_KAFKA_RESP_ERR_NO_ERROR) {
    // Purging gives each message that is left its report.
    k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
    k.rd_kafka_poll(rk, 0);
  }
  k.rd_kafka_topic_destroy(rkt);
  k.rd_kafka_destroy(rk);
  process.exitCode = failures > 0 ? 1 : 0;
}

void main();

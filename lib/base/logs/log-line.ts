/** Writes a log line to standard error, in librdkafka's layout. */
export function printLog(name: string, level: number, facility: string, text: string): void {
  const time = (Date.now() / 1000).toFixed(3);
  process.stderr.write(`%${level}|${time}|${facility}|${name}| ${text}\n`);
}

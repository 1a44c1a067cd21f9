// The HTTP cases' load, in a process of its own:  load.js PORT REQUESTS_PER_SECOND
// It is an open loop: each request leaves when it is due, whether or not earlier ones were answered.
import { once } from 'node:events';
import { connect } from 'node:net';

const CONNECTIONS = 64;

const [port, requestsPerSecond] = process.argv.slice(2).map(Number);

function requestFor(number: number): string {
  const trace = number.toString(16).padStart(32, '0');
  const parent = `00-${trace}-${trace.slice(16)}-01`;
  return `GET /orders HTTP/1.1\r\nHost: 127.0.0.1\r\ntraceparent: ${parent}\r\n\r\n`;
}

async function main(): Promise<void> {
  const sockets = Array.from({ length: CONNECTIONS }, () =>
    connect({ host: '127.0.0.1', port, noDelay: true }).resume(),
  );
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  // The server ends the load by closing its connections, which may reset them.
  for (const socket of sockets)
    socket.on('error', () => undefined).on('close', () => process.exit());

  const start = performance.now();
  let sent = 0;
  setInterval(() => {
    const due = ((performance.now() - start) / 1000) * requestsPerSecond;
    for (; sent < due; sent++) sockets[sent % CONNECTIONS].write(requestFor(sent));
  }, 1);
}

void main();

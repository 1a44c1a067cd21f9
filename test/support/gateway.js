// Puts TLS and SASL in front of a one-broker mock cluster, which has neither. It runs on the test's
// own thread, so producers must wait with the `_async` calls.
const { once } = require('node:events');
const net = require('node:net');
const tls = require('node:tls');
const { array, int16, int32, int64, string } = require('../../out/test/support/real-kafka/request');

const [METADATA, SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE] = [3, 17, 18, 36];
const [UNSUPPORTED_SASL_MECHANISM, SASL_AUTHENTICATION_FAILED] = [33, 58];
const LOOPBACK = '127.0.0.1';

function onFrames(socket, handle) {
  let pending = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32BE()) {
      const end = 4 + pending.readUInt32BE();
      const frame = pending.subarray(4, end);
      pending = pending.subarray(end);
      handle(frame);
    }
  });
}

function writeFrame(socket, ...parts) {
  const frame = Buffer.concat(parts);
  socket.write(Buffer.concat([int32(frame.length), frame]));
}

// Adds the two SASL requests, at version 1, to a flexible ApiVersions reply.
function withSasl(reply) {
  const ranges = [SASL_HANDSHAKE, SASL_AUTHENTICATE].flatMap((key) => [
    ...[key, 1, 1].map(int16),
    Buffer.of(0),
  ]);
  return Buffer.concat([
    reply.subarray(0, 6),
    Buffer.of(reply[6] + 2),
    ...ranges,
    reply.subarray(7),
  ]);
}

class Gateway {
  /** The keys of the requests that reached the broker. */
  forwarded = [];
  /** Each connection's socket, once any TLS handshake has succeeded. */
  accepted = [];
  /** For each of those, its SASL messages. A slow reply makes a producer open a spare connection. */
  conversations = [];
  /** Requests that a real broker would have hung up on, since a login was due or under way. */
  violations = 0;
  #sockets = [];

  constructor(upstream, { tls: tlsOptions, sasl, host = LOOPBACK }) {
    Object.assign(this, { upstreamPort: Number(upstream.split(':')[1]), sasl, host });
    const serve = (client) => this.#serve(client);
    this.server = tlsOptions ? tls.createServer(tlsOptions, serve) : net.createServer(serve);
    this.server.on('connection', (socket) => this.#sockets.push(socket));
  }

  get port() {
    return this.server.address().port;
  }

  get address() {
    return `${this.host}:${this.port}`;
  }

  /** The different SASL messages of all connections. */
  get saslMessages() {
    return [...new Set(this.conversations.flat())];
  }

  dropConnections() {
    for (const socket of this.#sockets) socket.destroy();
  }

  close() {
    this.dropConnections();
    this.server.close();
  }

  #serve(client) {
    this.accepted.push(client);
    const broker = net.connect({ host: LOOPBACK, port: this.upstreamPort, noDelay: true });
    client.setNoDelay(true);
    for (const socket of [client, broker]) {
      socket.on('error', () => {}).on('close', () => [client, broker].forEach((s) => s.destroy()));
    }
    const keys = new Map();
    const login = { done: !this.sasl, messages: [] };
    this.conversations.push(login.messages);
    let afterReplies;
    onFrames(client, (frame) => {
      const key = frame.readInt16BE();
      if (this.sasl && (key === SASL_HANDSHAKE || key === SASL_AUTHENTICATE)) {
        login.done = false;
        const body = frame.subarray(10 + frame.readInt16BE(8));
        afterReplies = () =>
          writeFrame(client, frame.subarray(4, 8), ...this.#answerSasl(login, key, body));
        if (keys.size === 0) afterReplies();
      } else if (login.done || key === API_VERSIONS) {
        afterReplies = undefined;
        this.forwarded.push(key);
        keys.set(frame.readInt32BE(4), key);
        writeFrame(broker, frame);
      } else {
        this.violations++;
        client.destroy();
      }
    });
    onFrames(broker, (reply) => {
      const key = keys.get(reply.readInt32BE());
      keys.delete(reply.readInt32BE());
      if (key === METADATA) this.#advertise(reply);
      writeFrame(client, key === API_VERSIONS && this.sasl ? withSasl(reply) : reply);
      if (keys.size === 0) afterReplies?.();
    });
  }

  // In place, which works for `localhost` too, as it is as long as the address.
  #advertise(reply) {
    const endpoint = (host, port) => Buffer.concat([Buffer.from(host), int32(port)]);
    const at = reply.indexOf(endpoint(LOOPBACK, this.upstreamPort));
    if (at >= 0) endpoint(this.host, this.port).copy(reply, at);
  }

  #answerSasl(login, key, body) {
    const { mechanism, begin, sessionMs = 0 } = this.sasl;
    if (key === SASL_HANDSHAKE) {
      login.answer = begin();
      const error = body.subarray(2).toString() === mechanism ? 0 : UNSUPPORTED_SASL_MECHANISM;
      return [int16(error), array([[string(mechanism)]])];
    }
    const message = body.subarray(4).toString();
    login.messages.push(message);
    const { reply = '', error, more } = login.answer(message);
    login.done = !error && !more;
    return [
      ...[int16(error ? SASL_AUTHENTICATION_FAILED : 0), string(error ?? '')],
      ...[int32(Buffer.byteLength(reply)), Buffer.from(reply), int64(sessionMs)],
    ];
  }
}

/**
 * Listens on loopback. Options: `tls` (a server's options), `host` (`localhost` to advertise that
 * name) and `sasl`: `{ mechanism, sessionMs, begin }`, where `begin()` gives one login's function
 * from a client's message to `{ reply, error, more }`.
 */
async function startGateway(upstream, options) {
  const gateway = new Gateway(upstream, options);
  await once(gateway.server.listen(0, LOOPBACK), 'listening');
  return gateway;
}

module.exports = { startGateway };

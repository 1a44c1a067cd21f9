// Stands between a producer and the brokers, and loses chosen requests or replies. It runs on the
// test's thread, so producers must wait with the `_async` calls.
const { once } = require('node:events');
const net = require('node:net');
const { startCluster } = require('../../out/test/support/real-kafka/cluster');
const { freePort, LOOPBACK } = require('../../out/test/support/real-kafka/ports');

// Each frame keeps its four bytes of length.
function onFrames(socket, handle) {
  let pending = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32BE()) {
      const frame = pending.subarray(0, 4 + pending.readUInt32BE());
      pending = pending.subarray(frame.length);
      handle(frame);
    }
  });
}

class Proxy {
  /**
   * Decides the fate of each request, given `{ apiKey, version, node, frame }`. It returns nothing
   * to pass it on, 'lose request' to cut the connection at once, 'lose reply' to cut it when the
   * broker has answered, or 'withhold reply' to drop the answer and keep the connection.
   */
  decide = () => undefined;
  repliesLost = 0;
  #servers = [];
  #sockets = new Set();

  async listen(port, node) {
    const server = net.createServer({ noDelay: true }, (client) => this.#relay(client, node));
    this.#servers.push(server);
    await once(server.listen(port, LOOPBACK), 'listening');
  }

  /** Gives the next request of a type this fate, and resolves with it when it comes. */
  next(apiKey, fate) {
    return new Promise((resolve) => {
      this.decide = (request) => {
        if (request.apiKey !== apiKey) return undefined;
        this.decide = () => undefined;
        resolve(request);
        return fate;
      };
    });
  }

  /** Delivers a request that was lost, late, and resolves once the broker has answered. */
  async replay({ node, frame }) {
    const broker = net.connect(node.ports.PROXIED, LOOPBACK);
    broker.write(frame);
    await once(broker, 'data');
    broker.destroy();
  }

  close() {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #relay(client, node) {
    const broker = net.connect({ port: node.ports.PROXIED, host: LOOPBACK, noDelay: true });
    const cut = () => [client, broker].forEach((socket) => socket.destroy());
    for (const socket of [client, broker]) {
      this.#sockets.add(socket);
      socket.on('error', cut).on('close', () => {
        this.#sockets.delete(socket);
        cut();
      });
    }
    const replyFates = new Map();
    onFrames(client, (frame) => {
      if (client.destroyed) return;
      const [apiKey, version] = [frame.readInt16BE(4), frame.readInt16BE(6)];
      const fate = this.decide({ apiKey, version, node, frame });
      if (fate === 'lose request') return cut();
      if (fate) replyFates.set(frame.readInt32BE(8), fate);
      broker.write(frame);
    });
    onFrames(broker, (frame) => {
      if (client.destroyed) return;
      const fate = replyFates.get(frame.readInt32BE(4));
      if (!fate) return void client.write(frame);
      this.repliesLost++;
      if (fate === 'lose reply') cut();
    });
  }
}

/** Starts three nodes. `proxy.brokers` leads through the proxy, and `cluster.brokers` past it. */
async function startProxiedCluster() {
  const advertisedPorts = [await freePort(), await freePort(), await freePort()];
  const listeners = [{ name: 'PROXIED', advertisedPorts }];
  const cluster = await startCluster({ nodes: 3, listeners });
  const proxy = Object.assign(new Proxy(), { brokers: cluster.brokersOf('PROXIED') });
  await Promise.all(cluster.nodes.map((node, i) => proxy.listen(advertisedPorts[i], node)));
  return { cluster, proxy };
}

module.exports = { startProxiedCluster };

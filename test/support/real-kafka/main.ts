// npm run kafka -- [--nodes 1|3] [--port 9092] [--broker 2.8]
import { parseArgs } from 'node:util';
import { exitOnSignals, startCluster } from './cluster';
import { BROKER_NAMES, BROKER_VARIABLE, releaseNamed } from './releases';

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      nodes: { type: 'string', default: '1' },
      port: { type: 'string', default: '9092' },
      broker: { type: 'string', default: BROKER_NAMES[0] },
    },
  });
  const nodes = Number(values.nodes);
  if (nodes !== 1 && nodes !== 3) throw new Error(`--nodes must be 1 or 3, not "${values.nodes}"`);
  const firstPort = Number(values.port);
  if (!Number.isInteger(firstPort) || firstPort < 1 || firstPort + nodes > 65_536) {
    throw new Error(`--port must be a port number, not "${values.port}"`);
  }

  const { isKfake, name, version } = releaseNamed(values.broker);
  process.env[BROKER_VARIABLE] = name;

  exitOnSignals(0);
  console.log(
    `Starting ${isKfake ? name : `Apache Kafka ${version}`} with ${nodes === 1 ? 'one node' : 'three nodes'}`,
  );
  const cluster = await startCluster({ nodes, firstPort });
  console.log(`bootstrap.servers=${cluster.brokers}`);
  console.log(`Logs and data are in ${cluster.folder}. Ctrl-C stops Kafka and deletes them.`);
  // The nodes keep this process alive, so it ends by itself only if they all have.
  process.once('beforeExit', () => fail(new Error('Kafka ended unexpectedly')));
}

function fail(error: Error): void {
  console.error(error.message);
  process.exitCode = 1;
}

main().catch(fail);

// One node of Apache Kafka, with a plain and a TLS listener, for the cases that need a real broker.
import {
  brokerTlsProperties,
  createAuthority,
  issueCertificate,
} from '../test/support/real-kafka/certificates';
import { startCluster } from '../test/support/real-kafka/cluster';
import type { Destination } from './destination';

// The optimising compiler and the collector that Kafka is deployed with, unlike the tests' brokers.
const JVM_FLAGS = ['-Xms1g', '-Xmx1g', '-XX:+UseG1GC'];

export interface RealKafka {
  /** Creates a topic for one run. */
  open(partitions: number, tls: boolean): Promise<Destination>;
  stop(): Promise<void>;
}

/** The certificates are written to `folder`. */
export async function startRealKafka(folder: string): Promise<RealKafka> {
  const authority = createAuthority(folder);
  const cluster = await startCluster({
    listeners: [{ name: 'TLS', protocol: 'SSL' }],
    jvmFlags: JVM_FLAGS,
    properties: {
      ...brokerTlsProperties(issueCertificate(folder, 'broker', authority), authority),
      // A run writes hundreds of megabytes, which must leave with its topic.
      'log.segment.delete.delay.ms': 100,
      'log.initial.task.delay.ms': 0,
    },
  });
  let runs = 0;
  return {
    async open(partitions, tls) {
      const topic = `bench-${runs++}`;
      await cluster.admin.createTopic(topic, { partitions });
      return {
        brokers: tls ? cluster.brokersOf('TLS') : cluster.brokers,
        topic,
        caFile: tls ? authority.certificateFile : '',
        async finish() {
          const offsets = await cluster.admin.endOffsets(topic);
          await cluster.admin.deleteTopic(topic);
          return { records: offsets.reduce((sum, offset) => sum + offset, 0) };
        },
      };
    },
    stop: () => cluster.stop(),
  };
}

import { quote } from './parse-value';
import { GLOBAL_SCOPE, TOPIC_SCOPE } from '../properties/scope';

const SERIALIZER = 'pass bytes or a string to produce';
const TRUSTSTORE = 'export the CA certificates as PEM and use ssl.ca.location';

// What to do instead of each property that only Kafka's Java client has.
const JAVA_PROPERTIES = new Map(
  Object.entries({
    'sasl.jaas.config': 'use sasl.username and sasl.password',
    'sasl.login.callback.handler.class': 'use sasl.oauthbearer.method',
    'sasl.client.callback.handler.class': 'use rd_kafka_conf_set_oauthbearer_token_refresh_cb',
    'ssl.truststore.location': TRUSTSTORE,
    'ssl.truststore.password': TRUSTSTORE,
    'ssl.truststore.type': TRUSTSTORE,
    'ssl.truststore.certificates': 'use ssl.ca.pem',
    'ssl.keystore.type': 'ssl.keystore.location always takes PKCS#12',
    'ssl.keystore.key': 'use ssl.key.pem',
    'ssl.keystore.certificate.chain': 'use ssl.certificate.pem',
    'ssl.protocol': 'the TLS version is negotiated',
    'ssl.enabled.protocols': 'the TLS version is negotiated',
    'key.serializer': SERIALIZER,
    'value.serializer': SERIALIZER,
    'buffer.memory': 'use queue.buffering.max.kbytes',
    'max.block.ms': 'use RD_KAFKA_MSG_F_BLOCK or rd_kafka_produce_async',
    'max.request.size': 'use message.max.bytes',
    'partitioner.class': 'use partitioner, where murmur2_random matches Java',
    'send.buffer.bytes': 'use socket.send.buffer.bytes',
    'receive.buffer.bytes': 'use socket.receive.buffer.bytes',
    'compression.gzip.level': 'use compression.level',
    'compression.lz4.level': 'use compression.level',
    'compression.zstd.level': 'use compression.level',
  }),
);

/** Whether librdkafka, though it lacks this property, calls it invalid and not unknown. */
export function isRefusedName(name: string): boolean {
  return ['sasl.jaas.config', 'ssl.truststore.location'].includes(name);
}

/** Explains a name that a conf does not take. */
export function unknownName(name: string): string {
  const advice = JAVA_PROPERTIES.get(name);
  if (advice) return `Property "${name}" belongs to the Java client: ${advice}`;
  if (GLOBAL_SCOPE.find(name))
    return `Property "${name}" is global, so a topic conf cannot take it`;
  // In "name=value", given as a name by mistake, the value may be a secret.
  const message = `Unknown property ${quote(name.replace(/=.*/s, '=...'))}`;
  const tidy = name.trim().toLowerCase().replace(/[_-]/g, '.');
  return (GLOBAL_SCOPE.find(tidy) ?? TOPIC_SCOPE.find(tidy))
    ? `${message}; did you mean "${tidy}"?`
    : message;
}

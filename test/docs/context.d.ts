// What a sample in the docs may use without making it, besides `k` for the package.
declare const conf: import('rdkafka-shim').rd_kafka_conf_t;
declare const rk: import('rdkafka-shim').rd_kafka_t;
declare const rkt: import('rdkafka-shim').rd_kafka_topic_t;
declare const errstr: { value: string };
declare const brokers: string;
declare function fail(reason: string): never;
declare const buf: Buffer;
declare const len: number;

// What the samples use of packages that are too large to install for them.
declare module '@kafkajs/confluent-schema-registry' {
  export class SchemaRegistry {
    constructor(args: { host: string });
    getLatestSchemaId(subject: string): Promise<number>;
    encode(registryId: number, payload: unknown): Promise<Buffer>;
  }
}
declare module 'aws-msk-iam-sasl-signer-js' {
  export function generateAuthToken(options: {
    region: string;
  }): Promise<{ token: string; expiryTime: number }>;
}
declare module '@nestjs/microservices' {
  import type { BrokersFunction, KafkaConfig, LogEntry } from 'kafkajs';
  export class ClientKafka {
    protected readonly options: { client?: KafkaConfig };
    protected logger: object;
    protected brokers: string[] | BrokersFunction;
    protected clientId: string;
    constructor(options: { client?: KafkaConfig; producerOnlyMode?: boolean });
    createClient<Client>(): Promise<Client>;
    close(): Promise<void>;
  }
  export function KafkaLogger(logger: object): (entry: LogEntry) => void;
}

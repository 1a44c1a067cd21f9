// What a sample in the docs may use without making it, besides `k` for the package.
declare const conf: import('rdkafka-shim').rd_kafka_conf_t;
declare const rk: import('rdkafka-shim').rd_kafka_t;
declare const rkt: import('rdkafka-shim').rd_kafka_topic_t;
declare const errstr: { value: string };
declare const brokers: string;
declare function fail(reason: string): never;
declare const buf: Buffer;
declare const len: number;

/** A producer. */
export type rd_kafka_t = object;

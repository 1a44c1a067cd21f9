/** A topic. */
export type rd_kafka_topic_t = object;
